package io.tailrace.chaos.check;

/** A breach of one line of the promise. */
public record Violation(Line line, String detail) {
    /** The lines of the promise that the checker tests, in their order, and what events and exactly-once add. */
    public enum Line {
        NOTHING_LOST,
        NOTHING_UNCOMMITTED,
        IN_ORDER,
        REPEATS_CAN_BE_DROPPED,
        NO_WAITING_AND_BOUNDED_MEMORY,
        EQUALS_SOURCE,
        NOTHING_PRIVATE,
        STOPS_AND_SAYS_WHY,
        NO_FALSE_ALARM,
        NO_EARLY_MARKER,
        EXACTLY_ONCE
    }

    @Override
    public String toString() {
        return line + ": " + detail;
    }
}
