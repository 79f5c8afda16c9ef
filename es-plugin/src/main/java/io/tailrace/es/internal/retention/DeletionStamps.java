package io.tailrace.es.internal.retention;

import static io.tailrace.es.internal.checkpoint.Checkpoint.OPEN_ENDED;

import io.tailrace.es.internal.lease.ShardCheckpointLease;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.elasticsearch.index.seqno.RetentionLeases;

/**
 * Chooses the value with which one copy of a shard marks a document as dead, so that it says whether the document died
 * before capture began. One that did may have outlived its tombstone, and would then pass for a previous version.
 *
 * <p>The value is part of the document, so it lasts through restarts, merges and recoveries. It stands for a sequence
 * number, the <em>stamp</em>. The checkpoint has the number from which the primary stamps. A stamped operation from there on
 * leaves a stamp of at least that number, and an earlier time of capture has left only lower ones. The stamp rises as
 * seldom as it can, because each change has a cost, which {@link SoftDeleteBuffer} explains.
 */
public final class DeletionStamps {
    /** The stamp of a document that died while the shard was not captured. */
    private static final long NONE = -1;

    /** This gives {@link #NONE} the value that Elasticsearch's own engine writes. */
    private static final long VALUE_OF_ZERO = 2;

    private final Supplier<RetentionLeases> leases;
    private final LongSupplier globalCheckpoint;
    private volatile long stamp = NONE;
    private volatile long startedSeqNo = OPEN_ENDED;

    private volatile Required required = new Required(RetentionLeases.EMPTY, false, OPEN_ENDED, false);

    /** The checkpoint's number, and the leases that it was read from. */
    private record Required(RetentionLeases leases, boolean isCaptured, long seqNo, boolean mayBeOutdated) {}

    DeletionStamps(Supplier<RetentionLeases> leases, LongSupplier globalCheckpoint) {
        this.leases = leases;
        this.globalCheckpoint = globalCheckpoint;
    }

    /** Starts to stamp, unless it has. On a replica, an operation that is under way may be missed. */
    synchronized void start() {
        if (stamp == NONE) {
            stamp = 0;
        }
    }

    /**
     * Starts to stamp on a primary, or on a copy that is opening. {@code nextSeqNo} is asked once no operation can be
     * missed any more.
     */
    synchronized void startAt(LongSupplier nextSeqNo) {
        start();
        startedSeqNo = Math.min(startedSeqNo, nextSeqNo.getAsLong());
    }

    synchronized void stopUnless(BooleanSupplier active) {
        if (!active.getAsBoolean()) {
            startedSeqNo = OPEN_ENDED;
            stamp = NONE;
        }
    }

    /** The value for the documents that an operation replaces. */
    long valueFor(LongSupplier seqNo) {
        Required now = required();
        if (stamp == NONE && now.isCaptured) {
            // The lease has reached this replica before the settings, and the primary counts on it from now on.
            start();
        }
        if (stamp != NONE && (stamp < now.seqNo || now.mayBeOutdated)) {
            raiseFor(seqNo.getAsLong(), now.seqNo);
        }
        return stamp + VALUE_OF_ZERO;
    }

    /**
     * An operation that is replayed takes a stamp that also does for those that follow it. Any later time of capture begins
     * above the global checkpoint.
     */
    private void raiseFor(long seqNo, long requiredSeqNo) {
        if (seqNo > stamp) {
            long highest = seqNo < requiredSeqNo ? requiredSeqNo - 1 : Long.MAX_VALUE;
            raiseTo(Math.max(seqNo, Math.min(globalCheckpoint.getAsLong(), highest)));
        }
    }

    private synchronized void raiseTo(long seqNo) {
        stamp = stamp == NONE ? NONE : Math.max(stamp, seqNo);
    }

    @SuppressWarnings("ReferenceEquality") // A set of leases never changes, and comparing two would take longer.
    private Required required() {
        RetentionLeases current = leases.get();
        Required known = required;
        if (known.leases != current) {
            known = new Required(
                    current,
                    ShardCheckpointLease.backlogStart(current).isPresent(),
                    ShardCheckpointLease.stampedFrom(current),
                    ShardCheckpointLease.mayBeOutdated(current));
            required = known;
        }
        return known;
    }

    /** The stamp that a dead document's value stands for. */
    public static long stampOf(long softDeleteValue) {
        return softDeleteValue - VALUE_OF_ZERO;
    }

    /** The first operation that this engine has applied itself, and is sure to have stamped. */
    public long startedSeqNo() {
        return startedSeqNo;
    }
}
