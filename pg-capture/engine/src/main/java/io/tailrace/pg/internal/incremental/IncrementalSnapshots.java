package io.tailrace.pg.internal.incremental;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.tailrace.core.Operation;
import io.tailrace.core.Position;
import io.tailrace.core.event.SnapshotStatus;
import io.tailrace.core.internal.Failure;
import io.tailrace.pg.internal.catalog.KnownTables;
import io.tailrace.pg.internal.catalog.OpenTransactions;
import io.tailrace.pg.internal.config.CaptureConfig;
import io.tailrace.pg.internal.connection.Sql;
import io.tailrace.pg.internal.connection.VisibilitySnapshot;
import io.tailrace.pg.internal.event.RowChange;
import io.tailrace.pg.internal.event.SnapshotMark;
import io.tailrace.pg.internal.event.Transaction;
import io.tailrace.pg.internal.metadata.MetadataEvents;
import io.tailrace.pg.internal.metadata.Notifications;
import io.tailrace.pg.internal.metrics.TableStatus;
import io.tailrace.pg.internal.offset.Offset;
import io.tailrace.pg.internal.protocol.Lsn;
import io.tailrace.pg.internal.protocol.Message;
import io.tailrace.pg.internal.protocol.Tuple;
import io.tailrace.pg.internal.signal.SignalRow;
import io.tailrace.pg.internal.sink.BlockingSink;
import io.tailrace.pg.internal.sink.ThreadControl;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.LongPredicate;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Runs incremental snapshots beside the stream: it applies the signals in the stream, and sends chunks between its
 * transactions. It runs on the capturing thread.
 *
 * <p>A chunk is sent only once the stream has passed every commit that its query saw, so no older change follows it.
 * {@link ChunkWindow} ensures that the chunk is not older than a change that went before.
 */
public final class IncrementalSnapshots implements AutoCloseable {
    private static final Logger log = LogManager.getLogger(IncrementalSnapshots.class);
    private static final int PRUNE_EVERY = 8192;

    private final CaptureConfig config;
    private final Sql sql;
    private final BlockingSink sink;
    private final MetadataEvents events;
    private final ThreadControl control;
    private final Consumer<String> store;
    private final LongPredicate isDurable;
    private final Runnable requestKeepalive;
    private final IncrementalProgress progress;
    private final SignalHandler signals;
    private final SentChunks sentChunks;
    private final Notifications notifications;
    private final KnownTables knownTables;
    private final Map<Long, StreamedRelation> relations = new HashMap<>();

    /** The transactions that may have been streamed, if only by an earlier session, and may not yet be visible. */
    private final Set<Long> streamedXids = new HashSet<>();

    private int sincePruning;
    private Message.@Nullable Begin open;
    private long signalsInTransaction;

    /** Every commit that ends at or before this has been streamed, and nothing past it has been sent. */
    private long streamedLsn;

    private @Nullable ChunkScanner scanner;
    private BiConsumer<String, String> failureListener = (table, why) -> {};

    private record StreamedRelation(Message.Relation relation, String name, boolean hasSignals) {}

    /**
     * Goes on from the offset's progress.
     *
     * @param store stores the progress, so that no later position is stored without it
     * @param isDurable whether what was stored with the stream at some LSN would survive a crash
     * @param requestKeepalive has the server say where the stream is; any thread runs it
     */
    public IncrementalSnapshots(
            CaptureConfig config,
            Sql sql,
            KnownTables knownTables,
            Offset offset,
            BlockingSink sink,
            MetadataEvents events,
            ThreadControl control,
            Consumer<String> store,
            LongPredicate isDurable,
            Runnable requestKeepalive) {
        this.config = config;
        this.sql = sql;
        this.sink = sink;
        this.events = events;
        this.control = control;
        this.store = store;
        this.isDurable = isDurable;
        this.requestKeepalive = requestKeepalive;
        this.progress = IncrementalProgress.decode(offset.get(Offset.State.INCREMENTAL));
        this.notifications = Notifications.ofIncrementalSnapshots(config, sink);
        this.sentChunks = new SentChunks(config.name(), sink, progress, this::storeProgress, notifications);
        this.knownTables = knownTables;
        this.streamedLsn = offset.lsn().value();
        if (!progress.stream.equals(offset.stream())) {
            // Positions have started afresh, and the changes that a cursor relies on may be missing.
            progress.stream = offset.stream();
            progress.lastSignal = Position.ZERO;
            progress.tableSnapshots.replaceAll(
                    tableSnapshot -> new TableSnapshot(tableSnapshot.target(), TableSnapshot.Cursor.START));
        }
        streamedXids.addAll(OpenTransactions.all(sql));
        // This comes after all that can fail, since it may start a thread.
        this.signals = new SignalHandler(
                config,
                sql,
                progress,
                this::stop,
                this::applyRequests,
                notifications,
                offset.lsn().value());
        showProgress();
        startNextTable();
    }

