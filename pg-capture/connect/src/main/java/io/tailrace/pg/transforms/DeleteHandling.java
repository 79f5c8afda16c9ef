package io.tailrace.pg.transforms;

import java.util.Locale;
import java.util.Set;
import org.apache.kafka.common.config.ConfigException;

/** What flattening makes of a delete, and whether it keeps the tombstone that follows. */
record DeleteHandling(Delete delete, boolean keepsTombstones) {
    static final String MODE = "delete.tombstone.handling.mode";
    static final String OLD_MODE = "delete.handling.mode";
    static final String OLD_DROP = "drop.tombstones";

    /** What becomes of the delete's own record. */
    enum Delete {
        DROP,
        /** The old row, marked as deleted. */
        REWRITE,
        /** A null that keeps the row's schema. */
        NULL_ROW,
        /** A null with no schema, which every converter makes a tombstone. */
        TOMBSTONE
    }

    enum Mode {
        DROP,
        TOMBSTONE,
        REWRITE,
        REWRITE_WITH_TOMBSTONE,
        DELETE_TO_TOMBSTONE
    }

    enum OldMode {
        DROP,
        REWRITE,
        NONE
    }

    /** Whether this is one of these options, and does not ask for rewriting, which adds a field to every row. */
    static boolean concernsOnlyDeletes(String option, String value) {
        return Set.of(MODE, OLD_MODE, OLD_DROP).contains(option)
                && !value.toLowerCase(Locale.ROOT).startsWith("rewrite");
    }

    /** Either of the older options brings the other's old default with it. */
    static DeleteHandling of(Options options) {
        DeleteHandling current = switch (options.choice(MODE, Mode.class)) {
            case DROP -> new DeleteHandling(Delete.DROP, false);
            case TOMBSTONE -> new DeleteHandling(Delete.NULL_ROW, false);
            case REWRITE -> new DeleteHandling(Delete.REWRITE, false);
            case REWRITE_WITH_TOMBSTONE -> new DeleteHandling(Delete.REWRITE, true);
            case DELETE_TO_TOMBSTONE -> new DeleteHandling(Delete.TOMBSTONE, false);
        };
        if (!options.has(OLD_MODE) && !options.has(OLD_DROP)) {
            return current;
        }
        Delete delete = switch (options.choice(OLD_MODE, OldMode.class)) {
            case DROP -> Delete.DROP;
            case REWRITE -> Delete.REWRITE;
            case NONE -> Delete.NULL_ROW;
        };
        boolean keepsTombstones = !options.getBoolean(OLD_DROP);
        if (!options.has(MODE)) {
            return new DeleteHandling(delete, keepsTombstones);
        }
        if ((options.has(OLD_MODE) && delete != current.delete)
                || (options.has(OLD_DROP) && keepsTombstones != current.keepsTombstones)) {
            throw new ConfigException("[" + MODE + "] contradicts the older [" + OLD_MODE + "] or [" + OLD_DROP
                    + "]; remove the older options");
        }
        return current;
    }
}
