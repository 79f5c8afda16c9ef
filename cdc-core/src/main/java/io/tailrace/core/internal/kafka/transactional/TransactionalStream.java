package io.tailrace.core.internal.kafka.transactional;

import io.tailrace.core.BufferUsage;
import io.tailrace.core.DeliveryGuarantee;
import io.tailrace.core.Obstacle;
import io.tailrace.core.Position;
import io.tailrace.core.StoredPosition;
import io.tailrace.core.format.OutboundRecord;
import io.tailrace.core.internal.kafka.Backoff;
import io.tailrace.core.internal.kafka.Scheduler;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The state of one exactly-once stream. The source's thread queues records here, and the thread of a {@link
 * TransactionalLane} takes them and reports what it has committed.
 *
 * <p>The stream accepts records only while it has a {@link Grant}. When it loses the grant, it drops everything that is
 * not known to be committed, and the next grant brings the position that really was committed. Its lock is taken before
 * the pool's and the lane's.
 */
final class TransactionalStream {
    /** The right to send under the stream's key. Each is a new object, so an outdated one can be recognised. */
    static final class Grant {
        private final TransactionalLane lane;

        private Grant(TransactionalLane lane) {
            this.lane = lane;
        }

        TransactionalLane lane() {
            return lane;
        }
    }

    private final TransactionalPool pool;
    private final Scheduler scheduler;
    private final String name;
    private final DeliveryGuarantee.ExactlyOnce<?> guarantee;
    private final Runnable wakeUp;
    private final Backoff backoff = new Backoff();

    private @Nullable TransactionalLane lane;
    private @Nullable Grant grant;
    private boolean claiming;

    /** Whether the stream has something to send. If it has not, the lane's failures are not reported for it. */
    private boolean waitsForLane;

    /** Whether Kafka has refused one of the stream's records. If so, only a commit clears the backoff. */
    private boolean recordRefused;

    /** Events that wait for the end of their group. */
    private PendingBatch group = new PendingBatch();

    private boolean inGroup;
    private PendingBatch ready = new PendingBatch();
    private boolean uncommitted;
    private Position marked;
    private Position acknowledged;
    private boolean rewindDue;
    private boolean waitingForDrain;
    private boolean closed;

    TransactionalStream(
            TransactionalPool pool,
            Scheduler scheduler,
            String name,
            Position start,
            DeliveryGuarantee.ExactlyOnce<?> guarantee,
            Runnable wakeUp) {
        this.pool = pool;
        this.scheduler = scheduler;
        this.name = name;
        this.marked = start;
        this.acknowledged = start;
        this.guarantee = guarantee;
        this.wakeUp = wakeUp;
    }

    String key() {
        return guarantee.key();
    }

    StoredPosition storedAt(Position position) {
        return new StoredPosition(name, position, guarantee.note().apply(position));
    }

    void wake() {
        wakeUp.run();
    }

    // The source's thread calls the following methods.

    /** The stream's grant if it may add an event now, or null if it must wait for its wake-up. */
    synchronized @Nullable Grant tryAcquire() {
        if (closed || rewindDue || backoff.isBackingOff(scheduler.nanoTime())) {
            return null;
        }
        claim();
        if (grant != null && !inGroup && grant.lane.topicsToFit() > 0) {
            // Smaller batches need a new producer. Replacing it while all is committed spares this stream a rewind.
            waitingForDrain = hasUncommitted();
            if (!waitingForDrain) {
                pool.shrinkBatches(grant.lane);
            }
            return null;
        }
        return grant != null && grant.lane.hasRoomFor(this) ? grant : null;
    }

    private void claim() {
        waitsForLane = true;
        while (grant == null && !claiming) {
            lane = lane == null || lane.isRetired() ? pool.laneFor(key()) : lane;
            claiming = lane.claim(this);
        }
    }

    /** Takes an event's records, or returns false if the grant has been lost since {@link #tryAcquire}. */
    synchronized boolean add(
            Grant acquired, List<OutboundRecord> records, @Nullable Position position, boolean opensGroup) {
        if (!acquired.equals(grant)) {
            return false;
        }
        if (position != null) {
            advanceTo(position);
        }
        if (!recordRefused) {
            backoff.clear();
        }
        group.add(records, position);
        // The event that opens a group is always committed with the next one, because it may have no position of its
        // own to resume from.
        if (inGroup ? group.heldBytes() > acquired.lane.settings().streamLimitBytes() : !opensGroup) {
            release(acquired.lane);
        }
        inGroup |= opensGroup;
        assert invariant();
        return true;
    }

    synchronized void mark(Position position) {
        if (closed || rewindDue) {
            return;
        }
        advanceTo(position);
        inGroup = false;
        waitsForLane = true;
        group.add(List.of(), position);
        if (grant != null) {
            release(grant.lane);
        } else {
            claim();
        }
        assert invariant();
    }

    private void advanceTo(Position position) {
        if (marked.isAfter(position)) {
            throw new IllegalArgumentException("cannot mark [" + position + "]: the stream is at [" + marked + "]");
        }
        marked = position;
    }

