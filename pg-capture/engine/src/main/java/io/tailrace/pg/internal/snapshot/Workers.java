package io.tailrace.pg.internal.snapshot;

import io.tailrace.pg.internal.config.ConnectorConfig;
import io.tailrace.pg.internal.connection.Connections;
import io.tailrace.pg.internal.connection.Sql;
import io.tailrace.pg.internal.failure.Failure;
import io.tailrace.pg.internal.protocol.Tuple;
import io.tailrace.pg.internal.sink.Control;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;

/** Reads pieces on several connections that share one exported snapshot. Only the caller's thread meets the sink. */
final class Workers implements AutoCloseable {
    private static final int BATCH_BYTES = 256 << 10;
    private static final Duration PAUSE = Duration.ofMillis(200);

    private final ConnectorConfig config;
    private final String exportedName;
    private final Control control;
    private final Connections connections;
    private final int threads;
    private final int batchRows;
    private final ExecutorService pool;
    private final Queue<Piece> unread;
    private final BlockingQueue<Batch> batches;

    private record Batch(Piece piece, List<Tuple> rows, boolean endsPiece) {}

    Workers(ConnectorConfig config, String exportedName, List<Piece> pieces, Control control) {
        this.config = config;
        this.exportedName = exportedName;
        this.control = control;
        this.connections = new Connections(config.database());
        this.threads = Math.min(config.snapshot().threads(), pieces.size());
        // Each thread fills one batch, and has room for one in the queue.
        this.batchRows = Math.max(1, config.snapshot().fetchRows() / (2 * threads));
        this.pool =
                Executors.newFixedThreadPool(threads, work -> new Thread(work, "tailrace-snapshot-" + config.name()));
        this.unread = new ConcurrentLinkedQueue<>(pieces);
        this.batches = new ArrayBlockingQueue<>(threads);
    }

    /**
     * Sends what the workers read, until they have ended or one has failed.
     *
     * @return the pieces that are left to the exporting connection
     */
    List<Piece> send() {
        List<CompletableFuture<Void>> running = new ArrayList<>();
        for (int i = 0; i < threads; i++) {
            running.add(CompletableFuture.runAsync(this::work, pool).whenComplete((done, failure) -> control.wake()));
        }
        while (!running.isEmpty() || !batches.isEmpty()) {
            control.check();
            running.removeIf(Background::hasEnded);
            Batch batch = batches.poll();
            if (batch != null) {
                send(batch);
            } else if (!running.isEmpty()) {
                control.await(PAUSE);
            }
        }
        return List.copyOf(unread);
    }

    private void send(Batch batch) {
        for (Tuple row : batch.rows) {
            control.check();
            batch.piece.rows().add(row);
        }
        if (batch.endsPiece) {
            batch.piece.rows().endPiece();
        }
    }

    private void work() {
        try (Sql sql = connections.open()) {
            Snapshot.begin(sql, exportedName);
            sql.execute("begin the snapshot", "SET LOCAL lock_timeout = '1s'");
            sql.waitAtMost(config.database().queryTimeout());
            for (Piece piece = unread.poll(); piece != null; piece = unread.poll()) {
                Batcher batcher = new Batcher(piece);
                try {
                    piece.read(sql, connections, config, batcher);
                } catch (Failure e) {
                    // It has queued behind a statement that itself waits for the exporter, which has the lock already.
                    if (Sql.stateOf(e).equals("55P03") && !batcher.begun) {
                        unread.add(piece);
                        return;
                    }
                    throw e;
                }
                batcher.handOver(true);
            }
        }
    }

    /** Ends every worker at once. */
    @Override
    public void close() {
        connections.cut();
        pool.shutdownNow();
    }

    private final class Batcher implements Consumer<Tuple> {
        private final Piece piece;
        private List<Tuple> rows = new ArrayList<>();
        private long bytes;
        private boolean begun;

        Batcher(Piece piece) {
            this.piece = piece;
        }

        @Override
        public void accept(Tuple row) {
            begun = true;
            rows.add(row);
            bytes += Copy.heapBytes(row);
            if (rows.size() >= batchRows || bytes >= BATCH_BYTES) {
                handOver(false);
            }
        }

        void handOver(boolean endsPiece) {
            try {
                batches.put(new Batch(piece, rows, endsPiece));
            } catch (InterruptedException e) {
                throw new Control.Stopped();
            }
            control.wake();
            rows = new ArrayList<>();
            bytes = 0;
        }
    }
}
