package io.tailrace.pg.internal.incremental;

import io.tailrace.core.internal.Failure;
import io.tailrace.pg.internal.catalog.KnownTables;
import io.tailrace.pg.internal.config.CaptureConfig;
import io.tailrace.pg.internal.connection.Sql;
import io.tailrace.pg.internal.protocol.Message;
import io.tailrace.pg.internal.sink.ThreadControl;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;
import org.jspecify.annotations.Nullable;

/** Reads the chunks of one {@link TableSnapshot}, one at a time, and tries again after a retriable failure. */
final class ChunkScanner implements AutoCloseable {
    private static final Logger log = LogManager.getLogger(ChunkScanner.class);
    private static final Duration RETRY_DELAY = Duration.ofSeconds(1);
    private static final long SECOND_NANOS = Duration.ofSeconds(1).toNanos();
    private static final Duration PAUSE = Duration.ofMillis(200);

    private final CaptureConfig config;
    private final KnownTables knownTables;
    private final TableSnapshot tableSnapshot;
    private final ThreadControl control;
    private final Runnable requestKeepalive;
    private @Nullable ChunkReader reader;
    private @Nullable ChunkWindow window;
    private long readAtNanos = System.nanoTime();
    private String lastWarning = "";

    /**
     * {@code requestKeepalive} asks the server where the stream is, which also ends the capturing thread's wait for a
     * message.
     */
    ChunkScanner(
            CaptureConfig config,
            KnownTables knownTables,
            TableSnapshot tableSnapshot,
            ThreadControl control,
            Runnable requestKeepalive) {
        this.knownTables = knownTables;
        this.config = config;
        this.tableSnapshot = tableSnapshot;
        this.control = control;
        this.requestKeepalive = requestKeepalive;
    }

    TableSnapshot tableSnapshot() {
        return tableSnapshot;
    }

    /**
     * Starts on the next chunk, unless one is being read or waits to be sent. The chunk must see the transactions in
     * {@code streamedXids}.
     */
    void readAhead(Set<Long> streamedXids) {
        if (window == null && !tableSnapshot.isSent() && System.nanoTime() - readAtNanos >= 0) {
            if (reader == null) {
                reader = new ChunkReader(config, knownTables);
            }
            CompletableFuture<Chunk> reading =
                    reader.read(tableSnapshot.next(config.snapshot().chunkRows()), Set.copyOf(streamedXids));
            CompletableFuture<Chunk> unused = reading.whenComplete((chunk, failure) -> {
                control.wake();
                requestKeepalive.run();
            });
            window = new ChunkWindow(tableSnapshot, reading);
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
     * Returns the current chunk, or null until it has been read.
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

    /** Discards a chunk that may have rows of a partition whose arrival is yet to be noticed. */
    void awaitNewPartitions() {
        close();
        readAtNanos = System.nanoTime()
                + Math.min(
                        RETRY_DELAY.toNanos(),
                        config.snapshot().signals().pollInterval().toNanos());
    }

    private void retry(String why) {
        close();
        readAtNanos = System.nanoTime() + RETRY_DELAY.toNanos();
        if (!why.equals(lastWarning)) {
            lastWarning = why;
            log.warn(
                    "[{}] the incremental snapshot of [{}] waits, and the stream goes on: {}",
                    config.name(),
                    tableSnapshot.target().table(),
                    why);
        }
    }

    /** Moves past the current chunk, which is being sent. */
    TableSnapshot.Milestone advancePast(Chunk chunk) {
        window = null;
        lastWarning = "";
        int rowsPerSecond = config.snapshot().rowsPerSecond();
        if (rowsPerSecond > 0) {
            // An idle stream wakes only once a second, so that much unused time is carried over.
            long unusedNanos = Math.min(System.nanoTime() - readAtNanos, SECOND_NANOS);
            readAtNanos = System.nanoTime() - unusedNanos + chunk.rows().size() * SECOND_NANOS / rowsPerSecond;
        }
        return tableSnapshot.advancePast(chunk);
    }

    /** Discards the current chunk, and ends its query through another connection. */
    void cancel(Sql other) {
        if (reader != null && window != null && window.isReading()) {
            reader.cancel(other);
        }
        close();
    }

    /** Discards the current chunk and the connection. A later read starts afresh. */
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
