package io.tailrace.core.kafka;

import io.tailrace.core.ChangeEvent;
import io.tailrace.core.Position;
import io.tailrace.core.Sink;
import io.tailrace.core.format.Format;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;

/**
 * Sends any number of streams to Kafka exactly once, for consumers that read with {@code read_committed}.
 *
 * <p>Like a {@link ProducerPool}, it has a few lanes and one memory budget. A lane commits its streams' records in one
 * Kafka transaction with their positions, which go to a compacted topic. Before a stream sends, its lane fences whichever
 * had the stream before, in this process or another, and reads its position. So {@link Sink#takeRewind} may give a
 * position that is <em>ahead</em> of the source, which must then go on from there.
 *
 * <p>A fenced lane's other streams rewind and go on by themselves. A record's size is judged before compression. The
 * pool is thread-safe, and only {@link #close} waits.
 */
public final class TransactionalPool implements AutoCloseable {
    /** The usual name for the topic of positions. */
    public static final String DEFAULT_TOPIC = "tailrace-positions";

    private static final Duration DRAIN_TIMEOUT = Duration.ofSeconds(2);

    /** Where lanes do their blocking work. */
    interface Threads {
        void start(Committer committer);

        /** Interrupts those that were started so far, if they have not ended in time. */
        void expire(Duration timeout);

        void awaitEnd();
    }

    private final BiFunction<Map<String, String>, String, Brokers> connections;
    private final Scheduler scheduler;
    private final Threads threads;

    // Guarded by this.
    private final List<TransactionalLane> lanes = new ArrayList<>();
    private final Map<String, TransactionalLane> lanesByKey = new HashMap<>();
    private LaneSettings settings;
    private boolean closed;

    /**
     * Creates a pool. It connects to nothing until a stream has something to commit.
     *
     * @param positionsTopic the topic of positions, which is created if missing. Transactional ids start with its name.
     * @throws IllegalArgumentException if a size or time in the settings is not a number
     */
    public TransactionalPool(PoolConfig config, String positionsTopic) {
        this(config, positionsTopic, new ThreadScheduler());
    }

    private TransactionalPool(PoolConfig config, String positionsTopic, Scheduler scheduler) {
        this(config, positionsTopic, KafkaBrokers::new, scheduler, new LaneThreads(scheduler));
    }

    TransactionalPool(
            PoolConfig config,
            String positionsTopic,
            BiFunction<Map<String, String>, String, Brokers> connections,
            Scheduler scheduler,
            Threads threads) {
        this.settings = new LaneSettings(config, positionsTopic);
        this.connections = connections;
        this.scheduler = scheduler;
        this.threads = threads;
    }

    /** Opens a stream, as {@link ProducerPool#open} does. */
    public <E extends ChangeEvent> Sink<E> open(
            String stream, Position start, Format<? super E> format, Runnable wakeUp, StreamTerms<E> terms) {
        return new TransactionalSink<>(
                stream, format, terms, new Outbox(this, scheduler, stream, start, terms, wakeUp));
    }

    /**
     * Fences whoever has a key, this pool's lanes included, and reads its position. A source that keeps more than a
     * position in its {@link StoredPosition#note} asks this before it opens its stream.
     *
     * @return a future that fails, within a minute or two, with the cause and the remedy as its message
     */
    public synchronized CompletableFuture<Optional<StoredPosition>> takeOver(String key) {
        reconnect();
        return laneFor(key).inquire(key);
    }

    /** The most that a group of events may take, counting 200 bytes more for each record: a quarter of a lane's memory. */
    public synchronized long groupLimitBytes() {
        return settings.streamLimitBytes();
    }

    /** Changes the settings while streams run. Those that are not drained within two seconds rewind. */
    public synchronized void reconfigure(PoolConfig config, String positionsTopic) {
        if (!config.equals(settings.config()) || !positionsTopic.equals(settings.positionsTopic())) {
            settings = new LaneSettings(config, positionsTopic);
            reconnect();
        }
    }

    /** Ends the producers. Others start when a stream needs one, and read their key and trust stores again. */
    public synchronized void reconnect() {
        lanes.forEach(TransactionalLane::retire);
        lanes.clear();
        lanesByKey.clear();
        threads.expire(DRAIN_TIMEOUT);
    }

    /** Closes every producer, after up to two seconds for its open transaction. */
    @Override
    public void close() {
        synchronized (this) {
            closed = true;
            reconnect();
        }
        threads.awaitEnd();
        scheduler.shutDown();
    }

    /** A key goes back to the lane that it had, which then need not be fenced. */
    synchronized TransactionalLane laneFor(String key) {
        if (closed) {
            throw new IllegalStateException("the producer pool is closed");
        }
        lanes.removeIf(TransactionalLane::isRetired);
        TransactionalLane earlier = lanesByKey.get(key);
        if (earlier != null && !earlier.isRetired()) {
            return earlier;
        }
        if (lanes.size() < settings.lanes()) {
            lanes.add(startLane(settings));
        }
        TransactionalLane lane = lanes.stream()
                .min(Comparator.comparingInt(TransactionalLane::members))
                .orElseThrow();
        lanesByKey.put(key, lane);
        return lane;
    }

    private TransactionalLane startLane(LaneSettings fixed) {
        TransactionalLane lane = new TransactionalLane(fixed, scheduler);
        threads.start(new Committer(lane, scheduler, () -> {
            // An id that is never used again can be fenced at any time, without hitting a later producer.
            String id = fixed.positionsTopic() + '-' + UUID.randomUUID();
            Map<String, String> producer = new HashMap<>(fixed.producer());
            producer.put("transactional.id", id);
            return new Tenure(connections.apply(producer, fixed.positionsTopic()), id, fixed.positionsTopic());
        }));
        return lane;
    }
}
