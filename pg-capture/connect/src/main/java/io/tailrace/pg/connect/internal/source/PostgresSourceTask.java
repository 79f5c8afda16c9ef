package io.tailrace.pg.connect.internal.source;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.internal.Failure;
import io.tailrace.pg.connect.internal.pipeline.EnvelopeCheck;
import io.tailrace.pg.internal.config.ConnectorConfig;
import io.tailrace.pg.internal.release.Release;
import io.tailrace.pg.internal.run.Connector;
import io.tailrace.pg.internal.sink.TopicLayouts;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;
import org.jspecify.annotations.Nullable;

/**
 * The connector's one task. The engine has threads of its own, so it keeps sending status updates while the task is
 * paused.
 */
public final class PostgresSourceTask extends SourceTask {
    private static final Logger log = LogManager.getLogger(PostgresSourceTask.class);

    /** The worker stops or pauses a task only between polls. */
    private static final Duration POLL_TIMEOUT = Duration.ofMillis(100);

    /** The worker allows five seconds by default. */
    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(3);

    private volatile @Nullable Running running;
    private volatile @Nullable Thread poller;
    private volatile boolean committedBetweenPolls;

    private record Running(
            Connector engine,
            WorkerOffsetStore store,
            WorkerDestination destination,
            RecordQueue queue,
            @Nullable TopicLayouts layouts,
            TopicChanges topics,
            RestartRequester restarts,
            Runnable guard) {}

    @Override
    public String version() {
        return Release.VERSION;
    }

    @Override
    public void start(Map<String, String> written) {
        try {
            WorkerSettings settings = new WorkerSettings(written, context::configs);
            ConnectorConfig config = settings.engine();
            EnvelopeCheck.warnings(settings.written()).forEach(warning -> log.warn("[{}] {}", config.name(), warning));
            Runnable guard = DroppedRecordGuard.guard(DroppedRecordGuard.workerVersion(), settings);
            OffsetHeartbeats heartbeats =
                    new OffsetHeartbeats(config.format(), config.delivery().slot(), settings);
            TopicLayouts layouts = settings.producer().map(TopicLayouts::new).orElse(null);
            TopicChanges topics = new TopicChanges(layouts == null ? null : layouts::partitionCounts, System::nanoTime);
            RecordQueue queue = new RecordQueue(settings.commitsAtIntervals(), topics::isQuiet);
            WorkerOffsetStore store = new WorkerOffsetStore(
                    config.name(),
                    config.format().records().topicPrefix(),
                    context.offsetStorageReader(),
                    new TaskFiles(
                            config.name(), config.delivery().slot(), Path.of(System.getProperty("java.io.tmpdir"))));
            if (settings.requiresExactlyOnce()) {
                store.noteExactlyOnce();
                queue.readFarAhead();
            }
            WorkerTruncates truncates = new WorkerTruncates(config.format(), settings, layouts, store::isUnused);
            WorkerDestination destination =
                    new WorkerDestination(config.format(), store, queue, heartbeats, truncates, guard);
            Connector engine = new Connector(config, store, destination);
            RestartRequester restarts = new RestartRequester(
                    config.name(),
                    settings,
                    queue,
                    topics,
                    store,
                    () -> store.isExactlyOnce() || settings.hasOwnOffsetsTopic());
            running = new Running(engine, store, destination, queue, layouts, topics, restarts, guard);
            engine.start();
            engine.registerMBeans();
        } catch (Failure e) {
            throw new ConnectException(e.getMessage(), e);
        }
    }

    @Override
    public @Nullable List<SourceRecord> poll() throws InterruptedException {
        Running task = requireNonNull(running);
        poller = Thread.currentThread();
        task.guard.run();
        if (task.topics.change().isPresent()) {
            task.restarts.check();
            Thread.sleep(POLL_TIMEOUT.toMillis());
            return null;
        }
        if (committedBetweenPolls) {
            committedBetweenPolls = false;
            task.store.noteExactlyOnce();
            task.queue.readFarAhead();
            releaseDropped(task);
        }
        Optional<Failure> failure = task.engine.outcome().getNow(Optional.empty());
        if (failure.isPresent() && !task.queue.hasQueued()) {
            // The status is kept in a topic, and a cause could quote a row.
            throw new ConnectException(failure.get().getMessage());
        }
        task.destination.queueHeartbeatIfDue();
        List<SourceRecord> batch = task.queue.poll(POLL_TIMEOUT);
        task.topics.checkBeforeSending(batch);
        // After a change to a topic, the batch is left for the next task to read again.
        if (batch.isEmpty() || task.topics.change().isPresent()) {
            return null;
        }
        task.store.notes().keepStart();
        return batch;
    }

    /**
     * Only an exactly-once worker commits on the polling thread and then polls again. It has acknowledged every record
     * that it sent, so those still in flight were dropped by a transform. It would report them only with its next
     * transaction, which never comes if they fill the queue.
     */
    private static void releaseDropped(Running task) {
        task.queue.inFlight().forEach(record -> task.destination.acknowledge(record, null));
    }

    /**
     * No metadata means that a transform dropped the record, since {@code errors.tolerance=all} is refused and {@link
     * DroppedRecordGuard} sees the rest.
     */
    @Override
    public void commitRecord(SourceRecord record, @Nullable RecordMetadata metadata) {
        Running task = requireNonNull(running);
        if (metadata != null) {
            // This comes first, since the acknowledgement lets the records behind a probe go.
            task.topics.noteArrival(record, metadata);
        }
        task.destination.acknowledge((QueuedRecord) record, metadata);
    }

    /** The worker has stored offsets, so the engine reads them back. */
    @Override
    public void commit() {
        Running task = running;
        if (task != null) {
            if (Thread.currentThread().equals(poller)) {
                committedBetweenPolls = true;
            }
            task.store.flushed();
        }
    }

    /** Waits until the slot is free for the next task. */
    @Override
    public void stop() {
        Running task = running;
        if (task != null) {
            // The worker makes its last flush on the polling thread, and then stops the task before it can read that
            // back.
            if (committedBetweenPolls && task.topics.hasArrivals() && task.queue.hasFirstArrived()) {
                task.store.notes().deleteStart();
            }
            task.restarts.close();
            task.engine.stop();
            task.queue.close();
            task.engine
                    .outcome()
                    .copy()
                    .completeOnTimeout(Optional.empty(), STOP_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
                    .join();
            if (task.layouts != null) {
                // A poll connects it again if the engine has ended before the task.
                task.layouts.close();
            }
        }
    }
}
