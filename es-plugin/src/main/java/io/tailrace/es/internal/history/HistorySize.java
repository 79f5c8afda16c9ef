package io.tailrace.es.internal.history;

import io.tailrace.es.internal.compat.Operations;
import java.io.IOException;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.search.Weight;
import org.apache.lucene.util.Bits;
import org.elasticsearch.index.engine.Engine;
import org.elasticsearch.index.shard.DocsStats;
import org.elasticsearch.index.shard.IndexShard;

/** Estimates the disk that a shard would give back if it did not keep its history. */
public final class HistorySize {
    private HistorySize() {}

    /** The superseded documents from a sequence number on, as of the last refresh, at the shard's average size. */
    public static long bytesFrom(IndexShard shard, long fromSeqNo) throws IOException {
        DocsStats docs = shard.docStats();
        if (docs.getDeleted() == 0) {
            return 0;
        }
        long superseded = 0;
        try (Engine.Searcher searcher = Operations.internalSearcher(shard)) {
            Weight range = SeqNoRange.weight(shard, searcher, fromSeqNo, Long.MAX_VALUE);
            for (LeafReaderContext segment : searcher.getIndexReader().leaves()) {
                superseded += countSuperseded(range, segment);
            }
        }
        return (long) ((double) superseded / (docs.getCount() + docs.getDeleted()) * docs.getTotalSizeInBytes());
    }

    private static int countSuperseded(Weight range, LeafReaderContext segment) throws IOException {
        Bits live = segment.reader().getLiveDocs();
        if (live == null) {
            return 0;
        }
        int count = 0;
        DocIdSetIterator matches = SeqNoRange.matches(range, segment);
        for (int doc = matches.nextDoc(); doc != DocIdSetIterator.NO_MORE_DOCS; doc = matches.nextDoc()) {
            count += live.get(doc) ? 0 : 1;
        }
        return count;
    }
}
