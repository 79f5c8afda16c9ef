package io.tailrace.es.internal.node;

import io.tailrace.es.internal.compat.SeqNoField;
import io.tailrace.es.internal.compat.ShardCompat;
import io.tailrace.es.internal.history.HistorySize;
import io.tailrace.es.internal.history.LuceneHistory;
import io.tailrace.es.internal.lease.ShardCheckpointLease;
import io.tailrace.es.internal.log.CheckpointLease;
import io.tailrace.es.internal.log.HistoryView;
import io.tailrace.es.internal.log.IoTask;
import io.tailrace.es.internal.log.ShardLog;
import io.tailrace.es.internal.log.ShardName;
import io.tailrace.es.internal.mapping.MappedFields;
import io.tailrace.es.internal.mapping.SourceStorage;
import io.tailrace.es.internal.retention.RetainingEngine;
import java.io.IOException;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.apache.lucene.store.AlreadyClosedException;
import org.elasticsearch.action.ActionListener;
import org.elasticsearch.action.support.TransportActions;
import org.elasticsearch.core.Releasable;
import org.elasticsearch.index.engine.Engine;
import org.elasticsearch.index.shard.GlobalCheckpointListeners.GlobalCheckpointListener;
import org.elasticsearch.index.shard.IndexShard;
import org.elasticsearch.index.shard.IndexShardState;
import org.jspecify.annotations.Nullable;

/** A real shard as a {@link ShardLog}. */
final class IndexShardLog implements ShardLog {
    private final IndexShard shard;
    private final NodeCapture node;
    private final IndexMapping mapping;

    /** Elasticsearch keeps one registration for each listener. */
    private final WakeUp onGlobalCheckpoint = new WakeUp();

    IndexShardLog(IndexShard shard, NodeCapture node, IndexMapping mapping) {
        this.shard = shard;
        this.node = node;
        this.mapping = mapping;
    }

    static ShardName nameOf(IndexShard shard) {
        return new ShardName(shard.shardId().getIndexName(), shard.shardId().id());
    }

    @Override
    public ShardName id() {
        return nameOf(shard);
    }

    @Override
    public String historyUuid() {
        return shard.getHistoryUUID();
    }

    @Override
    public long primaryTerm() {
        return shard.getOperationPrimaryTerm();
    }

    @Override
    public boolean isInTerm(long primaryTerm) {
        return node.isInTerm(shard.shardId(), primaryTerm);
    }

    @Override
    public int shardCount() {
        return shard.indexSettings().getNumberOfShards();
    }

    @Override
    public long maxSeqNo() {
        return shard.seqNoStats().getMaxSeqNo();
    }

    @Override
    public long globalCheckpoint() {
        return shard.getLastKnownGlobalCheckpoint();
    }

    @Override
    public long minRetainedSeqNo() {
        return shard.getMinRetainedSeqNo();
    }

    @Override
    public boolean hasWritesInFlight() {
        return shard.state() == IndexShardState.STARTED && shard.getActiveOperationsCount() != 0;
    }

    @Override
    public void wakeAt(long globalCheckpoint, Runnable wakeUp) {
        onGlobalCheckpoint.action = () -> node.wakeUps().run(id(), wakeUp);
        shard.addGlobalCheckpointListener(globalCheckpoint, onGlobalCheckpoint, null);
    }

    @Override
    public void syncGlobalCheckpoint() {
        shard.maybeSyncGlobalCheckpoint("cdc");
    }

    @Override
    public HistoryView history(long throughSeqNo) {
        RetainingEngine engine = engine();
        return new LuceneHistory(engine.open(throughSeqNo), shard.mapperService(), engine.retention(), engine.stamps());
    }

    @Override
    public long retainedBytes(long fromSeqNo) throws IOException {
        if (shard.state() != IndexShardState.STARTED) {
            return 0;
        }
        try (Engine.Searcher searcher = engine().open(-1)) {
            return HistorySize.bytesFrom(shard, searcher, fromSeqNo);
        }
    }

    private RetainingEngine engine() {
        return node.engines().of(shard.shardId()).orElseThrow(() -> new AlreadyClosedException(id() + " is closed"));
    }

    @Override
    public SourceStorage sourceStorage() {
        return mapping.storage();
    }

    @Override
    public MappedFields mappedFields() {
        return mapping.fields();
    }

    @Override
    public boolean keepsSeqNos() {
        return SeqNoField.isKept(shard.indexSettings());
    }

    @Override
    public boolean hasReplicas() {
        return shard.getReplicationGroup().getRoutingTable().assignedShards().size() > 1;
    }

    @Override
    public boolean everyCopyKeepsVersions() {
        return shard.getReplicationGroup().getRoutingTable().assignedShards().stream()
                .allMatch(copy -> node.keepsVersions(copy.currentNodeId()));
    }

    @Override
    public boolean everyCopyStampsDeletions() {
        return shard.getReplicationGroup().getRoutingTable().assignedShards().stream()
                .allMatch(copy -> node.stampsDeletions(copy.currentNodeId()));
    }

    @Override
    public CheckpointLease holdHistory() {
        return new ShardCheckpointLease(shard, engine().hold());
    }

    @Override
    public void asPrimary(IoTask step, Runnable onSuccess, Consumer<Exception> onFailure) {
        ActionListener<Releasable> withPermit = ActionListener.wrap(
                permit -> {
                    try (permit) {
                        step.run();
                    }
                    onSuccess.run();
                },
                onFailure);
        try {
            ShardCompat.acquirePrimaryPermit(shard, NodeCapture.LEASES, withPermit);
        } catch (RuntimeException e) {
            onFailure.accept(e);
        }
    }

    @Override
    public boolean hasRelocated() {
        return shard.isRelocatedPrimary();
    }

    @Override
    public boolean isUnavailable(Exception failure) {
        return TransportActions.isShardNotAvailableException(failure);
    }

    @Override
    public long relativeMillis() {
        return shard.getThreadPool().relativeTimeInMillis();
    }

    @Override
    public long epochMillis() {
        return System.currentTimeMillis();
    }

    private static final class WakeUp implements GlobalCheckpointListener {
        volatile Runnable action = () -> {};

        @Override
        public Executor executor() {
            return Runnable::run;
        }

        @Override
        public void accept(long globalCheckpoint, @Nullable Exception shardClosed) {
            if (shardClosed == null) {
                action.run();
            }
        }
    }
}
