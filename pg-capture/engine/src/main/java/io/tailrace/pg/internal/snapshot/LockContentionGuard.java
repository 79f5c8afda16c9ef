package io.tailrace.pg.internal.snapshot;

import io.tailrace.core.internal.Failure;
import io.tailrace.pg.internal.connection.Connections;
import io.tailrace.pg.internal.connection.Sql;
import io.tailrace.pg.internal.sink.BlockingSink;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Ends a read that is waiting for its destination while another session waits for its locks. Every later reader and
 * writer of the table queues behind that session, and so would wait for Kafka too.
 */
final class LockContentionGuard {
    private static final String WAITING =
            "SELECT pid FROM pg_locks WHERE NOT granted AND ?::int[] && pg_blocking_pids(pid)";

    private final Connections connections;
    private final BlockingSink sink;
    private final Sql reader;
    private final Supplier<Set<Integer>> pids;
    private @Nullable Sql observer;

    /** {@code pids} are the server's processes that hold the locks. The read must end any that is not {@code reader}'s. */
    LockContentionGuard(Connections connections, BlockingSink sink, Sql reader, Supplier<Set<Integer>> pids) {
        this.connections = connections;
        this.sink = sink;
        this.reader = reader;
        this.pids = pids;
    }

    void during(Runnable read) {
        during(read, () -> {});
    }

    /** The same, and runs {@code onStall} after each look that found no session waiting. */
    void during(Runnable read, Runnable onStall) {
        Runnable earlier = sink.whenStalled(() -> {
            check();
            onStall.run();
        });
        try {
            read.run();
        } finally {
            sink.whenStalled(earlier);
            if (observer != null) {
                observer.close();
            }
        }
    }

    private void check() {
        if (observer == null) {
            observer = connections.open();
        }
        List<String> waiting =
                observer.strings("look for sessions that wait for the snapshot", WAITING, Sql.array(pids.get()));
        if (!waiting.isEmpty()) {
            // Release the locks now, because ending the session first waits for the destination.
            reader.close();
            throw new Failure(
                    Failure.Kind.KAFKA_UNAVAILABLE,
                    "the snapshot was waiting for its destination while PIDs " + waiting
                            + " waited for its locks, so it has given way, and will go on later"
                            + sink.obstacle()
                                    .map(obstacle -> ": " + obstacle.message())
                                    .orElse(""),
                    null);
        }
    }
}
