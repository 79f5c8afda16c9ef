package io.tailrace.core.kafka;

import io.tailrace.core.DeliveryGuarantee;
import io.tailrace.core.Event;
import io.tailrace.core.Position;
import io.tailrace.core.Sink;
import io.tailrace.core.StoredPosition;
import io.tailrace.core.format.Format;
import io.tailrace.core.internal.kafka.PoolSettings;
import io.tailrace.core.internal.kafka.producer.AtLeastOncePool;
import io.tailrace.core.internal.kafka.transactional.TransactionalPool;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Sends any number of streams to Kafka through a few producers, at least once or exactly once.
 *
 * <p>A <em>lane</em> is one producer and the streams that are pinned to it, which keeps each stream's order within a
 * partition. A record cannot be withdrawn from a producer, so a lane is also the unit of failure: when it fails, its
 * streams rewind. Each {@link DeliveryGuarantee} has its own lanes within its own {@code buffer.memory}, and a
 * guarantee that no stream has used holds no memory and runs no thread.
 *
 * <p>Unless {@code linger.ms} is set, an at-least-once record waits 2 ms for others to join it, or 25 to 100 ms under
 * heavy load. Exactly-once records are committed after 5 ms, or up to a second under heavy load.
 *
 * <p>The pool is thread-safe, and only {@link #close} waits.
 */
public final class ProducerPool implements AutoCloseable {
    private final AtLeastOncePool atLeastOnce;
    private final TransactionalPool transactional;

    /**
     * Creates a pool. It connects to nothing until a stream has something to send.
     *
     * @throws IllegalArgumentException if a size or time in the settings is not a number
     */
    public ProducerPool(PoolConfig config) {
        atLeastOnce = new AtLeastOncePool(settingsOf(config));
        transactional = new TransactionalPool(settingsOf(config), config.positionsTopic());
    }

    /**
     * Opens a stream that is delivered at least once.
     *
     * @param stream the stream's name in the {@code cdc.position} header; it must not contain a slash
     * @param start the position up to which the stream is already delivered
     * @param format turns the stream's events into records
     * @param wakeUp runs when a declined event is worth offering again, or a rewind is due; it must not block
     */
    public <E extends Event> Sink<E> open(String stream, Position start, Format<? super E> format, Runnable wakeUp) {
        return atLeastOnce.open(stream, start, format, wakeUp);
    }

    /** Opens a stream as {@link #open(String, Position, Format, Runnable)} does, with the given guarantee. */
    public <E extends Event> Sink<E> open(
            String stream, Position start, Format<? super E> format, Runnable wakeUp, DeliveryGuarantee<E> guarantee) {
        return guarantee instanceof DeliveryGuarantee.ExactlyOnce<E> exactlyOnce
                ? transactional.open(stream, start, format, wakeUp, exactlyOnce)
                : open(stream, start, format, wakeUp);
    }

    /**
     * Fences whichever producer has an exactly-once key, this pool's included, and reads the key's position. A source
     * that keeps more than a position in its {@link StoredPosition#note} calls this before it opens its stream.
     *
     * @return a future that, if it fails, does so within a minute or two, with the cause and the remedy as its message
     */
    public CompletableFuture<Optional<StoredPosition>> takeOver(String key) {
        return transactional.takeOver(key);
    }

    /**
     * Changes the settings while streams run. The old lanes get five seconds to drain, or two if they are
     * transactional, and a stream whose records have not arrived by then rewinds.
     */
    public synchronized void reconfigure(PoolConfig config) {
        atLeastOnce.reconfigure(settingsOf(config));
        transactional.reconfigure(settingsOf(config), config.positionsTopic());
    }

    /** Replaces the producers as {@link #reconfigure} does, so that they read their key and trust stores again. */
    public void reconnect() {
        atLeastOnce.reconnect();
        transactional.reconnect();
    }

    /**
     * Closes the transactional producers, which otherwise outlive their streams. An exactly-once stream that is still
     * open gets a new one when it next has something to send.
     */
    public void releaseTransactionalProducers() {
        transactional.reconnect();
    }

    /**
     * Closes every producer. Records in flight are abandoned, except that an open transaction gets two seconds to
     * commit. Drain the sinks first to avoid repeats.
     */
    @Override
    public void close() {
        atLeastOnce.close();
        transactional.close();
    }

    private static PoolSettings settingsOf(PoolConfig config) {
        return new PoolSettings(config.lanes(), config.producer(), config.settingPrefix());
    }
}
