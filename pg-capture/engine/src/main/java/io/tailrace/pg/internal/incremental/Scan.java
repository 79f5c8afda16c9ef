package io.tailrace.pg.internal.incremental;

import io.tailrace.pg.internal.config.ConnectorConfig;
import io.tailrace.pg.internal.connection.Sql;
import io.tailrace.pg.internal.failure.Failure;
import io.tailrace.pg.internal.protocol.Message;
import io.tailrace.pg.internal.sink.Control;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;
import org.jspecify.annotations.Nullable;

/** Reads a job's chunks, one at a time, and tries again after a failure that may pass. */
final class Scan implements AutoCloseable {
    private static final Logger log = LogManager.getLogger(Scan.class);
    private static final Duration RETRY_DELAY = Duration.ofSeconds(1);
    private static final Duration PAUSE = Duration.ofMillis(200);

    private final ConnectorConfig config;
    private final Job job;
    private final Control control;
    private final Runnable nudge;
    private @Nullable ChunkReader reader;
    private @Nullable Window window;
    private long retryAtNanos = System.nanoTime();
    private String lastWarning = "";

    /** {@code nudge} has the server say where the stream is, which also ends the wait for a message. */
    Scan(ConnectorConfig config, Job job, Control control, Runnable nudge) {
        this.config = config;
        this.job = job;
        this.control = control;
        this.nudge = nudge;
    }

    Job job() {
        return job;
    }

    /** Starts on the next chunk, unless one is in hand. It must see the transactions in {@code streamed}. */
    void readAhead(Set<Long> streamed) {
        if (window == null && !job.isSent() && System.nanoTime() - retryAtNanos >= 0) {
            if (reader == null) {
                reader = new ChunkReader(config);
            }
            CompletableFuture<Chunk> reading =
                    reader.read(job.next(config.snapshot().chunkRows()), Set.copyOf(streamed));
            CompletableFuture<Chunk> unused = reading.whenComplete((chunk, failure) -> {
                control.wake();
                nudge.run();
            });
            window = new Window(job, reading);
        }
    }

    void follow(Message.Relation relation, Message.Write write) {
        if (window != null) {
            window.follow(relation, write);
            while (window.isFull()) {
                control.check();
                control.await(PAUSE);
            }
        }
    }

    /**
     * The chunk in hand, once it has been read.
     *
     * @throws Failure if this table cannot be read
     */
    @Nullable
    Chunk chunk() {
        if (window == null) {
            return null;
        }
        try {
            Chunk chunk = window.chunk();
            if (!window.isStale()) {
                return chunk;
            }
            retry("its columns or its key changed, or its rows grew, while a chunk was read");
        } catch (Failure e) {
            if (e.kind() == Failure.Kind.FATAL) {
                throw e;
            }
            retry(e.getMessage());
        }
        return null;
    }

    private void retry(String why) {
        close();
        retryAtNanos = System.nanoTime() + RETRY_DELAY.toNanos();
        if (!why.equals(lastWarning)) {
            lastWarning = why;
            log.warn(
                    "[{}] the incremental snapshot of [{}] waits, and the stream goes on: {}",
                    config.name(),
                    job.target().table(),
                    why);
        }
    }

    /** Lets go of the chunk in hand, which is being sent. */
    Job.Milestone pass(Chunk chunk) {
        window = null;
        lastWarning = "";
        return job.pass(chunk);
    }

    /** Drops the chunk in hand, and ends its query through another connection. */
    void cancel(Sql other) {
        if (reader != null && window != null && window.isReading()) {
            reader.cancel(other);
        }
        close();
    }

    /** Drops the chunk in hand and the connection. A later read starts afresh. */
    @Override
    public void close() {
        if (reader != null && window != null && window.isReading()) {
            reader.abort();
        } else if (reader != null) {
            reader.close();
        }
        reader = null;
        window = null;
    }
}
