package io.tailrace.es.internal.capture;

import io.tailrace.es.internal.checkpoint.Checkpoint;
import io.tailrace.es.internal.checkpoint.ShardProgress;
import io.tailrace.es.internal.checkpoint.ShardProgress.Gap;
import io.tailrace.es.internal.log.CheckpointLease;
import io.tailrace.es.internal.log.ShardLog;
import io.tailrace.es.internal.log.ShardOperation;
import io.tailrace.es.internal.settings.IndexOptions;
import io.tailrace.es.internal.stats.CaptureState;
import io.tailrace.es.internal.stats.ShardStats;
import io.tailrace.es.internal.stats.StatField;
import java.io.IOException;
import java.util.Collection;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;
import org.jspecify.annotations.Nullable;

/**
 * The capture of one primary shard. It keeps the shard's checkpoint in a retention lease, and runs a {@link Shipper}
 * from the position that the {@link CapturePlanner} chooses.
 *
 * <p>It retains the shard's history from its construction, and starts shipping once the shard is in primary mode. It
 * ends when the shard leaves the node, or when capture is disabled and the backlog is delivered.
 */
public final class ShardCapture {
    private static final Logger log = LogManager.getLogger(ShardCapture.class);

    private final ShardLog shard;
    private final NodeContext node;
    private final Consumer<ShardCapture> onClose;
    private final CaptureContext context;
    private final SerialTask maintenanceTask;
    private final AtomicBoolean maintaining = new AtomicBoolean();

    private volatile @Nullable CaptureProblem leaseProblem;

    // Guarded by this.
    private final CheckpointLease lease;
    private final CapturePlanner planner;
    private final BacklogMonitor backlog;
    private final Announcer announcer;
    private @Nullable Shipper shipper;
    private CompletableFuture<Boolean> resumed = new CompletableFuture<>();
    private boolean closed;

    public ShardCapture(
            ShardLog shard,
            NodeContext node,
            IndexOptions options,
            CaptureStart start,
            Consumer<ShardCapture> onClose) {
        this.shard = shard;
        this.node = node;
        this.onClose = onClose;
        this.context = new CaptureContext(shard.id().index(), node, options, new OutOfStepTracker(shard.id(), node));
        this.maintenanceTask = new SerialTask(node.leaseThread(), this::maintain);
        this.backlog = new BacklogMonitor(shard);
        this.announcer = new Announcer(shard, node, context);
        // Retain the history before choosing the start, or a merge could remove the first operations in between.
        this.lease = shard.holdHistory();
        this.planner = new CapturePlanner(shard, node, context, start);
    }

    /** Called on the indexing thread. */
    public void buffer(ShardOperation borrowed) {
        if (borrowed.seqNo() <= context.lastSeqNo()) {
            context.buffer().add(borrowed);
        }
    }

    /** Called on the indexing thread, for a write whose version the application chose. */
    public void onOwnVersion() {
        if (context.onOwnVersion()) {
            maintainSoon();
        }
    }

    /** Whether records have the fields that the mapping leaves out of {@code _source}. */
    public boolean sendsUnstoredFields() {
        return context.destination().records().unstoredFields();
    }

    /** Takes the index's new settings, or returns false if this capture has ended. */
    public synchronized boolean apply(IndexOptions options) {
        if (closed) {
            return false;
        }
        planner.apply(options);
        if (shipper != null) {
            shipper.wake();
        }
        maintainSoon();
        return true;
    }

    /** Some index's settings have changed, which matters to a copy that is waiting for its original to go. */
    public void clusterChanged() {
        if (context.outOfStepTracker().heldCopy().isHeld()) {
            maintainSoon();
        }
    }

    public void maintainSoon() {
        maintenanceTask.request();
    }

    /**
     * Applies requests and stores the checkpoint, under a permit that proves that this copy is the primary. It never
     * waits for Kafka.
     */
    public void maintain() {
        if (shard.hasRelocated()) {
            close();
        } else if (maintaining.compareAndSet(false, true)) {
            shard.asPrimary(this::maintainAsPrimary, () -> maintaining.set(false), this::onMaintenanceFailure);
        }
    }

