package io.tailrace.es.internal.stats;

import java.util.Locale;

/** What a captured shard's feed is doing. */
public enum State {
    STARTING,
    STREAMING,
    BACKFILLING,
    /** Capture is off, and the backlog is being delivered. */
    DRAINING,
    PAUSED,
    /** Something outside the shard holds it up, and it is trying again. */
    WAITING,
    /** Something about the shard holds it up, such as a record that is too large. */
    STOPPED,
    /** Changes are lost, and it waits for a backfill or a skip. */
    GAP,
    CLOSED,
    /** It has no active primary. */
    UNASSIGNED,
    /** Its primary is on a node that lacks the plugin. */
    NO_PLUGIN,
    /** Its primary's node did not answer. */
    UNREACHABLE;

    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
