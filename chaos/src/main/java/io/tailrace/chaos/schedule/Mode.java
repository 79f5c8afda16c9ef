package io.tailrace.chaos.schedule;

/** How capture delivers during a run. */
public enum Mode {
    AT_LEAST_ONCE,
    EXACTLY_ONCE,
    /** At least once to begin with, and switched back and forth among the other faults. */
    SWITCHING
}