    private void release(TransactionalLane to) {
        if (!group.isEmpty()) {
            to.enqueue(this, group.heldBytes(), ready.isEmpty());
            ready.takeAllFrom(group);
        }
    }

    /** Makes the stream wait before it tries again. Either thread may call it. */
    synchronized void backOff(Obstacle cause) {
        long now = scheduler.nanoTime();
        scheduler.schedule(wakeUp, backoff.recordFailure(cause, now, now));
    }

    synchronized Position acknowledged() {
        return acknowledged;
    }

    synchronized boolean isDrained() {
        waitingForDrain = rewindDue || hasUncommitted();
        return !waitingForDrain;
    }

    private boolean hasUncommitted() {
        return uncommitted || !ready.isEmpty() || !group.isEmpty();
    }

    synchronized Optional<Position> takeRewind() {
        boolean due = rewindDue;
        rewindDue = false;
        return due ? Optional.of(acknowledged) : Optional.empty();
    }

    synchronized Optional<Obstacle> obstacle() {
        return Optional.ofNullable(backoff.obstacleToReport(scheduler.nanoTime()))
                .or(() -> lane == null || !waitsForLane ? Optional.empty() : lane.obstacle());
    }

    synchronized BufferUsage bufferUsage() {
        return new BufferUsage(group.heldBytes() + ready.heldBytes(), pool.groupLimitBytes());
    }

    synchronized boolean isClosed() {
        return closed;
    }

    synchronized void close() {
        closed = true;
        revoke();
        if (lane != null) {
            lane.leave(this);
        }
    }

    // The lane's thread calls the following methods.

    /** The key is this stream's from now on, and {@code stored} is what has been committed under it. */
    synchronized void onGranted(TransactionalLane from, Optional<StoredPosition> stored) {
        if (!from.equals(lane)) {
            return;
        }
        claiming = false;
        if (closed || grant != null) {
            return;
        }
        grant = new Grant(from);
        Position committed = stored.filter(found -> found.stream().equals(name))
                .map(StoredPosition::position)
                .filter(position -> position.isAfter(guarantee.floor()))
                .orElse(Position.ZERO);
        if (committed.isAfter(acknowledged)) {
            acknowledged = committed;
            waitsForLane = false;
            rewind();
        } else {
            release(from);
        }
        assert invariant();
        scheduler.schedule(wakeUp, 0);
    }

    /** Takes the records that are ready to send. They count as uncommitted until {@link #onCommitted}. */
    synchronized PendingBatch take(TransactionalLane by) {
        if (grant == null || !grant.lane.equals(by)) {
            return new PendingBatch();
        }
        PendingBatch taken = ready;
        ready = new PendingBatch();
        uncommitted |= !taken.isEmpty();
        assert invariant();
        return taken;
    }

    /** All that was taken is committed, up to {@code position} if it had one. */
    synchronized void onCommitted(@Nullable Position position) {
        // Closing moves the mark back, while the lane may still commit what it had taken.
        if (!closed && position != null && position.isAfter(marked)) {
            throw new IllegalStateException(
                    "cannot acknowledge [" + position + "]: the source has reached only [" + marked + "]");
        }
        if (recordRefused) {
            recordRefused = false;
            backoff.clear();
        }
        uncommitted = false;
        if (position != null && position.isAfter(acknowledged)) {
            acknowledged = position;
        }
        waitsForLane = hasUncommitted();
        assert invariant();
        if (waitingForDrain && !hasUncommitted()) {
            waitingForDrain = false;
            scheduler.schedule(wakeUp, 0);
        }
    }

    /** Kafka has refused one of the records. */
    synchronized void onRecordRefused(Obstacle cause) {
        recordRefused = true;
        backOff(cause);
    }

    /** The lane has dropped this stream's claim, and will commit nothing more for it. */
    synchronized void onClaimLost(TransactionalLane by) {
        if (!by.equals(lane)) {
            return;
        }
        claiming = false;
        revoke();
        scheduler.schedule(wakeUp, 0);
    }

    private void revoke() {
        if (grant != null) {
            grant.lane.releaseBytes(ready.heldBytes());
        }
        grant = null;
        if (hasUncommitted()) {
            rewind();
        }
        assert invariant();
    }

    private void rewind() {
        group = new PendingBatch();
        ready = new PendingBatch();
        inGroup = false;
        uncommitted = false;
        marked = acknowledged;
        rewindDue = true;
    }

    private boolean invariant() {
        assert Thread.holdsLock(this);
        assert closed || !acknowledged.isAfter(marked)
                : "acknowledged [" + acknowledged + "], but marked only [" + marked + "]";
        assert grant != null || (ready.isEmpty() && !uncommitted) : "records are queued without a grant";
        assert grant == null || grant.lane.equals(lane) : "the grant is from another lane";
        assert !rewindDue || !hasUncommitted() : "records are queued while a rewind is due";
        return true;
    }
}
