package io.tailrace.pg.internal.sink;

import io.tailrace.core.Position;
import io.tailrace.core.Sink;
import io.tailrace.pg.internal.event.Event;

/** Opens a connector's sinks. One is open at a time. */
public interface Destination extends AutoCloseable {
    /**
     * Opens a stream.
     *
     * @param stream the name in the {@code cdc.position} header
     * @param start the position up to which it is already delivered
     * @param wakeUp to run when a declined change is worth offering again
     */
    Sink<Event> open(String stream, Position start, Runnable wakeUp);

    @Override
    default void close() {}
}
