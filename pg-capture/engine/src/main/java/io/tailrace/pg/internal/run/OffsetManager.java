package io.tailrace.pg.internal.run;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.internal.Failure;
import io.tailrace.pg.internal.offset.Offset;
import io.tailrace.pg.internal.offset.OffsetStore;
import io.tailrace.pg.internal.offset.ServerRun;
import io.tailrace.pg.internal.offset.StoredOffset;
import io.tailrace.pg.internal.protocol.Lsn;
import io.tailrace.pg.internal.sink.Destination;
import io.tailrace.pg.internal.sink.ThreadControl;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * Loads and saves a connector's offset across its sessions. A start goes on from the store's offset or from the one
 * that the destination committed, whichever is further.
 */
final class OffsetManager {
    private static final Duration PAUSE = Duration.ofMillis(20);

    private final OffsetStore store;
    private final boolean exactlyOnce;
    private volatile @Nullable Offset latest;

    OffsetManager(OffsetStore store, boolean exactlyOnce) {
        this.store = store;
        this.exactlyOnce = exactlyOnce;
    }

    /**
     * Fences the earlier owner, and gives the offset to go on from. The store is brought up to what the destination has
     * committed, so that {@code exactly.once} can be switched off with no gap.
     */
    StoredOffset takeOver(String systemId, Destination destination, ThreadControl control) {
        store.takeOver(systemId);
        StoredOffset committed = await(destination.takeOver(systemId), control);
        StoredOffset stored = store.load();
        // Positions in different streams cannot be compared, so the store's offset wins if the streams differ.
        StoredOffset furthest = stored.orFurther(committed);
        if (!furthest.equals(stored)) {
            store.save(requireNonNull(furthest.offset()));
        }
        return furthest;
    }

    private static <T> T await(CompletableFuture<T> answer, ThreadControl control) {
        while (!answer.isDone()) {
            control.check();
            control.await(PAUSE);
        }
        try {
            return answer.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof Failure failure
                    ? failure
                    : Failure.retriable("cannot read the committed position: "
                            + requireNonNull(e.getCause()).getMessage());
        }
    }

    void save(Offset offset) {
        store.save(offset);
        latest = offset;
    }

    /** See {@link OffsetStore#saveLastCommit}. Under {@code exactly.once} it is committed with the records. */
    void saveLastCommit(Offset offset) {
        if (!exactlyOnce) {
            store.saveLastCommit(offset);
        }
        latest = offset;
    }

    OffsetStore.Timing timing() {
        return exactlyOnce ? OffsetStore.Timing.WITH_RECORDS : store.timing();
    }

    /** Whether the server, in this run, may lack transactions that were sent and that the stored offset does not name. */
    boolean mayHaveLostSentCommits(Offset stored, ServerRun run, Destination destination, ThreadControl control) {
        return ServerRun.of(stored)
                .filter(run::hasRestartedSince)
                .filter(earlier -> (store.mayLackSentCommits() && run.hasRecoveredSince(earlier))
                        || await(destination.hasUnnotedChanges(), control))
                .isPresent();
    }

    boolean awaitWritten(Duration timeout) {
        return store.awaitWritten(timeout);
    }

    /** What was last saved. Any thread may ask. */
    Offset latest() {
        return requireNonNull(latest);
    }

    /** See {@link OffsetStore#hasStoredState}. Under {@code exactly.once} a start may go on from Kafka's older copy. */
    boolean hasStoredState(Offset saved, Lsn changedAt) {
        return store.confirmable(saved).isAfter(changedAt) || (!exactlyOnce && store.hasStoredState(saved, changedAt));
    }

    Lsn confirmable(Offset saved) {
        return store.confirmable(saved);
    }

    Optional<String> obstacle() {
        return store.obstacle();
    }

    String location() {
        return store.location();
    }
}