    private synchronized void maintainAsPrimary() throws IOException {
        if (closed) {
            return;
        }
        ShardProgress progress = shipper == null ? start() : progressOf(shipper);
        Optional<ShardProgress> restart = planner.update(progress);
        progress = restart.orElse(progress);
        boolean overLimit = backlog.update(progress, context.options().history());
        if (overLimit) {
            progress = progress.withSeqNos(progress.retainedSeqNo(), progress.nextSeqNo(), Gap.LIMIT);
        }
        // Capture was disabled on a held copy, whose changes must never reach its original's topic.
        boolean unwanted = context.outOfStepTracker().heldCopy().isHeld()
                && !context.options().enabled();
        if (unwanted) {
            BacklogMonitor.discard(
                    node,
                    shard.id(),
                    progress.nextSeqNo(),
                    context.lastSeqNo(),
                    "capture was disabled on this held copy");
        }
        if (unwanted || progress.nextSeqNo() > context.lastSeqNo()) {
            finish(progress);
            return;
        }
        Shipper running = shipper == null || restart.isPresent() || overLimit || shipper.needsReplacing()
                ? restartShipper(progress)
                : shipper;
        announcer.update(progress);
        save(running, progress);
        leaseProblem = null;
        running.maintain(progress);
        resumed.complete(true);
    }

    private void save(Shipper running, ShardProgress progress) {
        OutOfStepTracker outOfStep = context.outOfStepTracker();
        // The revision is read first, so that the checkpoint is at least as new.
        long revision = outOfStep.revision();
        lease.save(checkpointOf(running, progress), node.syncIntervalMillis());
        if (outOfStep.awaitsReplication()) {
            lease.replicate(() -> outOfStep.onReplicated(revision));
        } else if (planner.awaitsLeaseReplication()) {
            lease.replicate(() -> {
                planner.onLeaseReplicated();
                maintainSoon();
            });
        }
    }

    private ShardProgress start() {
        Optional<Checkpoint> inherited = lease.read();
        ShardProgress progress = planner.start(inherited);
        inherited.ifPresent(checkpoint -> backlog.resume(checkpoint.waitingSinceMillis()));
        // The planner starts only once, so there must be a shipper even if the rest of this round fails.
        return progressOf(restartShipper(progress));
    }

    /**
     * The shipper's progress, corrected for a lease that has already released more history. A lease never moves back.
     */
    private ShardProgress progressOf(Shipper running) {
        ShardProgress progress = running.progress();
        return progress.withSeqNos(
                Math.max(progress.retainedSeqNo(), lease.retainedSeqNo()), progress.nextSeqNo(), progress.gap());
    }

    private Checkpoint checkpointOf(Shipper running, ShardProgress progress) {
        Checkpoint checkpoint = planner.checkpointOf(progress, backlog.waitingSinceMillis());
        ShardProgress toStore = checkpoint.progress();
        // Both limits only ever rise, so it does not matter that they are read after the checkpoint was made.
        toStore.requireAcknowledged(running.firstUnacknowledgedSeqNo());
        assert Math.max(toStore.nextSeqNo(), toStore.retainedSeqNo()) <= shard.globalCheckpoint() + 1
                : toStore + " is ahead of the global checkpoint";
        return checkpoint;
    }

    private Shipper restartShipper(ShardProgress from) {
        if (shipper != null) {
            shipper.close();
        }
        shipper = new Shipper(shard, node, context, from);
        context.setBackfillStarting(false);
        shipper.wake();
        return shipper;
    }

    private void finish(ShardProgress progress) {
        if (progress.isBackfilling()) {
            log.warn("{} leaves its backfill unfinished, because capture was disabled", shard.id());
        }
        announcer.finish(progress);
        lease.release();
        close();
    }

    private void onMaintenanceFailure(Exception failure) {
        // The shard is not in primary mode yet, or is closing. The next tick or the next owner goes on.
        if (!shard.isUnavailable(failure)) {
            leaseProblem = new CaptureProblem(
                    shard.id(), CaptureState.STOPPED, "its retention lease cannot be kept: " + failure);
        }
        maintaining.set(false);
    }

