package io.tailrace.pg.internal.offset;

import io.tailrace.pg.internal.protocol.Lsn;
import java.time.Duration;
import java.util.Optional;

/** Where a connector keeps its {@link Offset}. */
public interface OffsetStore extends AutoCloseable {
    /** When a saved offset is stored, compared with the records that are sent after it was saved. */
    enum Timing {
        BEFORE_RECORDS,
        WITH_RECORDS,
        AFTER_RECORDS
    }

    /** Comes before {@link #load}, once the slot is known to be free. A shared store fences its earlier owner here. */
    default void takeOver(String systemId) {}

    /** The last offset that was saved, or else what another tool left. */
    StoredOffset load();

    /** Returns only when the offset would survive a crash, unless {@link #confirmable} says how far that is so. */
    void save(Offset offset);

    /**
     * Saves an offset that differs from the one before only in its last commit. That happens many times a second, so a
     * store writes no more than the difference.
     */
    default void saveLastCommit(Offset offset) {
        save(offset);
    }

    default Timing timing() {
        return Timing.BEFORE_RECORDS;
    }

    /** Whether transactions may have been sent that come after the last commit of what {@link #load} gives. */
    default boolean mayLackSentCommits() {
        return false;
    }

    /** Waits for a store that writes on a thread of its own. Returns whether all that was saved has been written. */
    default boolean awaitWritten(Duration timeout) {
        return true;
    }

    /**
     * How far the slot may be confirmed once {@code saved} is saved. A store that saves asynchronously returns the
     * position that it has made durable so far.
     */
    default Lsn confirmable(Offset saved) {
        return saved.lsn();
    }

    /**
     * Whether what {@code saved} remembers beside its position, since the stream was at {@code changedAt}, would
     * survive a crash. By default that is so only once a later position is durable.
     */
    default boolean hasStoredState(Offset saved, Lsn changedAt) {
        return confirmable(saved).isAfter(changedAt);
    }

    /** Why what was last saved has not yet been stored, if the store saves asynchronously and is blocked. */
    default Optional<String> obstacle() {
        return Optional.empty();
    }

    /** Names the store, for messages. */
    String location();

    @Override
    void close();
}
