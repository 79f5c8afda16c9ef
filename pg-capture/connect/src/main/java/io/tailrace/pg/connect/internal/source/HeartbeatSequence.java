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

    private boolean enabled = true;
    private OptionalLong lastArrived = OptionalLong.empty();
    private boolean hasArrivals;
    private int pending;
    private boolean markerDue = true;
    private long runStartMicros;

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
        markerDue |= isBacklog(last);
    }

    /** Whether only a heartbeat can give the offsets a number again. */
    synchronized boolean needsHeartbeat(@Nullable LastCommit last) {
        return enabled && !markerDue && isBacklog(last);
    }

    private boolean isBacklog(@Nullable LastCommit last) {
        return last == null || last.epochMicros() < runStartMicros;
    }

    /** The number for an offset that is made now, with this last commit. */
    synchronized OptionalLong number(@Nullable LastCommit last) {
        if (!enabled || lastArrived.isEmpty()) {
            return OptionalLong.empty();
        }
        long known = lastArrived.getAsLong();
        return OptionalLong.of(known == NEVER_NEXT || needsHeartbeat(last) ? NEVER_NEXT : known + pending);
    }

    /** Returns whether the heartbeat has the number that was expected, if one was. */
    synchronized boolean arrive(long kafkaOffset) {
        boolean expected = lastArrived.isEmpty() || lastArrived.getAsLong() + 1 == kafkaOffset;
        if (hasArrivals && !expected) {
            // Something else writes to the topic, so its numbers say nothing of this connector.
            enabled = false;
        }
        hasArrivals = true;
        pending--;
        lastArrived = OptionalLong.of(kafkaOffset);
        return expected;
    }

    /** Whether there is a number to compare the next heartbeat's with. */
    synchronized boolean expectsNumber() {
        return lastArrived.isPresent();
    }
}
