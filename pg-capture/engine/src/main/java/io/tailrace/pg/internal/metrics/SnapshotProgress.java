package io.tailrace.pg.internal.metrics;

import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** How far one attempt at a snapshot is. */
public final class SnapshotProgress {
    private final LongSupplier nanoTime;
    private final long startNanos;
    private final Set<Integer> backends = ConcurrentHashMap.newKeySet();

    // Guarded by this.
    private final Map<String, TableProgress> tables = new LinkedHashMap<>();
    private Stage stage = Stage.RUNNING;
    private long endNanos;

    /** A snapshot is completed once the sink has taken its last row. */
    public enum Stage {
        RUNNING,
        COMPLETED,
        ABORTED
    }

    /**
     * The progress at one moment.
     *
     * @param estimatedRows the server's statistics for the tables that are left, and never less than {@code rows}
     * @param table the first that is not done, or null
     */
    public record Sample(
            Stage stage,
            Duration duration,
            long rows,
            long estimatedRows,
            int tablesDone,
            Map<String, Long> rowsByTable,
            @Nullable String table) {

        public int tables() {
            return rowsByTable.size();
        }

        /** From 0 to 1, which it reaches only when it is completed. */
        public double fraction() {
            return stage == Stage.COMPLETED ? 1 : Math.min(0.99, (double) rows / Math.max(1, estimatedRows));
        }

        /** For people, such as {@code 42%, 1,200 of about 2,857 rows, 1 of 3 tables, 9s left}. */
        public String summary() {
            long secondsLeft = rows == 0 ? 0 : (long) (duration.toMillis() / 1e3 * (estimatedRows - rows) / rows);
            return String.format(
                    Locale.ROOT,
                    "%d%%, %,d of about %,d rows, %d of %d tables%s",
                    (int) (100 * fraction()),
                    rows,
                    estimatedRows,
                    tablesDone,
                    tables(),
                    secondsLeft == 0
                            ? ""
                            : ", "
                                    + Duration.ofSeconds(secondsLeft)
                                            .toString()
                                            .substring(2)
                                            .toLowerCase(Locale.ROOT) + " left");
        }
    }

    /** One table's part, which the capturing thread keeps. */
    public static final class TableProgress {
        private final Counter rows = new Counter();
        private final long estimatedRows;
        private volatile boolean done;

        private TableProgress(long estimatedRows) {
            this.estimatedRows = estimatedRows;
        }

        public void addRow() {
            rows.increment();
        }

        public void addRows(long count) {
            rows.add(count);
        }

        public void finish() {
            done = true;
        }
    }

    SnapshotProgress(LongSupplier nanoTime) {
        this.nanoTime = nanoTime;
        this.startNanos = nanoTime.getAsLong();
    }

    /** Adds a table, before any is read. */
    public synchronized TableProgress expect(String table, long estimatedRows) {
        TableProgress progress = new TableProgress(estimatedRows);
        tables.put(table, progress);
        return progress;
    }

    /** Notes the server process that runs one of its queries. Any thread may call it. */
    public void addBackend(int pid) {
        backends.add(pid);
    }

    Set<Integer> backends() {
        return Set.copyOf(backends);
    }

    /** Only the first end counts. */
    synchronized void end(Stage outcome) {
        if (stage == Stage.RUNNING) {
            stage = outcome;
            endNanos = nanoTime.getAsLong();
        }
    }

    synchronized Map<String, TableStatus.Snapshot> readTables() {
        Map<String, TableStatus.Snapshot> all = new HashMap<>();
        tables.forEach((name, table) -> {
            boolean done = table.done;
            long rows = table.rows.get();
            TableStatus.Stage pending = rows == 0 ? TableStatus.Stage.WAITING : TableStatus.Stage.RUNNING;
            TableStatus.Stage unfinished = stage == Stage.RUNNING ? pending : TableStatus.Stage.ABORTED;
            all.put(
                    name,
                    new TableStatus.Snapshot(
                            done || stage == Stage.COMPLETED ? TableStatus.Stage.COMPLETED : unfinished,
                            rows,
                            done ? rows : Math.max(rows, table.estimatedRows),
                            ""));
        });
        return all;
    }

    public synchronized Sample read() {
        Map<String, Long> rowsByTable = new LinkedHashMap<>();
        long total = 0;
        long estimate = 0;
        int done = 0;
        String current = null;
        for (Map.Entry<String, TableProgress> entry : tables.entrySet()) {
            TableProgress table = entry.getValue();
            boolean finished = table.done;
            long rows = table.rows.get();
            rowsByTable.put(entry.getKey(), rows);
            total += rows;
            estimate += finished ? rows : Math.max(rows, table.estimatedRows);
            if (finished) {
                done++;
            } else if (current == null) {
                current = entry.getKey();
            }
        }
        long nanos = (stage == Stage.RUNNING ? nanoTime.getAsLong() : endNanos) - startNanos;
        return new Sample(stage, Duration.ofNanos(nanos), total, estimate, done, rowsByTable, current);
    }
}
