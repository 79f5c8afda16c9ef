package io.tailrace.pg.connect.internal.source;

import io.tailrace.pg.internal.offset.LastCommit;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Uses the Kafka offsets of a connector's heartbeats as a counter that all workers share. It is the only thing that a
 * task can write to Kafka at once and a later task can learn of. This class does no I/O.
 *
 * <p>Each session's first change waits for a heartbeat, its <i>marker</i>, and each source offset carries the number of
 * the last heartbeat before it. If a later task's first heartbeat gets the next number, no other session has sent changes
 * since. The offset's own session may have, but then the offset's last commit is from the same run of the server as
 * those, so no copy that was made between two runs has the one without the others.
 *
 * <p>That does not hold for a backlog from an earlier run. Its offsets carry {@link #NEVER_NEXT}, until a heartbeat has
 * made another marker due.
 */
final class HeartbeatSequence {
    /** No heartbeat follows this number. */
    static final long NEVER_NEXT = -2;

    /** A retry can write a heartbeat twice. This many jumps among the last 32 mean that others write to the topic. */
    private static final int JUMPS_IF_SHARED = 4;

    /** Where a heartbeat has arrived, compared with the number that was expected. */
    enum Arrival {
        NEXT,
        LATER,
        /** The topic has been created again, or the heartbeats now go to another. */
        EARLIER
    }

    private boolean enabled = true;

    /** A bit for each of the last heartbeats, which is set if it did not follow the one before. */
    private int jumps;

    private boolean numberWasWrong;
    private OptionalLong lastArrived = OptionalLong.empty();
    private boolean hasArrivals;
    private int pending;
    private boolean markerDue = true;
    private long runStartMicros;
    private boolean reachedPresentRun;

    /** Goes on from the number that an earlier task left. */
    synchronized void restore(OptionalLong number) {
        if (!hasArrivals) {
            lastArrived = number;
        }
    }

    /** Offsets carry no number from now on, and no change waits for a marker. */
    synchronized void disable() {
        enabled = false;
    }

    synchronized void beginSession(long runStartEpochMicros) {
        runStartMicros = runStartEpochMicros;
        reachedPresentRun = false;
        markerDue = true;
    }

    /** Whether a marker must go ahead of the change that is to be queued. */
    synchronized boolean needsMarker() {
        return enabled && markerDue;
    }

    /** Comes before the marker's own offset is made. */
    synchronized void queueMarker() {
        pending++;
        markerDue = false;
    }

    /** Comes before the heartbeat's own offset is made. */
    synchronized void queueHeartbeat(@Nullable LastCommit last) {
        pending++;
        numberWasWrong = false;
        markerDue |= isBacklog(last);
    }

    /** Whether a heartbeat is due, because the last offset may not have the right number. */
    synchronized boolean needsHeartbeat(@Nullable LastCommit last) {
        return enabled && (numberWasWrong || (!markerDue && isBacklog(last)));
    }

    /** A message outside a transaction has no time, so it goes by the commits before it. */
    private boolean isBacklog(@Nullable LastCommit last) {
        reachedPresentRun |= last != null && last.epochMicros() >= runStartMicros;
        return !reachedPresentRun;
    }

    /** The number for an offset that is made now, with this last commit. */
    synchronized OptionalLong number(@Nullable LastCommit last) {
        if (!enabled || lastArrived.isEmpty() || Integer.bitCount(jumps) >= JUMPS_IF_SHARED) {
            return OptionalLong.empty();
        }
        long known = lastArrived.getAsLong();
        return OptionalLong.of(known == NEVER_NEXT || (!markerDue && isBacklog(last)) ? NEVER_NEXT : known + pending);
    }

    synchronized Arrival arrive(long kafkaOffset) {
        long expected = lastArrived.orElse(kafkaOffset - 1) + 1;
        jumps = jumps << 1 | (hasArrivals && kafkaOffset != expected ? 1 : 0);
        numberWasWrong |=
                (lastArrived.isEmpty() || kafkaOffset != expected) && Integer.bitCount(jumps) <= JUMPS_IF_SHARED;
        hasArrivals = true;
        pending--;
        lastArrived = OptionalLong.of(kafkaOffset);
        if (kafkaOffset == expected) {
            return Arrival.NEXT;
        }
        return kafkaOffset > expected ? Arrival.LATER : Arrival.EARLIER;
    }

    /** Whether there is a number to compare the next heartbeat's with. */
    synchronized boolean expectsNumber() {
        return lastArrived.isPresent();
    }
}
