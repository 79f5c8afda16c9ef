package io.tailrace.es.internal.compat;

import java.io.IOException;
import org.apache.lucene.index.LeafReaderContext;
import org.elasticsearch.common.bytes.BytesReference;
import org.elasticsearch.index.fieldvisitor.FieldsVisitor;
import org.elasticsearch.index.shard.IndexShard;

/** Reads the ids and sources of one segment's documents, in ascending order and on one thread. */
public final class StoredDocuments {
    /** A document as a search would return it. */
    public record Document(String id, BytesReference source) {}

    private final IndexShard shard;
    private final LeafReaderContext segment;

    public StoredDocuments(IndexShard shard, LeafReaderContext segment, int[] docs) throws IOException {
        this.shard = shard;
        this.segment = segment;
    }

    public static boolean hasSource(IndexShard shard) {
        return shard.mapperService().mappingLookup().isSourceEnabled();
    }

    public Document read(int doc) throws IOException {
        FieldsVisitor fields = new FieldsVisitor(true);
        segment.reader().document(doc, fields);
        fields.postProcess(
                shard.mapperService()::fieldType,
                shard.mapperService().documentMapper().type());
        return new Document(fields.uid().id(), fields.source());
    }
}
