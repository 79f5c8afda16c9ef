package io.tailrace.core.internal.kafka.transactional;

import io.tailrace.core.DeliveryGuarantee;
import io.tailrace.core.Event;
import io.tailrace.core.Position;
import io.tailrace.core.Sink;
import io.tailrace.core.StoredPosition;
import io.tailrace.core.format.Format;
import io.tailrace.core.internal.kafka.LanePolicy;
import io.tailrace.core.internal.kafka.LaneSettings;
import io.tailrace.core.internal.kafka.PoolLogger;
import io.tailrace.core.internal.kafka.PoolSettings;
import io.tailrace.core.internal.kafka.Scheduler;
import io.tailrace.core.internal.kafka.ThreadScheduler;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;

/**
 * Sends streams to Kafka exactly once, for consumers that read with {@code read_committed}.
 *
 * <p>Each lane commits its streams' records in one Kafka transaction together with their positions, which go to a
 * compacted topic. Before a stream sends, its lane fences the producer that had the stream before, in this process or
 * another, and reads the committed position. So {@link Sink#takeRewind} may give a position that is <em>ahead</em> of
 * the source, which must then go on from there.
 *
 * <p>When a lane is fenced, its other streams rewind and go on with a new producer. A record's size is checked before
 * compression. The pool is thread-safe, and only {@link #close} waits.
 */
public final class TransactionalPool implements AutoCloseable {

    private static final Logger log = LogManager.getLogger(PoolLogger.NAME);
    private static final Duration DRAIN_TIMEOUT = Duration.ofSeconds(2);

    /** Runs each lane's {@link Committer} on a thread of its own, since a transactional producer's calls block. */
    interface Threads {
        void start(Committer committer);

        /** Interrupts those that were started so far, if they have not ended in time. */
        void expire(Duration timeout);

        void awaitEnd();
    }

    private final BiFunction<Map<String, String>, String, TransactionalClient> connections;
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
    public TransactionalPool(PoolSettings config, String positionsTopic) {
        this(config, positionsTopic, new ThreadScheduler());
    }

    private TransactionalPool(PoolSettings config, String positionsTopic, Scheduler scheduler) {
        this(
                config,
                positionsTopic,
                (settings, topic) -> new KafkaTransactionalClient(settings, topic, scheduler),
                scheduler,
                new LaneThreads(scheduler));
    }

    TransactionalPool(
            PoolSettings config,
            String positionsTopic,
            BiFunction<Map<String, String>, String, TransactionalClient> connections,
            Scheduler scheduler,
            Threads threads) {
        this.settings = new LaneSettings(config, positionsTopic);
        this.connections = connections;
        this.scheduler = scheduler;
        this.threads = threads;
    }

    /** Opens a stream. The public {@code ProducerPool} describes the parameters. */
    public <E extends Event> Sink<E> open(
            String stream,
            Position start,
            Format<? super E> format,
            Runnable wakeUp,
            DeliveryGuarantee.ExactlyOnce<E> guarantee) {
        return new TransactionalSink<>(
                stream, format, guarantee, new TransactionalStream(this, scheduler, stream, start, guarantee, wakeUp));
    }

    /**
     * Fences whoever has a key, this pool's lanes included, and reads its position. A source that keeps more than a
     * position in its {@link StoredPosition#note} asks this before it opens its stream.
     *
     * @return a future that fails, within a minute or two, with the cause and the remedy as its message
     */
    public synchronized CompletableFuture<Optional<StoredPosition>> takeOver(String key) {
        reconnect();
        return laneFor(key).requestPosition(key);
    }

    /**
     * The most that a group of events may take, counting 200 bytes more for each record: a quarter of a lane's memory.
     */
    public synchronized long groupLimitBytes() {
        return settings.streamLimitBytes();
    }

    /** Changes the settings while streams run. Those that are not drained within two seconds rewind. */
    public synchronized void reconfigure(PoolSettings config, String positionsTopic) {
        if (!config.equals(settings.config()) || !positionsTopic.equals(settings.positionsTopic())) {
            settings = new LaneSettings(config, positionsTopic);
            reconnect();
        }
    }

    /** Replaces the lanes by ones that have batches for the topics of this one, unless it has been retired already. */
    synchronized void shrinkBatches(TransactionalLane starved) {
        if (!starved.isRetired()) {
            while (settings.batches() < starved.topicsToFit() && settings.canShrinkBatches()) {
                settings = settings.withSmallerBatches();
            }
            log.info(settings.shrinkageMessage());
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

    /** Chooses a key's lane. A key returns to the lane that it had before, so that this lane need not be fenced. */
    synchronized TransactionalLane laneFor(String key) {
        if (closed) {
            throw new IllegalStateException("the producer pool is closed");
        }
        lanes.removeIf(TransactionalLane::isRetired);
        TransactionalLane earlier = lanesByKey.get(key);
        if (earlier != null && !earlier.isRetired()) {
            return earlier;
        }
        TransactionalLane lane =
                LanePolicy.chooseLane(lanes, settings.lanes(), () -> startLane(settings), TransactionalLane::members);
        lanesByKey.put(key, lane);
        return lane;
    }

    private TransactionalLane startLane(LaneSettings fixed) {
        TransactionalLane lane = new TransactionalLane(fixed, scheduler);
        threads.start(new Committer(lane, scheduler, () -> {
            // Each producer has a new transactional id, so fencing an old id can never hit a later producer.
            String id = fixed.positionsTopic() + '-' + UUID.randomUUID();
            Map<String, String> producer = new HashMap<>(fixed.producer());
            producer.put("transactional.id", id);
            return new TransactionalSession(
                    connections.apply(producer, fixed.positionsTopic()), id, fixed.positionsTopic());
        }));
        return lane;
    }
}
