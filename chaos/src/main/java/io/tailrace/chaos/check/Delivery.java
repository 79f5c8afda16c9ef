package io.tailrace.chaos.check;

import org.jspecify.annotations.Nullable;

/**
 * A record that a {@code read_committed} consumer got, in the terms of a {@link Change}.
 *
 * @param partition the topic and the partition's number
 * @param position the {@code cdc.position} header
 */
public record Delivery(
        String partition,
        Kind kind,
        String key,
        String mark,
        String content,
        @Nullable String position) {

    /** What the record says of its key. */
    public enum Kind {
        WRITE,
        REMOVAL,
        /** A row of a snapshot or backfill, which is state and not a change. */
        SNAPSHOT
    }
}