    /**
     * Queues snapshots as a signal would, and returns the tables. Nothing is queued unless each pattern matches a table.
     *
     * @param where a condition in SQL for the rows to read, or empty
     * @throws Failure if the request is not valid
     */
    public List<String> request(List<String> patterns, String where) {
        List<String> tables = signals.request(patterns, where);
        applyRequests();
        return tables;
    }

    /** Has {@code listener} told of each table whose snapshot fails or is stopped, and why. */
    public void onFailure(BiConsumer<String, String> listener) {
        failureListener = listener;
    }

    /** Queues the snapshot of a table, as a signal would. An empty filter means every row. */
    public void queue(String table, String filter) {
        log.info("[{}] loading the rows of [{}] that the stream does not have", config.name(), table);
        TableSnapshot.Target target = new TableSnapshot.Target(table, filter, "");
        if (scanner != null
                && scanner.tableSnapshot().target().equals(target)
                && !scanner.tableSnapshot().hasBegun()) {
            // That snapshot will stand for this one, so it must not send a chunk that it read before now.
            scanner.cancel(sql);
        }
        boolean starts = progress.tableSnapshots.isEmpty();
        progress.queue(target);
        if (starts) {
            notifications.add("", Notifications.Type.STARTED, progress.dataCollections());
        }
        applyRequests();
    }

    public boolean isQueued(String table) {
        return progress.tableSnapshots.stream()
                .anyMatch(tableSnapshot -> tableSnapshot.target().table().equals(table));
    }

    /** Every commit that ends at or before this has been streamed. */
    public long streamedLsn() {
        return streamedLsn;
    }

    /** The transactions that may have been streamed, if only by an earlier session, and may not yet be visible. */
    public Set<Long> streamedXids() {
        return Set.copyOf(streamedXids);
    }

    /** Forgets a dropped table whose last change has been read. */
    public void forget(long oid) {
        relations.remove(oid);
    }

    /** Must come before the message's position is marked, so that what it leads to is stored first. */
    public void accept(Message message) {
        if (message instanceof Message.Write write) {
            follow(write);
        } else if (message instanceof Message.Begin begin) {
            open = begin;
            signalsInTransaction = 0;
            noteStreamed(begin.xid());
        } else if (message instanceof Message.Commit commit) {
            open = null;
            streamedLsn = Math.max(streamedLsn, commit.endLsn());
        } else if (message instanceof Message.Keepalive keepalive && open == null) {
            streamedLsn = Math.max(streamedLsn, keepalive.decodedLsn());
        } else if (message instanceof Message.Logical logical && open == null) {
            streamedLsn = Math.max(streamedLsn, logical.lsn());
        } else if (message instanceof Message.Relation relation) {
            boolean hasSignals = config.snapshot().signals().isTable(relation.schema(), relation.name());
            relations.put(relation.oid(), new StreamedRelation(relation, relation.qualifiedName(), hasSignals));
        } else if (message instanceof Message.Truncate truncate) {
            truncate.writes().forEach(this::follow);
        }
    }

    private void noteStreamed(long xid) {
        if (++sincePruning >= PRUNE_EVERY) {
            streamedXids.retainAll(OpenTransactions.all(sql));
            sincePruning = 0;
        }
        streamedXids.add(xid);
    }

    private void follow(Message.Write write) {
        StreamedRelation table = relations.get(write.relationOid());
        if (table == null || open == null) {
            return;
        }
        if (table.hasSignals && write.operation() == Operation.INSERT && write.newRow() != null) {
            Position position = new Position(open.commitLsn(), ++signalsInTransaction);
            signals.acceptRow(SignalRow.of(table.relation, write.newRow()), position, open.xid());
        }
        if (scanner != null && isNamed(table, scanner.tableSnapshot().target().table())) {
            if (scanner.tableSnapshot().follow(table.relation, write)) {
                storeProgress();
            }
            scanner.follow(table.relation, write);
        }
    }

    /** The stream keeps the old name of a partitioned table that is renamed. */
    private boolean isNamed(StreamedRelation table, String name) {
        return table.name.equals(name)
                || knownTables.nameOf(table.relation.oid()).filter(name::equals).isPresent();
    }

    /**
     * Sends the current chunk if the stream has caught up with it, polls the signal file, and starts to read the next
     * chunk. The session calls this after each message, and when there is none.
     */
    public void advance() {
        Chunk chunk = chunk();
        if (open != null) {
            return;
        }
        notifications.flush();
        sentChunks.commitAcknowledged();
        if (scanner != null
                && chunk != null
                && chunk.visibility().lsn() <= streamedLsn
                && !sentChunks.needsPause(streamedLsn)) {
            if (chunk.newPartitions().areNoted()) {
                send(scanner, chunk);
            } else {
                scanner.awaitNewPartitions();
            }
        }
        signals.pollFile(streamedLsn, isDurable);
        signals.pollTopic();
        if (scanner != null && !progress.paused) {
            scanner.readAhead(streamedXids);
        }
    }

