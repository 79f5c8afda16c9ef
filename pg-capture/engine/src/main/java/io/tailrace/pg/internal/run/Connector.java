package io.tailrace.pg.internal.run;

import io.tailrace.core.internal.Failure;
import io.tailrace.pg.internal.config.ConnectorConfig;
import io.tailrace.pg.internal.metrics.ConnectorMetrics;
import io.tailrace.pg.internal.metrics.JmxRegistration;
import io.tailrace.pg.internal.metrics.Status;
import io.tailrace.pg.internal.metrics.TableStatus;
import io.tailrace.pg.internal.offset.OffsetStore;
import io.tailrace.pg.internal.sink.BlockingSink;
import io.tailrace.pg.internal.sink.Destination;
import io.tailrace.pg.internal.sink.ThreadControl;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;

/**
 * Runs one connector on its own thread, the <i>capturing thread</i>. It runs a {@link Session}, and starts another
 * after each retriable failure.
 */
public final class Connector {
    private static final Logger log = LogManager.getLogger(Connector.class);

    private final ConnectorConfig config;
    private final OffsetStore store;
    private final Destination destination;
    private final ConnectorContext context;
    private final HeartbeatQuery heartbeatQuery;
    private final ConnectorMetrics metrics;
    private final JmxRegistration jmx;
    private final ThreadControl control;
    private final CompletableFuture<Boolean> streaming = new CompletableFuture<>();
    private final CompletableFuture<Optional<Failure>> outcome = new CompletableFuture<>();
    private final Thread thread;

    private String lastWarning = "";

    /** Takes over the store and the destination, and closes them when it ends. */
    public Connector(ConnectorConfig config, OffsetStore store, Destination destination) {
        this(config, store, destination, false);
    }

    /** With {@code standsBy}, it waits for as long as another instance has its slot. It must stream, and its destination must fence that one. */
    public Connector(ConnectorConfig config, OffsetStore store, Destination destination, boolean standsBy) {
        this.config = config;
        this.store = store;
        this.destination = destination;
        this.heartbeatQuery = new HeartbeatQuery(
                config.capture().name(),
                config.capture().database(),
                config.capture().events());
        this.metrics = new ConnectorMetrics(heartbeatQuery::failures);
        this.context = new ConnectorContext(config, store, destination, metrics, standsBy);
        this.control = context.control;
        this.jmx = new JmxRegistration(config.name(), config.format().records().topicPrefix(), metrics);
        this.thread = new Thread(this::run, "tailrace-" + config.name());
    }

    public void start() {
        config.warnings().forEach(warning -> log.warn("[{}] {}", config.name(), warning));
        thread.start();
        jmx.registerSoon();
    }

    /** Registers its MBeans now, which otherwise comes a moment after the start. They go when it ends. */
    public void registerMBeans() {
        jmx.register();
    }

    /** Asks the connector to store its acknowledged position and end. This method does not wait. */
    public void stop() {
        control.stop();
        context.connections.abortAll();
        context.leaseConnections.abortAll();
    }

    /** Completes with true when it first streams, or with false if it ends before that. */
    public CompletableFuture<Boolean> streaming() {
        return streaming;
    }

    /** Completes when it has ended and released everything, with the failure that ended it, if one did. */
    public CompletableFuture<Optional<Failure>> outcome() {
        return outcome;
    }

    public ConnectorConfig config() {
        return config;
    }

    /** Its counters, lag and health, which can still be read after it has ended. */
    public Status status() {
        return metrics.status();
    }

    /** How each of its tables is. */
    public List<TableStatus> tables() {
        return metrics.tables();
    }

    public ConnectorMetrics metrics() {
        return metrics;
    }

    /** Whether the caller is this connector's thread, which must not wait for its own end. */
    public boolean isCallingThread() {
        return thread.equals(Thread.currentThread());
    }

    private void run() {
        Failure failure = null;
        try (jmx;
                store;
                destination;
                heartbeatQuery) {
            try (context) {
                runSessions();
            }
            if (context.config.source().dropsSlot() && context.config.source().streams() && !context.isFirstStart()) {
                SlotRemoval.dropOwn(context.config);
            }
            metrics.ended(control.isStopping());
            log.info(
                    "[{}] {}",
                    config.name(),
                    control.isStopping()
                            ? "stopped"
                            : "the snapshot is complete, and [snapshot.mode] asks for no stream");
        } catch (Failure e) {
            failure = e;
            metrics.failed(e.getMessage());
            log.error("[{}] stopped: {}", config.name(), e.getMessage());
            log.debug("[{}] the cause", config.name(), e);
        } catch (OutOfMemoryError e) {
            failure = Failure.fatal(
                    "the heap is too small; raise -Xmx to several times the largest row, and by 25 kB for each table",
                    e);
            metrics.failed(failure.getMessage());
            log.error("[{}] stopped: {}", config.name(), failure.getMessage());
        } catch (RuntimeException | Error e) {
            failure = Failure.fatal("an unexpected error, after which nothing was skipped: " + e, e);
            // The exception's message might quote a row, so the status leaves it out.
            metrics.failed(
                    "an unexpected [" + e.getClass().getName() + "], after which nothing was skipped; see the log");
            log.error("[{}] stopped: {}", config.name(), failure.getMessage(), e);
        } finally {
            outcome.complete(Optional.ofNullable(failure));
            streaming.complete(false);
        }
    }

    private void runSessions() {
        while (!control.isStopping()) {
            long startNanos = System.nanoTime();
            try {
                destination.checkProtocol();
                if (!context.config.source().streams() && store.load().isPastSnapshot()) {
                    return;
                }
                if (new Session(context, this::onStreaming).run() == Session.Outcome.REWOUND) {
                    pauseAfter(Failure.retriable(BlockingSink.RECORDS_LOST), startNanos);
                }
            } catch (ThreadControl.Stopped stopped) {
                rethrowSuppressed(stopped);
            } catch (Failure failure) {
                rethrowSuppressed(failure);
                pauseAfter(failure, startNanos);
            }
        }
    }

    private void onStreaming() {
        lastWarning = "";
        context.retries.streaming();
        heartbeatQuery.start();
        streaming.complete(true);
    }

    /** The last checkpoint of a session runs while it unwinds, and its failure must not go unseen. */
    private static void rethrowSuppressed(RuntimeException ending) {
        for (Throwable suppressed : ending.getSuppressed()) {
            if (suppressed instanceof Failure failure) {
                throw failure;
            }
        }
    }

    /** Waits before the next session, or throws if there is to be none. */
    private void pauseAfter(Failure failure, long startNanos) {
        // A stop aborts the connections, and the error that this causes is not a failure.
        if (failure.kind() != Failure.Kind.FATAL && control.isStopping()) {
            return;
        }
        Duration delay = context.retries.after(failure, Duration.ofNanos(System.nanoTime() - startNanos));
        metrics.reconnecting(failure.getMessage());
        if (!failure.getMessage().equals(lastWarning)) {
            lastWarning = failure.getMessage();
            log.warn("[{}] {} (trying again)", config.name(), lastWarning);
        }
        long endNanos = System.nanoTime() + delay.toNanos();
        while (!control.isStopping() && endNanos - System.nanoTime() > 0) {
            control.await(Duration.ofNanos(endNanos - System.nanoTime()));
        }
    }
}
