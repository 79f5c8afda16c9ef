package io.tailrace.chaos.check;

import io.tailrace.testkit.Received;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A record as a consumer that keeps a copy sees it.
 *
 * @param fields the row that it puts under its key, as {@link Change#fieldsOf} gives it
 * @param position its {@code cdc.position}, or for a snapshot's record the position as of which it holds, if it says
 * @param traits what else is true of it
 */
public record Entry(
        Place place,
        Effect effect,
        String key,
        Map<String, String> fields,
        @Nullable String position,
        Set<Trait> traits) {
    /** Every value that the workloads mean to keep out of Kafka begins with this. */
    public static final String PRIVATE = "private-";

    /** What it does to the copy. */
    public enum Effect {
        PUT,
        REMOVE,
        /** Removes the rows that came from its partition. */
        TRUNCATE
    }

    /** What sets a record apart. */
    public enum Trait {
        /** It is from a snapshot, a backfill or a repair. */
        SNAPSHOT,
        /** It has a placeholder for a large value, so another record is to follow. */
        PARTIAL,
        /** It has a private value, in whichever part. */
        LEAKS
    }

    /** The traits that show in any format. */
    public static Set<Trait> traitsOf(Received record) {
        Set<Trait> traits = EnumSet.noneOf(Trait.class);
        if (record.headers().containsKey("cdc.snapshot")) {
            traits.add(Trait.SNAPSHOT);
        }
        if (record.toString().contains(PRIVATE)) {
            traits.add(Trait.LEAKS);
        }
        return traits;
    }
}
