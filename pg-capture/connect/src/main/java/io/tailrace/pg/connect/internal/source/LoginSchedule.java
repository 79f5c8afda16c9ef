package io.tailrace.pg.connect.internal.source;

import java.time.Duration;
import java.util.function.LongSupplier;

/**
 * When a {@link RestartListener} opens its next session. A worker gives a rotated password to the task, but not to a
 * running connector, so one that is refused is tried ever more seldom: refusals may lock the role.
 */
final class LoginSchedule {
    /** After a failover the task is on another server, which only a new session finds. */
    private static final Duration SESSION_LIFE = Duration.ofMinutes(2);

    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofSeconds(15);
    private static final int MAX_DOUBLINGS = 9;

    private final LongSupplier nanoTime;
    private long dueNanos;
    private int refusals;

    LoginSchedule(LongSupplier nanoTime) {
        this.nanoTime = nanoTime;
        this.dueNanos = nanoTime.getAsLong();
    }

    boolean isDue() {
        return nanoTime.getAsLong() - dueNanos >= 0;
    }

    void loggedIn() {
        refusals = 0;
        dueAfter(SESSION_LIFE);
    }

    void refused() {
        dueAfter(SESSION_LIFE.multipliedBy(1L << Math.min(MAX_DOUBLINGS, refusals++)));
    }

    /** The server could not be reached, or the session has ended. */
    void failed() {
        dueAfter(PAUSE_AFTER_FAILURE);
    }

    private void dueAfter(Duration pause) {
        dueNanos = nanoTime.getAsLong() + pause.toNanos();
    }
}
