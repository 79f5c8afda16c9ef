package io.tailrace.chaos.schedule;

/** When in a round a fault comes. */
public enum Phase {
    /** Once, as capture first starts. */
    OPENING,
    /** Under load, and among the other faults. */
    OVERLAPPING,
    /** Alone, after the round's check, and with a check of its own. The writers rest until it lets them go on. */
    CLOSING
}
