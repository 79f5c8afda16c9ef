package io.tailrace.pg.connect.internal.source;

import io.tailrace.core.internal.Failure;
import io.tailrace.pg.internal.host.RestartRequests;
import java.time.Duration;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Asks the {@link RestartListener} to have the task restarted, which is the only way to replace the worker's producer.
 * That producer keeps a record for ever if its partition is gone, and chooses partitions by what it last learnt of a
 * topic. This has its own thread, since the task's may be blocked in the producer.
 */
final class RestartRequester implements AutoCloseable {
    private static final Logger log = LogManager.getLogger(RestartRequester.class);
    private static final Duration PAUSE = Duration.ofMillis(500);
    private static final Duration STALL_TIMEOUT = Duration.ofSeconds(25);
    /** How long the producer has to recover, once the brokers have answered. */
    private static final Duration RECOVERY = Duration.ofSeconds(5);
    /** A stall that begins this soon after a restart is taken for the same one, and gets twice the time. */
    private static final Duration RELAPSE = Duration.ofMinutes(2);

    private static final int MAX_DOUBLINGS = 6;
    /** Twice the time for which a cluster leaves a lost worker's connector unassigned by default. */
    private static final Duration RESTART_TIMEOUT = Duration.ofMinutes(10);

    private final String name;
    private final RestartRequests requests;
    private final RecordQueue queue;
    private final TopicChanges topics;
    private final WorkerOffsetStore store;
    private final BooleanSupplier sharesProducer;
    private final int earlierStalls;
    private final long startNanos = System.nanoTime();
    private final Thread thread;
    private volatile @Nullable String failure;

    /** {@code sharesProducer} says whether a read of the store would wait for the record that hangs. */
    RestartRequester(
            String name,
            WorkerSettings settings,
            RecordQueue queue,
            TopicChanges topics,
            WorkerOffsetStore store,
            BooleanSupplier sharesProducer) {
        this.name = name;
        this.requests = settings.restartRequests();
        this.queue = queue;
        this.topics = topics;
        this.store = store;
        this.sharesProducer = sharesProducer;
        String last = settings.written().getOrDefault(RestartListener.SETTING, "");
        this.earlierStalls = last.matches("\\d .*") ? last.charAt(0) - '0' : 0;
        thread = new Thread(this::watch, "tailrace-stalls-" + name);
        thread.setDaemon(true);
        thread.start();
    }

    /** Throws if the task has stopped sending, and the restart for which it waits has not come. */
    void check() {
        if (failure != null) {
            throw new ConnectException(failure);
        }
    }

    private void watch() {
        try {
            while (topics.change().isEmpty()) {
                restartIfStalled();
                Thread.sleep(PAUSE.toMillis());
            }
            String cause = topics.change().orElseThrow();
            long endNanos = System.nanoTime() + RESTART_TIMEOUT.toNanos();
            ask(cause, 0, () -> endNanos - System.nanoTime() > 0);
            failure =
                    cause + ", and the connector has not had the task restarted; restart the task, which then goes on";
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
        } finally {
            requests.disconnect();
        }
    }

    private void restartIfStalled() throws InterruptedException {
        Duration longer = STALL_TIMEOUT.multipliedBy(1L << earlierStalls);
        boolean relapse = System.nanoTime() - startNanos < RELAPSE.plus(longer).toNanos();
        Duration timeout = relapse ? longer : STALL_TIMEOUT;
        // A producer that has delivered nothing has nothing out of date, so a new one would do no better.
        if (!topics.hasArrivals() || queue.stalledTopic(timeout).isEmpty()) {
            return;
        }
        // While the brokers are away, a restart would only repeat records.
        if (!sharesProducer.getAsBoolean() && !store.answers()) {
            return;
        }
        Thread.sleep(RECOVERY.toMillis());
        Optional<String> topic = queue.stalledTopic(timeout);
        if (topic.isPresent()) {
            ask(
                    "a record for topic [" + topic.get() + "] does not arrive",
                    Math.min(MAX_DOUBLINGS, relapse ? earlierStalls + 1 : 1),
                    () -> topics.change().isEmpty()
                            && queue.stalledTopic(timeout).isPresent());
        }
    }

    /** A request is the number of stalls in a row, which the next task reads, and a time that makes it new. */
    private void ask(String cause, int stalls, BooleanSupplier stillDue) throws InterruptedException {
        log.warn("[{}] {}, so the task asks to be restarted, and will go on from the stored offset", name, cause);
        String request = stalls + " " + System.currentTimeMillis();
        store.suspendReads();
        while (stillDue.getAsBoolean()) {
            try {
                requests.post(request);
            } catch (Failure e) {
                // The engine reports a server that is away.
                log.debug("[{}] {}", name, e.getMessage());
            }
            Thread.sleep(RECOVERY.toMillis());
        }
        requests.disconnect();
        store.resumeReads();
    }

    @Override
    public void close() {
        thread.interrupt();
        requests.close();
    }
}
