package io.tailrace.core;

/**
 * Why a sink is not moving. The sink keeps trying, and nothing is skipped; the source decides whether to wait.
 *
 * @param kind what sort of trouble it is
 * @param message the cause and the remedy, with no row contents; the same text for as long as the trouble lasts
 */
public record Obstacle(Kind kind, String message) {
    /** The sorts of trouble. */
    public enum Kind {
        /** The destination is not set, or its settings cannot be used. */
        MISCONFIGURED,
        /** The destination does not answer, or cannot take writes now. */
        UNAVAILABLE,
        /** The topic does not exist. */
        TOPIC_MISSING,
        /** Authentication or authorization failed. */
        DENIED,
        /** The event that the sink last declined makes a record that is too large. */
        TOO_LARGE,
        /** The destination refuses the event that the sink last declined, for another reason. */
        REJECTED
    }
}
