package io.tailrace.es.internal.compat;

import java.io.IOException;
import org.apache.lucene.index.LeafReaderContext;
import org.elasticsearch.common.bytes.BytesReference;
import org.elasticsearch.index.fieldvisitor.LeafStoredFieldLoader;
import org.elasticsearch.index.fieldvisitor.StoredFieldLoader;
import org.elasticsearch.index.mapper.SourceFieldMetrics;
import org.elasticsearch.index.mapper.SourceLoader;
import org.elasticsearch.index.shard.IndexShard;

/** Reads the ids and sources of one segment's documents, in ascending order and on one thread. */
public final class StoredDocuments {
    /** A document as a search would return it. */
    public record Document(String id, BytesReference source) {}

    private final LeafStoredFieldLoader fields;
    private final SourceLoader.Leaf sources;

    public StoredDocuments(IndexShard shard, LeafReaderContext segment, int[] docs) throws IOException {
        SourceLoader loader = shard.mapperService().mappingLookup().newSourceLoader(null, SourceFieldMetrics.NOOP);
        this.fields =
                StoredFieldLoader.create(true, loader.requiredStoredFields()).getLoader(segment, docs);
        this.sources = loader.leaf(segment.reader(), docs);
    }

    public static boolean hasSource(IndexShard shard) {
        return shard.mapperService().mappingLookup().isSourceEnabled();
    }

    public Document read(int doc) throws IOException {
        fields.advanceTo(doc);
        return new Document(fields.id(), sources.source(fields, doc).internalSourceRef());
    }
}
