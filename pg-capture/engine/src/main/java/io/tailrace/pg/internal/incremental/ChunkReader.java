package io.tailrace.pg.internal.incremental;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toCollection;

import io.tailrace.core.internal.Failure;
import io.tailrace.pg.internal.catalog.KnownTables;
import io.tailrace.pg.internal.catalog.NewPartitions;
import io.tailrace.pg.internal.catalog.OpenTransactions;
import io.tailrace.pg.internal.catalog.Publication;
import io.tailrace.pg.internal.catalog.PublishedTable;
import io.tailrace.pg.internal.catalog.TableVersions;
import io.tailrace.pg.internal.config.CaptureConfig;
import io.tailrace.pg.internal.connection.Connections;
import io.tailrace.pg.internal.connection.Sql;
import io.tailrace.pg.internal.connection.VisibilitySnapshot;
import io.tailrace.pg.internal.protocol.RowKey;
import io.tailrace.pg.internal.protocol.Tuple;
import io.tailrace.pg.internal.snapshot.CopyQuery;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads one table's chunks, on a thread and a connection of its own. After a failure it can only be closed. */
final class ChunkReader implements AutoCloseable {
    private static final long MAX_BYTES = 8 << 20;
    private static final Duration MAX_LOCK_WAIT = Duration.ofSeconds(1);

    private static final String PUBLISHED_BY = """
            SELECT r.xmin::text FROM pg_publication_rel r JOIN pg_publication p ON p.oid = prpubid
            WHERE pubname IN (?, ?) AND prrelid = ?::oid
            """;

    private final CaptureConfig config;
    private final KnownTables knownTables;
    private final Connections connections;
    private final ExecutorService thread;
    private volatile int pid;

    // For that thread only.
    private @Nullable Sql connection;
    private @Nullable ChunkPlan plan;
    private String version = "";
    private @Nullable VisibilitySnapshot visibility;
    private int limit;

    ChunkReader(CaptureConfig config, KnownTables knownTables) {
        this.knownTables = knownTables;
        this.config = config;
        this.connections = new Connections(config.database());
        this.thread = Executors.newSingleThreadExecutor(work -> new Thread(work, "tailrace-chunks-" + config.name()));
        this.limit = config.snapshot().chunkRows();
    }

    /**
     * Reads a chunk that has what the transactions in {@code streamedXids} did to the table. A failure is fatal only if the
     * table or the signal is at fault.
     */
    CompletableFuture<Chunk> read(TableSnapshot.Step step, Set<Long> streamedXids) {
        return CompletableFuture.supplyAsync(() -> attempt(step, streamedXids), thread);
    }

    private Chunk attempt(TableSnapshot.Step step, Set<Long> streamedXids) {
        long startNanos = System.nanoTime();
        try {
            return read(connection(), step, streamedXids);
        } catch (Failure e) {
            String state = Sql.stateOf(e);
            Duration timeout = config.database().queryTimeout();
            // The server reports a timeout and an operator's cancel alike.
            if (state.equals("57014") && !timeout.isZero() && System.nanoTime() - startNanos >= timeout.toNanos()) {
                throw Failure.fatal(
                        "a chunk's query outlasted [database.query.timeout.ms]; raise that, or add an index for the filter",
                        e);
            }
            // These failures are not the table's fault: a refused login, the server's disk, or a catalog that changed
            // under a query.
            boolean notTheTablesFault = connection == null || state.startsWith("58") || state.equals("XX000");
            throw notTheTablesFault ? new Failure(Failure.Kind.RETRIABLE, e.getMessage(), e) : e;
        }
    }

    private Sql connection() {
        if (connection == null) {
            connection = connections.open();
            pid = connection.pid();
            connection.limitWaits(MAX_LOCK_WAIT, config.database().queryTimeout());
        }
        return connection;
    }

    /** Each statement sees what is committed when it starts, and the lock keeps the table as it was planned for. */
    private Chunk read(Sql sql, TableSnapshot.Step asked, Set<Long> streamedXids) {
        sql.execute("begin a chunk", "BEGIN READ ONLY");
        ChunkPlan current = lockAndPlan(sql, asked.target());
        TableSnapshot.Step step = asked.from().order().equals(current.order())
                ? asked
                : new TableSnapshot.Step(asked.target(), TableSnapshot.Cursor.START, null, Map.of());
        Set<Long> ended = awaitVisible(sql, current.published(), streamedXids);
        RowCollector rows = new RowCollector(current);
        RowKey upTo = step.upTo() != null ? step.upTo() : lastKey(sql, current);
        Map<RowKey, Long> rereadKeys = new LinkedHashMap<>();
        step.rereadKeys().entrySet().stream()
                .limit(limit)
                .forEach(entry -> rereadKeys.put(entry.getKey(), entry.getValue()));
        if (!rereadKeys.isEmpty()) {
            current.keys(rereadKeys.keySet()).read(sql, config.database(), rows);
            if (rows.truncated) {
                rereadKeys.keySet().retainAll(rows.byKey.keySet());
            }
        } else if (upTo != null) {
            if (step.target().filter().isEmpty()) {
                // With poor statistics the server would sort the rest of the table for each chunk.
                sql.execute("begin a chunk", "SET LOCAL enable_sort = off");
            }
            current.range(step.from().after(), upTo, limit).read(sql, config.database(), rows);
        }
        NewPartitions newPartitions = NewPartitions.of(sql, knownTables, current.published());
        visibility = VisibilitySnapshot.now(sql, visibility);
        sql.execute("end a chunk", "COMMIT");
        boolean last = !rows.truncated && rows.byKey.size() < limit;
        if (rows.truncated) {
            limit = rows.byKey.size();
        } else if (rows.bytes < MAX_BYTES / 2) {
            limit = (int) Math.min(config.snapshot().chunkRows(), 2L * limit);
        }
        RowKey end = rows.end != null ? rows.end : step.from().after();
        return new Chunk(
                current,
                rows.byKey,
                rereadKeys,
                end,
                upTo,
                last && step.rereadKeys().isEmpty(),
                visibility,
                ended,
                newPartitions);
    }

