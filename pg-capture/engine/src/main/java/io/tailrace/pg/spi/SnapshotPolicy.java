package io.tailrace.pg.spi;

import java.util.Map;
import java.util.Optional;

/**
 * Decides when a connector with {@code snapshot.mode=custom} reads the existing rows, and which.
 *
 * <p>{@code snapshot.mode.custom.name} is the name of a public class with a constructor that takes nothing, or the
 * {@link #name} of one that {@link java.util.ServiceLoader} finds. An instance is made whenever the settings are read,
 * if only to check them, and is called by one thread at a time. An exception stops the connector.
 */
public interface SnapshotPolicy {
    /** Why the connector asks. It does not ask when it only reconnects. */
    enum Occasion {
        /** There is no stored offset. */
        FIRST_START,
        /** The connector has been started again, and can go on from its offset. */
        RESTART,
        /** The last snapshot was not finished. Without another, its remaining rows are never read. */
        UNFINISHED,
        /** Changes since the offset are no longer in the log. Without a snapshot the connector stops. */
        GAP
    }

    default String name() {
        return getClass().getName();
    }

    /** Called first, with the settings under {@code snapshot.mode.custom.}, less that prefix and the name. */
    default void configure(Map<String, String> settings) {}

    boolean shouldSnapshot(Occasion occasion);

    /** False acts as {@code initial_only}: one snapshot, for which {@link #shouldSnapshot} is not asked, and no slot. */
    default boolean shouldStream() {
        return true;
    }

    /** Whether a snapshot reads this captured table, given as {@code schema.table}. */
    default boolean includes(String table) {
        return true;
    }

    /** The query that reads a table, unless {@code snapshot.select.statement.overrides} has one. */
    default Optional<String> query(String table) {
        return Optional.empty();
    }
}
