package io.tailrace.es.internal.compat;

import org.apache.lucene.document.LongPoint;
import org.apache.lucene.search.Query;
import org.apache.lucene.util.IOUtils;
import org.elasticsearch.common.bytes.BytesReference;
import org.elasticsearch.index.engine.Engine;
import org.elasticsearch.index.mapper.SeqNoFieldMapper;
import org.elasticsearch.index.shard.IndexShard;
import org.elasticsearch.index.translog.Translog;

/** The parts of an operation, and how to find documents by sequence number. */
public final class Operations {
    private Operations() {}

    public static String idOf(Translog.Index index) {
        return index.id();
    }

    public static String idOf(Translog.Delete delete) {
        return delete.id();
    }

    public static BytesReference sourceOf(Engine.Index index) {
        return index.source();
    }

    /** The reader that history uses, which no user's document-level security applies to. */
    public static Engine.Searcher internalSearcher(IndexShard shard) {
        Engine.SearcherSupplier supplier = shard.acquireSearcherSupplier(Engine.SearcherScope.INTERNAL);
        try {
            // The engine is not public here, and this is the one name under which the reader is not wrapped for a user.
            Engine.Searcher searcher = supplier.acquireSearcher(Engine.CAN_MATCH_SEARCH_SOURCE);
            return new Engine.Searcher(
                    "cdc",
                    searcher.getIndexReader(),
                    searcher.getSimilarity(),
                    searcher.getQueryCache(),
                    searcher.getQueryCachingPolicy(),
                    () -> IOUtils.close(searcher, supplier));
        } catch (RuntimeException e) {
            supplier.close();
            throw e;
        }
    }

    /** Whether documents keep their sequence numbers once they have left the history. */
    public static boolean keepsSeqNos(IndexShard shard) {
        return true;
    }

    /** Matches a range of sequence numbers, both ends included. */
    public static Query seqNoRange(IndexShard shard, long from, long to) {
        return LongPoint.newRangeQuery(SeqNoFieldMapper.NAME, from, to);
    }
}