    private ChunkPlan lockAndPlan(Sql sql, TableSnapshot.Target target) {
        PublishedTable table = plan != null ? plan.published() : find(sql, target);
        sql.execute("lock table [" + target.table() + "]", table.lockStatement());
        String now = TableVersions.of(sql, table.oid());
        if (plan == null || !now.equals(version)) {
            version = now;
            PublishedTable locked = find(sql, target);
            if (locked.oid() != table.oid()) {
                throw Failure.retriable("another table has taken its name");
            }
            plan = new ChunkPlan(sql, config, knownTables, new Publication(sql, config).withRowFilter(locked), target);
            awaitUnpublishedWriters(sql, plan.published());
        }
        return plan;
    }

    private PublishedTable find(Sql sql, TableSnapshot.Target target) {
        return new Publication(sql, config)
                .captured(target.table())
                .orElseThrow(() -> Failure.fatal("it is no longer captured under that name; check the include"
                        + " lists and publication [" + config.source().publication() + "]"));
    }

    /**
     * Waits for the transactions that began to write before the table joined the publication, since the stream will
     * never have those writes.
     */
    private void awaitUnpublishedWriters(Sql sql, PublishedTable table) {
        String publication = config.source().publication();
        for (long joined : sql.query(
                "read a publication",
                PUBLISHED_BY,
                row -> row.getLong(1),
                publication,
                Publication.nameForInserts(publication),
                table.oid())) {
            Set<Long> older = new HashSet<>(OpenTransactions.all(sql));
            older.removeIf(xid -> !VisibilitySnapshot.precedes(xid, joined));
            OpenTransactions.awaitWriters(sql, Set.of(table.oid()), older, MAX_LOCK_WAIT);
        }
    }

    /**
     * Waits until the streamed transactions that wrote to the table are visible, and returns the ids of those that have
     * ended. A commit is streamed before it is visible, and long before if it waits for a synchronous standby.
     */
    private Set<Long> awaitVisible(Sql sql, PublishedTable table, Set<Long> streamedXids) {
        VisibilitySnapshot now = VisibilitySnapshot.now(sql, visibility);
        visibility = now;
        Set<Long> open = streamedXids.stream().filter(xid -> !now.hadEnded(xid)).collect(toCollection(HashSet::new));
        if (!open.isEmpty()) {
            open.retainAll(OpenTransactions.all(sql));
            OpenTransactions.awaitWriters(sql, Set.of(table.oid()), open, MAX_LOCK_WAIT);
        }
        return streamedXids.stream().filter(xid -> !open.contains(xid)).collect(toCollection(HashSet::new));
    }

    private @Nullable RowKey lastKey(Sql sql, ChunkPlan current) {
        List<Tuple> found = new ArrayList<>();
        current.lastKey().read(sql, config.database(), found::add);
        int[] columnIndexes = IntStream.range(0, current.keyColumns().size()).toArray();
        return found.isEmpty() ? null : RowKey.of(found.get(0), columnIndexes);
    }

    /** Ends a query that is under way, which a server that has nothing to send would otherwise go on with. */
    void cancel(Sql other) {
        other.strings("cancel a chunk", "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE pid = ?", pid);
    }

    /** Does not wait. A read that is under way fails. */
    void abort() {
        connections.abortAll();
        close();
    }

    @Override
    public void close() {
        thread.execute(() -> {
            if (connection != null) {
                connection.close();
            }
        });
        thread.shutdown();
    }

    /** Keeps rows until they fill the chunk's bytes, and leaves the rest to the next chunk. */
    private static final class RowCollector implements Consumer<Tuple> {
        private final int[] keyIndexes;
        private final Map<RowKey, @Nullable Tuple> byKey = new LinkedHashMap<>();
        private @Nullable RowKey end;
        private long bytes;
        private boolean truncated;

        RowCollector(ChunkPlan plan) {
            keyIndexes =
                    plan.keyColumns().stream().mapToInt(plan.columns()::indexOf).toArray();
        }

        @Override
        public void accept(Tuple row) {
            truncated = bytes >= MAX_BYTES;
            if (!truncated) {
                end = requireNonNull(RowKey.of(row, keyIndexes));
                byKey.put(end, row);
                bytes += CopyQuery.heapBytes(row) + end.heapBytes();
            }
        }
    }
}
