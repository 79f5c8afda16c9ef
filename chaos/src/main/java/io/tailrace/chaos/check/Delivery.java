package io.tailrace.chaos.check;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A record that a {@code read_committed} consumer got, in the terms of a {@link Change}.
 *
 * @param part the number of the shard that sent it, or 0 for a connector
 * @param position the {@code cdc.position} header
 */
public record Delivery(
        Place place,
        int part,
        Kind kind,
        String key,
        String mark,
        String content,
        @Nullable String position) {
    boolean saysTheSameAs(Delivery other) {
        return kind == other.kind && content.equals(other.content) && Objects.equals(position, other.position);
    }

    /** What the record says of its key. */
    public enum Kind {
        WRITE,
        REMOVAL,
        /** A row of a snapshot or backfill, which is state and not a change. */
        SNAPSHOT
    }
}
