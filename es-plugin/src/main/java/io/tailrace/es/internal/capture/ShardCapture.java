package io.tailrace.es.internal.capture;

import static io.tailrace.es.internal.lease.Checkpoint.OPEN_ENDED;

import io.tailrace.es.internal.document.Layout;
import io.tailrace.es.internal.history.OperationBuffer;
import io.tailrace.es.internal.history.ShardOperation;
import io.tailrace.es.internal.lease.CaptureLease;
import io.tailrace.es.internal.lease.Checkpoint;
import io.tailrace.es.internal.settings.IndexOptions;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;
import org.elasticsearch.action.ActionListener;
import org.elasticsearch.action.support.TransportActions;
import org.elasticsearch.core.Releasable;
import org.elasticsearch.index.shard.IndexShard;
import org.elasticsearch.index.shard.IndexShardState;
import org.jspecify.annotations.Nullable;

/**
 * The capture of one primary: where its feed starts, where it ends, and the lease in between.
 *
 * <p>It holds the shard's history from its construction. Once the shard is in primary mode it saves the lease and
 * starts a {@link Shipper}. It ends when the shard leaves, or when capture is off and the backlog is delivered.
 */
final class ShardCapture implements Shipper.Terms {
    private static final Logger log = LogManager.getLogger(ShardCapture.class);

    private final IndexShard shard;
    private final NodeCapture node;
    private final Runnable onKeyOtherThanId;
    private final Consumer<ShardCapture> onClose;
    private final OperationBuffer buffer;
    private final SerialTask earlyTending;
    private final AtomicBoolean tending = new AtomicBoolean();

    private volatile Layout layout;
    private volatile long lastSeqNo = OPEN_ENDED;
    private volatile boolean ownVersions;
    private volatile @Nullable Problem leaseProblem;
    private volatile @Nullable Shipper shipper;

    // Guarded by this.
    private final CaptureLease lease;
    private final OptionalLong firstSeqNo;
    private boolean enabled;
    private boolean everEnabled;
    private OptionalLong skipToSeqNo = OptionalLong.empty();
    private boolean closed;

    /** With no lease to go on from, {@code fromNow} starts at the shard's next operation and not at its oldest. */
    ShardCapture(
            IndexShard shard,
            NodeCapture node,
            IndexOptions options,
            boolean fromNow,
            Runnable onKeyOtherThanId,
            Consumer<ShardCapture> onClose) {
        this.shard = shard;
        this.node = node;
        this.onKeyOtherThanId = onKeyOtherThanId;
        this.onClose = onClose;
        this.earlyTending = new SerialTask(node.leaseThread(), this::tend);
        this.buffer = new OperationBuffer(node.bufferBudget());
        this.layout = new Layout(shard.shardId().getIndexName(), options);
        this.enabled = options.enabled();
        this.everEnabled = enabled;
        this.lease = new CaptureLease(shard);
        this.firstSeqNo = fromNow ? OptionalLong.of(firstUnacknowledgedSeqNo()) : OptionalLong.empty();
    }

    /** A write that is in flight will be acknowledged with capture on, and lies above the global checkpoint. */
    private long firstUnacknowledgedSeqNo() {
        long globalCheckpoint = shard.getLastKnownGlobalCheckpoint();
        long maxSeqNo = maxSeqNo();
        boolean busy = shard.state() == IndexShardState.STARTED && shard.getActiveOperationsCount() != 0;
        return (busy ? globalCheckpoint : maxSeqNo) + 1;
    }

    /** Called on the indexing thread. */
    void buffer(ShardOperation borrowed) {
        if (borrowed.seqNo() <= lastSeqNo) {
            buffer.add(borrowed);
        }
    }

    void noteOwnVersions() {
        if (!ownVersions) {
            ownVersions = true;
            tendSoon();
        }
    }

    /** Takes the index's new settings, or returns false if this capture has ended. */
    synchronized boolean apply(IndexOptions options) {
        if (closed) {
            return false;
        }
        // Settings that were removed altogether still govern their backlog.
        if (!options.topic().isEmpty()) {
            layout = new Layout(shard.shardId().getIndexName(), options);
        }
        Shipper running = shipper;
        if (options.enabled()) {
            everEnabled = true;
            lastSeqNo = OPEN_ENDED;
        } else if (enabled && (running != null || firstSeqNo.isPresent())) {
            lastSeqNo = maxSeqNo();
            if (running != null && running.isAtDeadEnd()) {
                logDiscardedBacklog("capture was disabled after its feed had stopped");
                skipToSeqNo = OptionalLong.of(lastSeqNo + 1);
            }
        }
        enabled = options.enabled();
        if (running != null) {
            running.wake();
        }
        tendSoon();
        return true;
    }

    void tendSoon() {
        earlyTending.request();
    }

    /** Looks after the lease, under a permit that proves that this copy is the primary. Never waits for Kafka. */
    void tend() {
        if (shard.isRelocatedPrimary()) {
            close();
        } else if (tending.compareAndSet(false, true)) {
            ActionListener<Releasable> withPermit = ActionListener.runAfter(
                    ActionListener.wrap(this::tendAsPrimary, this::couldNotTend), () -> tending.set(false));
            ActionListener.run(
                    withPermit, listener -> shard.acquirePrimaryOperationPermit(listener, node.leaseThread()));
        }
    }

