package io.tailrace.es.internal.compat;

import java.io.Closeable;
import java.io.IOException;
import org.elasticsearch.action.ActionListener;
import org.elasticsearch.core.Releasable;
import org.elasticsearch.index.engine.Engine;
import org.elasticsearch.index.shard.IndexShard;
import org.elasticsearch.index.translog.Translog;

/** A shard's history and its permits. */
public final class Shards {

    private Shards() {}

    /** Keeps merges from discarding history until it is closed. */
    public static Closeable lockHistory(IndexShard shard) {
        return shard.acquireHistoryRetentionLock(Engine.HistorySource.INDEX);
    }

    /** What is left of a range of operations, both ends included. It refreshes the shard's internal reader if need be. */
    public static Translog.Snapshot history(IndexShard shard, long fromSeqNo, long toSeqNo) throws IOException {
        return shard.newChangesSnapshot("cdc", fromSeqNo, toSeqNo, false);
    }

    /** Answers on the calling thread, or on the named pool if it has to wait. */
    public static void acquirePrimaryPermit(IndexShard shard, String pool, ActionListener<Releasable> listener) {
        shard.acquirePrimaryOperationPermit(listener, pool, "cdc");
    }
}
