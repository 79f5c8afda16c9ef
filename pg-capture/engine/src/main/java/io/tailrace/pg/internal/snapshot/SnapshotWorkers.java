package io.tailrace.pg.internal.snapshot;

import io.tailrace.core.internal.Failure;
import io.tailrace.pg.internal.config.CaptureConfig;
import io.tailrace.pg.internal.connection.Connections;
import io.tailrace.pg.internal.connection.Sql;
import io.tailrace.pg.internal.event.Transaction;
import io.tailrace.pg.internal.protocol.Tuple;
import io.tailrace.pg.internal.sink.BlockingSink;
import io.tailrace.pg.internal.sink.Destination;
import io.tailrace.pg.internal.sink.ThreadControl;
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
import org.jspecify.annotations.Nullable;

/**
 * Reads splits on several connections that share one exported snapshot. Only the caller's thread uses the connector's sink.
 * It sends the first and the last rows of each split, and where the destination allows it, a {@link SnapshotLane} sends the rest.
 */
final class SnapshotWorkers implements AutoCloseable {
    private static final int BATCH_BYTES = 256 << 10;
    private static final Duration PAUSE = Duration.ofMillis(200);

    private final CaptureConfig config;
    private final String exportedName;
    private final SplitReader reader;
    private final SnapshotRows rows;
    private final ThreadControl control;
    private final Connections connections;
    private final int threads;
    private final int batchRows;
    private final ExecutorService pool;
    private final Queue<SnapshotSplit> unread;
    private final BlockingSink sink;
    private final @Nullable Destination lanes;

    /** What the workers leave for the caller's thread to do, in order. */
    private final BlockingQueue<Runnable> tasks;

    SnapshotWorkers(
            CaptureConfig config,
            String exportedName,
            List<SnapshotSplit> splits,
            SplitReader reader,
            SnapshotRows rows,
            BlockingSink sink,
            ThreadControl control) {
        this.reader = reader;
        this.rows = rows;
        this.config = config;
        this.exportedName = exportedName;
        this.control = control;
        this.connections = new Connections(config.database());
        this.threads = Math.min(config.snapshot().threads(), splits.size());
        // Each thread fills one batch, and has room for one in the queue.
        this.batchRows = Math.max(1, config.snapshot().fetchRows() / (2 * threads));
        this.pool =
                Executors.newFixedThreadPool(threads, work -> new Thread(work, "tailrace-snapshot-" + config.name()));
        this.unread = new ConcurrentLinkedQueue<>(splits);
        this.tasks = new ArrayBlockingQueue<>(threads);
        this.sink = sink;
        this.lanes = sink.snapshotLanes(threads).orElse(null);
    }

    /**
     * Sends what the workers read, until they have ended or one has failed.
     *
     * @return the splits that are left to the exporting connection
     */
    List<SnapshotSplit> send() {
        List<CompletableFuture<Void>> running = new ArrayList<>();
        for (int i = 0; i < threads; i++) {
            running.add(CompletableFuture.runAsync(this::work, pool).whenComplete((done, failure) -> control.wake()));
        }
        while (!running.isEmpty() || !tasks.isEmpty()) {
            control.check();
            running.removeIf(BackgroundTasks::hasEnded);
            Runnable task = tasks.poll();
            if (task != null) {
                task.run();
            } else if (!running.isEmpty()) {
                control.await(PAUSE);
            }
        }
        return List.copyOf(unread);
    }

    private void work() {
        try (Sql sql = connections.open();
                BlockingSink lane = lanes == null ? null : sink.openLane(lanes)) {
            Snapshot.begin(sql, exportedName);
            sql.execute("begin the snapshot", "SET LOCAL lock_timeout = '1s'");
            sql.setNetworkTimeout(config.database().queryTimeout());
            if (lane == null) {
                readSplits(sql, null);
            } else {
                new LockContentionGuard(connections, lane, sql, reader::pids)
                        .during(() -> readSplits(sql, lane), () -> giveUpAtObstacle(lane));
            }
        }
    }

    /** The snapshot then resumes through the connector's own sink, which waits and reports the obstacle. */
    private static void giveUpAtObstacle(BlockingSink lane) {
        lane.obstacle()
                .filter(obstacle -> !BlockingSink.isAboutRecord(obstacle))
                .ifPresent(obstacle -> {
                    throw new Failure(Failure.Kind.KAFKA_UNAVAILABLE, obstacle.message(), null);
                });
    }

    private void readSplits(Sql sql, @Nullable BlockingSink lane) {
        for (SnapshotSplit split = unread.poll(); split != null; split = unread.poll()) {
            // Rows that a lane has sent past the stored progress are sent again, which only a key makes harmless.
            boolean mayRepeat =
                    split.isResumable() && !split.table().table().key().isEmpty();
            SplitRows splitRows = new SplitRows(split, mayRepeat ? lane : null);
            try {
                splitRows.end(reader.read(sql, split, splitRows));
            } catch (Failure e) {
                // This worker's request may be queued behind a statement that waits for another of the snapshot's
                // connections. The exporting one can wait longer, once the others have ended.
                if (Sql.stateOf(e).equals("55P03") && !splitRows.begun) {
                    unread.add(split);
                    return;
                }
                throw e;
            }
        }
    }

    private void enqueue(Runnable task) {
        try {
            tasks.put(task);
        } catch (InterruptedException e) {
            throw new ThreadControl.Stopped();
        }
        control.wake();
    }

    /** Ends every worker at once. */
    @Override
    public void close() {
        connections.abortAll();
        pool.shutdownNow();
        if (lanes != null) {
            lanes.close();
        }
    }

    /** Passes on the rows of one split, on its worker's thread. */
    private final class SplitRows implements Consumer<Tuple> {
        private final SnapshotSplit split;
        private final @Nullable BlockingSink laneSink;
        private @Nullable SnapshotLane lane;
        private List<Tuple> gathered = new ArrayList<>();
        private long bytes;
        private boolean begun;

        SplitRows(SnapshotSplit split, @Nullable BlockingSink laneSink) {
            this.split = split;
            this.laneSink = laneSink;
        }

        @Override
        public void accept(Tuple row) {
            if (lane != null) {
                // One row is always kept back, since it may be the table's last.
                lane.send(gathered.set(0, row));
                return;
            }
            if (laneSink != null && begun && gathered.isEmpty()) {
                lane = new SnapshotLane(
                        laneSink,
                        split.table().table(),
                        awaitHandOver(),
                        (count, last) -> enqueue(() -> rows.addArrived(split, count, last)));
            }
            begun = true;
            gathered.add(row);
            bytes += CopyQuery.heapBytes(row);
            if (lane == null && (gathered.size() >= batchRows || bytes >= BATCH_BYTES)) {
                enqueueGathered();
            }
        }

        private Transaction awaitHandOver() {
            BlockingQueue<Transaction> answer = new ArrayBlockingQueue<>(1);
            enqueue(() -> answer.add(rows.handOver(split)));
            try {
                return answer.take();
            } catch (InterruptedException e) {
                throw new ThreadControl.Stopped();
            }
        }

        private void enqueueGathered() {
            List<Tuple> batch = gathered;
            enqueue(() -> batch.forEach(row -> rows.add(split, row)));
            gathered = new ArrayList<>();
            bytes = 0;
        }

        /** {@code wasRead} is false for a split that is left for a later view. */
        void end(boolean wasRead) {
            if (lane != null) {
                lane.finish();
            }
            enqueueGathered();
            enqueue(() -> rows.end(split, wasRead));
        }
    }
}
