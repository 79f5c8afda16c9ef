package io.tailrace.pg.internal.catalog;

import io.tailrace.core.internal.Failure;
import io.tailrace.pg.internal.config.CaptureConfig;
import io.tailrace.pg.internal.connection.Connections;
import io.tailrace.pg.internal.connection.Sql;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;

/**
 * Moves a table to the publication for inserts as soon as it loses its replica identity, because PostgreSQL refuses its
 * updates and deletes until then, and back when it has one again. It has a thread and a connection of its own, since the capturing thread may be waiting
 * for Kafka, or be in a snapshot or a long transaction.
 */
public final class ReplicaIdentityGuard implements AutoCloseable {
    private static final Logger log = LogManager.getLogger(ReplicaIdentityGuard.class);
    private static final Duration MIN_PAUSE = Duration.ofMillis(250);
    private static final Duration MAX_PAUSE = Duration.ofSeconds(5);

    /** A look at a large catalog takes longer, and the pause grows with it, to spare the server. */
    private static final int PAUSE_PER_LOOK = 50;

    private final CaptureConfig config;
    private final Connections connections;
    private final CountDownLatch closing = new CountDownLatch(1);
    private boolean started;

    // Only its thread uses these.
    private String transactions = "";
    private String digest = "";
    private String lastWarning = "";

    public ReplicaIdentityGuard(CaptureConfig config) {
        this.config = config;
        this.connections = new Connections(config.database());
    }

    /** Starts it, unless it runs already or the connector has no publications to move tables between. */
    public void start(Sql sql) {
        if (!started && config.source().streams() && new PublicationSetup(sql, config).canMoveTables()) {
            started = true;
            Thread thread = new Thread(this::run, "tailrace-identities-" + config.name());
            thread.setDaemon(true);
            thread.start();
        }
    }

    private void run() {
        Duration pause = MIN_PAUSE;
        while (goesOnAfter(pause)) {
            try (Sql sql = connections.open()) {
                do {
                    pause = look(sql).multipliedBy(PAUSE_PER_LOOK);
                } while (goesOnAfter(pause));
            } catch (Failure e) {
                warn(e);
                pause = MAX_PAUSE;
            }
        }
    }

    /** Returns how long it took to find out whether the catalog has changed. */
    private Duration look(Sql sql) {
        long startNanos = System.nanoTime();
        String now = sql.strings("look for changes to the tables", "SELECT txid_current_snapshot()::text")
                .get(0);
        String catalog = now.equals(transactions) ? digest : CatalogWatcher.digest(sql);
        Duration taken = Duration.ofNanos(System.nanoTime() - startNanos);
        if (catalog.equals(digest) || new PublicationSetup(sql, config).moveTables()) {
            transactions = now;
            digest = catalog;
        }
        return taken;
    }

    private boolean goesOnAfter(Duration pause) {
        try {
            long nanos = Math.max(MIN_PAUSE.toNanos(), Math.min(MAX_PAUSE.toNanos(), pause.toNanos()));
            return !closing.await(nanos, TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    /** The session reports a lost server itself. */
    private void warn(Failure failure) {
        if (closing.getCount() > 0
                && !Sql.endsSession(failure)
                && !failure.getMessage().equals(lastWarning)) {
            lastWarning = failure.getMessage();
            log.warn(
                    "[{}] a table that loses its replica identity is moved only at the next poll: {}",
                    config.name(),
                    lastWarning);
        }
    }

    @Override
    public void close() {
        closing.countDown();
        connections.abortAll();
    }
}
