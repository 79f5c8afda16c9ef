package io.tailrace.pg.internal.offset;

import io.tailrace.pg.internal.protocol.Lsn;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What an offset store holds: nothing, Tailrace's own offset, or another tool's. The code that loads it decides which,
 * once.
 */
public sealed interface StoredOffset {

    /** Nothing, as before a first start. */
    record None() implements StoredOffset {}

    /** Tailrace's offset. */
    record Own(Offset offset) implements StoredOffset {}

    /**
     * Another tool's offset. Its snapshot is done, and only the slot knows exactly where to go on.
     *
     * @param lsn the position in it, if it is Debezium's
     * @param unfinished the tables of Debezium's unfinished incremental snapshot, each with whether it had a filter
     */
    record Imported(@Nullable Lsn lsn, Map<String, Boolean> unfinished) implements StoredOffset {}

    /** Tailrace's offset, or null if there is none. */
    default @Nullable Offset offset() {
        return null;
    }

    default boolean isEmpty() {
        return this instanceof None;
    }

    /** Whether there has been a first start, and no snapshot is unfinished. */
    default boolean isPastSnapshot() {
        Offset own = offset();
        return !isEmpty() && (own == null || !own.snapshotPending());
    }

    /**
     * Returns {@code other} if it is further on in the same stream, or if this holds no offset of Tailrace's. An
     * imported offset gives way only to one of Tailrace's.
     */
    default StoredOffset orFurther(StoredOffset other) {
        Offset own = offset();
        Offset others = other.offset();
        if (own == null) {
            return others == null && !isEmpty() ? this : other;
        }
        return others != null
                        && others.stream().equals(own.stream())
                        && others.position().isAfter(own.position())
                ? other
                : this;
    }
}
