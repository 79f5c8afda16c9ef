package io.tailrace.pg.internal.sink;

import io.tailrace.core.Event;
import io.tailrace.core.Sink;
import io.tailrace.pg.internal.config.Key;
import io.tailrace.pg.internal.event.RowChange;
import io.tailrace.pg.internal.offset.StoredOffset;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

/**
 * Where a connector's events go: Kafka, a Kafka Connect worker, standard output or an application's handler. It opens
 * the connector's sinks, one at a time.
 */
public interface Destination extends AutoCloseable {
    /** What {@link #truncateDeliveryProblem} says if the transforms leave nothing of a truncate. */
    String DROPPED_BY_TRANSFORMS =
            "the transforms drop the record of that; set " + Key.SKIPPED + " to t if consumers need none";

    /** Opens a stream. {@code wakeUp} is to run when a declined event is worth offering again. */
    Sink<Event> open(StreamStart start, Runnable wakeUp);

    /** Throws if the settings do not suit the destination. It comes first in each session, and passes in an outage. */
    default void checkProtocol() {}

    /**
     * Fences whoever delivered this connector's records before, and gives the offset that was committed together with
     * them. It comes before {@link #open}. A destination that commits no offsets has none.
     */
    default CompletableFuture<StoredOffset> takeOver(String systemId) {
        return CompletableFuture.completedFuture(new StoredOffset.None());
    }

    /**
     * Whether an earlier process may have sent changes that the offset store knows nothing of. It is asked before {@link
     * #open}, if the server has been restarted since.
     */
    default CompletableFuture<Boolean> hasUnnotedChanges() {
        return CompletableFuture.completedFuture(false);
    }

    /** Names the topics that the captured tables have, unless a transform routes their records elsewhere. */
    default void expect(Set<String> topics) {}

    /**
     * A destination for the threads of a snapshot, whose sinks work side by side, or nothing if every record must pass through
     * the connector's own sink. Closing it closes those sinks.
     */
    default Optional<Destination> snapshotLanes(int count) {
        return Optional.empty();
    }

    /** Throws if the destination plainly cannot take records now. It is called before a snapshot takes its locks. */
    default void checkReachable() {}

    /**
     * Returns the cause and the remedy if this truncate, which is offered next, may not reach every consumer of its
     * table.
     */
    default Optional<String> truncateDeliveryProblem(RowChange truncate) {
        return Optional.empty();
    }

    /** Whether everything is seen in the order in which it was offered. Kafka keeps only each partition's order. */
    default boolean keepsTotalOrder() {
        return false;
    }

    /**
     * A test of whether all that has been offered until now has arrived, where that is known long before it is
     * acknowledged.
     */
    default BooleanSupplier arrival() {
        return () -> false;
    }

    /** The end offsets, by partition, of those of these topics that exist. There are none if it cannot tell where records go. */
    default CompletableFuture<Optional<Map<String, List<Long>>>> endOffsets(Set<String> topics) {
        return CompletableFuture.completedFuture(Optional.empty());
    }

    @Override
    default void close() {}
}
