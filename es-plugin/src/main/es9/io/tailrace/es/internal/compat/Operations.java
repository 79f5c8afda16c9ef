package io.tailrace.es.internal.compat;

import org.apache.lucene.search.Query;
import org.elasticsearch.common.bytes.BytesReference;
import org.elasticsearch.index.engine.Engine;
import org.elasticsearch.index.mapper.SeqNoFieldMapper;
import org.elasticsearch.index.mapper.Uid;
import org.elasticsearch.index.shard.IndexShard;
import org.elasticsearch.index.translog.Translog;

/** The parts of an operation, and how to find documents by sequence number. */
public final class Operations {
    private Operations() {}

    public static String idOf(Translog.Index index) {
        return Uid.decodeId(index.uid());
    }

    public static String idOf(Translog.Delete delete) {
        return Uid.decodeId(delete.uid());
    }

    public static BytesReference sourceOf(Engine.Index index) {
        return index.parsedDoc().source().originalBytes();
    }

    /** The reader that history uses, which no user's document-level security applies to. */
    public static Engine.Searcher internalSearcher(IndexShard shard) {
        return shard.withEngine(engine -> engine.acquireSearcher("cdc", Engine.SearcherScope.INTERNAL));
    }

    /** Whether documents keep their sequence numbers once they have left the history. */
    public static boolean keepsSeqNos(IndexShard shard) {
        return !shard.indexSettings().sequenceNumbersDisabled();
    }

    /** Matches a range of sequence numbers, both ends included. */
    public static Query seqNoRange(IndexShard shard, long from, long to) {
        return SeqNoFieldMapper.rangeQueryForSeqNo(shard.indexSettings().seqNoIndexOptions(), from, to);
    }
}