    /** The name of the shard's stream in the records' headers. */
    public String stream() {
        return Shipper.streamOf(shard, node).name();
    }

    /** Does a repair through the stream. The future fails with a {@link RepairException}. */
    public synchronized CompletableFuture<Repair.Outcome> repair(Repair repair) {
        if (closed || shipper == null) {
            return CompletableFuture.failedFuture(notRunning());
        }
        Optional<String> refusal = whyNoRepair(repair);
        return refusal.isPresent()
                ? CompletableFuture.failedFuture(RepairException.refusal(shard.id(), refusal.get()))
                : shipper.repair(repair);
    }

    private Optional<String> whyNoRepair(Repair repair) {
        if (!context.options().enabled()) {
            return Optional.of("[index.cdc.enabled] is false; set it to true");
        } else if (context.options().paused()) {
            return Optional.of("[index.cdc.paused] is true; set it to false");
        } else if (repair.action() == Repair.Action.SEND_IDS
                && !shard.sourceStorage().enabled()) {
            return Optional.of("the index does not store [_source]; write the documents again");
        }
        return problem()
                .filter(problem -> problem.state() != CaptureState.WAITING)
                .map(CaptureProblem::message);
    }

    private RepairException notRunning() {
        return RepairException.interruption(shard.id(), "its capture is starting, or has moved");
    }

    /** Goes on after a gap, if there is one, and stays out of step. */
    public synchronized CompletableFuture<Boolean> resumeAfterGap() {
        if (closed) {
            return CompletableFuture.failedFuture(notRunning());
        }
        planner.resumeAfterGap();
        resumed = resumed.isDone() ? new CompletableFuture<>() : resumed;
        maintainSoon();
        return resumed;
    }

    /** Ends the out-of-step state if it has one of these ids, and returns that id. A gap has to be passed first. */
    public synchronized Optional<String> accept(Collection<String> ids) {
        if (closed || shipper == null || shipper.progress().gap() != Gap.NONE) {
            return Optional.empty();
        }
        maintainSoon();
        return context.outOfStepTracker().accept(ids);
    }

    public synchronized Optional<CaptureProblem> problem() {
        return problemAt(shipper == null ? null : shipper.progress());
    }

    private Optional<CaptureProblem> problemAt(@Nullable ShardProgress progress) {
        Optional<CaptureProblem> problem = Optional.ofNullable(leaseProblem)
                .or(() -> shipper == null || progress == null || closed
                        ? Optional.empty()
                        : shipper.problem(progress).or(announcer::problem));
        problem.ifPresent(current -> context.counters().onError(current, shard.epochMillis()));
        return problem;
    }

    public synchronized ShardStats stats() {
        ShardProgress progress = shipper == null ? null : progressOf(shipper);
        Optional<CaptureProblem> problem = problemAt(progress);
        return new CaptureReport(context, backlog)
                .addTo(
                        new ShardStats(shard.id())
                                .set(StatField.STREAM, stream())
                                .set(StatField.PRIMARY_TERM, shard.primaryTerm()),
                        progress,
                        problem);
    }

    /** The current checkpoint, which may be newer than the stored one. It is empty until capture has started. */
    public synchronized Optional<Checkpoint> checkpoint() {
        return Optional.ofNullable(shipper).map(running -> checkpointOf(running, running.progress()));
    }

    /** Stores what has been delivered, so that a closed index does not seem to have a backlog. */
    public synchronized void saveBeforeClosing() {
        if (!closed) {
            checkpoint().ifPresent(lease::saveLocally);
        }
    }

    public synchronized boolean isClosed() {
        return closed;
    }

    /** Stops, and leaves the lease as it is for the shard's next owner. */
    public synchronized void close() {
        closed = true;
        resumed.completeExceptionally(notRunning());
        onClose.accept(this);
        if (shipper != null) {
            shipper.close();
        }
        context.buffer().close();
        lease.close();
    }
}