    private synchronized void tendAsPrimary(Releasable permit) {
        try (permit) {
            if (closed) {
                return;
            }
            Shipper running = shipper == null ? takeOver() : shipper;
            if (skipToSeqNo.isPresent()) {
                running.close();
                running = ship(skipToSeqNo.getAsLong(), skipToSeqNo.getAsLong());
                skipToSeqNo = OptionalLong.empty();
            }
            if (running.undeliveredSeqNo() > lastSeqNo) {
                lease.release();
                close();
                return;
            }
            lease.save(checkpointOf(running), node.syncIntervalMillis());
            leaseProblem = null;
            running.tend();
        }
    }

    private void couldNotTend(Exception failure) {
        // The shard is not in primary mode yet, or is closing. The next tick or the next owner goes on.
        if (!TransportActions.isShardNotAvailableException(failure)) {
            leaseProblem = new Problem(shard.shardId(), true, "its retention lease cannot be kept: " + failure);
        }
    }

    private Shipper takeOver() {
        Optional<Checkpoint> inherited = lease.read();
        if (!enabled && lastSeqNo == OPEN_ENDED) {
            long inheritedLast = everEnabled
                    ? OPEN_ENDED
                    : inherited.map(Checkpoint::lastSeqNo).orElse(OPEN_ENDED);
            lastSeqNo = Math.min(inheritedLast, maxSeqNo());
        }
        if (inherited.isPresent()) {
            Checkpoint checkpoint = inherited.get();
            if (checkpoint.ownVersions()) {
                ownVersions = true;
            }
            if (layout.options().topic().isEmpty()) {
                layout = new Layout(
                        shard.shardId().getIndexName(), layout.options().withTopic(checkpoint.topic()));
            }
            return ship(checkpoint.retainedSeqNo(), checkpoint.nextSeqNo());
        }
        long nextSeqNo = firstSeqNo.orElseGet(shard::getMinRetainedSeqNo);
        if (firstSeqNo.isEmpty()) {
            log.warn(
                    "{} has capture enabled but no checkpoint, so its feed starts at the oldest retained change,"
                            + " _seq_no [{}]; consumers may see changes again, and earlier ones are not sent",
                    shard.shardId(),
                    nextSeqNo);
        }
        return ship(nextSeqNo, nextSeqNo);
    }

    private Shipper ship(long retainedSeqNo, long nextSeqNo) {
        Shipper started = new Shipper(shard, node, this, buffer, retainedSeqNo, nextSeqNo);
        shipper = started;
        started.wake();
        return started;
    }

    private Checkpoint checkpointOf(Shipper running) {
        // A feed may start above the global checkpoint. A new primary could use those numbers again.
        long nextSeqNo = Math.min(running.undeliveredSeqNo(), shard.getLastKnownGlobalCheckpoint() + 1);
        long retainedSeqNo = Math.min(nextSeqNo, running.oldestNeededSeqNo());
        return new Checkpoint(
                retainedSeqNo,
                nextSeqNo,
                lastSeqNo,
                ownVersions,
                layout.options().topic());
    }

    Optional<Problem> problem() {
        Shipper running = shipper;
        return Optional.ofNullable(leaseProblem).or(() -> running == null ? Optional.empty() : running.problem());
    }

    synchronized void logDiscardedBacklog(String reason) {
        Shipper running = shipper;
        long fromSeqNo = running != null
                ? running.undeliveredSeqNo()
                : lease.read().map(Checkpoint::nextSeqNo).orElse(firstSeqNo.orElse(0));
        logDiscarded(shard, fromSeqNo, lastSeqNo, reason);
    }

    static void logDiscarded(IndexShard shard, long fromSeqNo, long lastSeqNo, String reason) {
        long toSeqNo = Math.min(lastSeqNo, shard.seqNoStats().getMaxSeqNo());
        if (fromSeqNo <= toSeqNo) {
            log.warn(
                    "{} discards the changes from _seq_no [{}] to [{}], which Kafka has not acknowledged, because {}",
                    shard.shardId(),
                    fromSeqNo,
                    toSeqNo,
                    reason);
        }
    }

    synchronized boolean isClosed() {
        return closed;
    }

    /** Stops, and leaves the lease as it is for the shard's next owner. */
    synchronized void close() {
        closed = true;
        onClose.accept(this);
        Shipper running = shipper;
        if (running != null) {
            running.close();
        }
        buffer.close();
        lease.unlock();
    }

    private long maxSeqNo() {
        return shard.seqNoStats().getMaxSeqNo();
    }

    @Override
    public Layout layout() {
        return layout;
    }

    @Override
    public long lastSeqNo() {
        return lastSeqNo;
    }

    @Override
    public boolean ownVersions() {
        return ownVersions;
    }

    @Override
    public void keyDiffersFromId() {
        onKeyOtherThanId.run();
    }
}
