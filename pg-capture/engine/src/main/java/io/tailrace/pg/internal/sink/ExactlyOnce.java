package io.tailrace.pg.internal.sink;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.Position;
import io.tailrace.core.Sink;
import io.tailrace.core.format.Format;
import io.tailrace.core.kafka.PoolConfig;
import io.tailrace.core.kafka.StoredPosition;
import io.tailrace.core.kafka.TransactionalPool;
import io.tailrace.pg.internal.config.ConnectorConfig;
import io.tailrace.pg.internal.event.Event;
import io.tailrace.pg.internal.failure.Failure;
import io.tailrace.pg.internal.state.OffsetStore;
import io.tailrace.pg.internal.state.TransactionalStore;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** Kafka under {@code exactly.once}. */
final class ExactlyOnce implements KafkaDestination.Lanes {
    private final ConnectorConfig config;
    private final TransactionalPool pool;
    private @Nullable TransactionalStore store;

    ExactlyOnce(ConnectorConfig config, PoolConfig producers) {
        this.config = config;
        this.pool = new TransactionalPool(producers, config.positionsTopic());
    }

    @Override
    public OffsetStore keepOffsets(OffsetStore local, Control control) {
        store = new TransactionalStore(config, local, key -> await(pool.takeOver(key), control));
        return store;
    }

    private static Optional<StoredPosition> await(CompletableFuture<Optional<StoredPosition>> answer, Control control) {
        while (!answer.isDone()) {
            control.check();
            control.await(Duration.ofMillis(20));
        }
        try {
            return answer.join();
        } catch (CompletionException e) {
            throw Failure.passing("cannot read the committed position: "
                    + requireNonNull(e.getCause()).getMessage());
        }
    }

    @Override
    public Sink<Event> open(String stream, Position start, Format<Event> format, Runnable wakeUp) {
        return pool.open(stream, start, format, wakeUp, requireNonNull(store).termsFor(stream));
    }

    @Override
    public void close() {
        pool.close();
    }
}