    private @Nullable Chunk chunk() {
        ChunkScanner current = scanner;
        try {
            return current == null ? null : current.chunk();
        } catch (Failure e) {
            TableSnapshot tableSnapshot = requireNonNull(current).tableSnapshot();
            log.error(
                    "[{}] the incremental snapshot of [{}] has failed, and must be signalled again; the stream goes on: {}",
                    config.name(),
                    tableSnapshot.target().table(),
                    e.getMessage());
            noteFailure(tableSnapshot, e.getMessage());
            abort(List.of(tableSnapshot));
            progress.tablesFailed++;
            sentChunks.notifyScanned(tableSnapshot, false);
            applyRequests();
            return null;
        }
    }

    private void send(ChunkScanner current, Chunk chunk) {
        knownTables.noteKey(chunk.plan().table(), () -> new Lsn(streamedLsn));
        events.beforeSnapshot(List.of(chunk.plan().table()), streamedLsn);
        streamedXids.removeAll(chunk.ended());
        TableSnapshot.Milestone milestone = current.advancePast(chunk);
        // No change is streamed while these rows are sent, so the next query can run meanwhile.
        current.readAhead(streamedXids);
        VisibilitySnapshot visibility = chunk.visibility();
        Transaction read = new Transaction(visibility.xmax(), streamedLsn, visibility.epochMicros(), streamedLsn, null);
        long rows = 0;
        for (Tuple row : chunk.rows().values()) {
            if (row != null) {
                control.check();
                sink.send(new RowChange(
                        Operation.READ,
                        chunk.plan().table(),
                        null,
                        row,
                        read,
                        streamedLsn,
                        null,
                        SnapshotMark.INCREMENTAL));
                rows++;
            }
        }
        sentChunks.add(current.tableSnapshot(), milestone, rows, streamedLsn);
        if (milestone.done()) {
            startNextTable();
        }
    }

    private void stop(List<TableSnapshot> stopped) {
        stopped.forEach(
                snapshot -> noteFailure(snapshot, "a signal stopped the snapshot; send an execute-snapshot signal"));
        abort(stopped);
        if (!stopped.isEmpty()) {
            notifications.add(progress.signalId, Notifications.Type.ABORTED, Map.of());
        }
    }

    private void noteFailure(TableSnapshot failed, String why) {
        sink.counters()
                .tables()
                .setIncremental(failed.target().table(), TableStatus.Stage.ABORTED, failed.rowsRead, why);
        failureListener.accept(failed.target().table(), why);
    }

    /** Takes snapshots off the queue that have failed or are to stop. */
    private void abort(List<TableSnapshot> aborted) {
        Set<String> names = aborted.stream()
                .map(snapshot -> knownTables.children().sentAs(snapshot.target().table()))
                .collect(toSet());
        events.endSnapshots(names::contains, SnapshotStatus.State.ABORTED);
        progress.tableSnapshots.removeAll(aborted);
    }

    /** Stores the changed queue of snapshots, and cancels the current read if its table was paused or removed. */
    private void applyRequests() {
        storeProgress();
        if (scanner != null && (progress.paused || !progress.tableSnapshots.contains(scanner.tableSnapshot()))) {
            scanner.cancel(sql);
        }
        if (scanner == null || !progress.tableSnapshots.contains(scanner.tableSnapshot())) {
            startNextTable();
        }
    }

    private void startNextTable() {
        closeScanner();
        scanner = progress.tableSnapshots.stream()
                .filter(tableSnapshot -> !tableSnapshot.isSent())
                .findFirst()
                .map(tableSnapshot -> new ChunkScanner(config, knownTables, tableSnapshot, control, requestKeepalive))
                .orElse(null);
    }

    private void storeProgress() {
        store.accept(progress.encode());
        showProgress();
    }

    /** A table may be queued twice, and then its first snapshot is the one to show. */
    private void showProgress() {
        for (int place = progress.tableSnapshots.size() - 1; place >= 0; place--) {
            TableSnapshot queued = progress.tableSnapshots.get(place);
            boolean runs = place == 0 && !progress.paused;
            sink.counters()
                    .tables()
                    .setIncremental(
                            queued.target().table(),
                            runs ? TableStatus.Stage.RUNNING : TableStatus.Stage.WAITING,
                            queued.rowsRead,
                            "");
        }
    }

    @Override
    public void close() {
        signals.close();
        closeScanner();
    }

    private void closeScanner() {
        if (scanner != null) {
            scanner.close();
        }
    }
}
