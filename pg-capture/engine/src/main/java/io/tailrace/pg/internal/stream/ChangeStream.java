package io.tailrace.pg.internal.stream;

import io.tailrace.core.Event;
import io.tailrace.core.Operation;
import io.tailrace.core.Position;
import io.tailrace.core.event.Heartbeat;
import io.tailrace.core.event.TransactionBoundary;
import io.tailrace.core.event.TransactionOrder;
import io.tailrace.core.internal.Failure;
import io.tailrace.pg.internal.catalog.KnownTables;
import io.tailrace.pg.internal.catalog.PublishedTable;
import io.tailrace.pg.internal.catalog.RenameWatcher;
import io.tailrace.pg.internal.catalog.StreamedTable;
import io.tailrace.pg.internal.catalog.TableCatalog;
import io.tailrace.pg.internal.config.CaptureConfig;
import io.tailrace.pg.internal.config.Key;
import io.tailrace.pg.internal.config.Selection;
import io.tailrace.pg.internal.connection.Sql;
import io.tailrace.pg.internal.event.LogicalMessage;
import io.tailrace.pg.internal.event.RowChange;
import io.tailrace.pg.internal.event.SnapshotMark;
import io.tailrace.pg.internal.event.Table;
import io.tailrace.pg.internal.event.Transaction;
import io.tailrace.pg.internal.metadata.MetadataEvents;
import io.tailrace.pg.internal.metrics.StreamCounters;
import io.tailrace.pg.internal.protocol.Lsn;
import io.tailrace.pg.internal.protocol.Message;
import io.tailrace.pg.internal.protocol.Tuple;
import io.tailrace.pg.internal.protocol.Utf8;
import io.tailrace.pg.internal.reselect.Reselector;
import io.tailrace.pg.internal.sink.BlockingSink;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Turns the slot's decoded messages into events, gives each event its position, and sends it to the sink. Between
 * transactions it tells the sink how far the stream has come, so that the slot advances even when nothing is sent.
 *
 * <p>A change is at (where its transaction's commit record starts, its number in the transaction from 1). Between
 * transactions the stream is at (an LSN, 0). Either way, streaming from that LSN replays all that comes after.
 *
 * <p>Only rows are numbered from 1, so that no setting moves them. That leaves no position between two rows, so a
 * transaction's messages follow its last row, with far higher numbers, and its end has a higher one still. A message
 * outside a transaction is at the last byte of its WAL record: after all that came before, and before the next commit.
 */
public final class ChangeStream implements AutoCloseable {
    private static final long MESSAGE_ORDINALS = 1L << 48;
    private static final long END_ORDINAL = 1L << 49;

    private final CaptureConfig config;
    private final TableCatalog catalog;
    private final KnownTables knownTables;
    private final Reselector reselector;
    private final MetadataEvents events;
    private final BlockingSink sink;
    private final StreamCounters counters;

    /** Empty for a table that is not captured. */
    private final Map<Long, Optional<StreamedTable>> tables = new HashMap<>();

    /** Everything up to here has been sent, if only by an earlier run. */
    private Position sentPosition;

    private long lastCommitEndLsn;
    private @Nullable Transaction openTransaction;
    private long ordinal;
    private long messageOrdinal;
    private final LogicalMessageBuffer pendingMessages = new LogicalMessageBuffer();
    private final Map<Long, String> firstStreamedNames = new HashMap<>();

    /** The tables of which changes with no key have been sent. */
    private final Set<Long> unkeyedTables = new HashSet<>();

    /** Those that may hide too much, and have been described again since the catalog was last checked. */
    private final Set<Long> describedSinceCheck = new HashSet<>();

    private final ChildTableChanges children;
    private final RenameWatcher renames;
    private final PartitionTracker partitions;
    private final long earlyWritesEnd;
    private final DeferredKeys deferredKeys = new DeferredKeys();
    private TransactionCounts counts = new TransactionCounts();
    private long nextHeartbeatNanos = System.nanoTime();
    private Consumer<RowChange> changeListener = change -> {};

    public ChangeStream(
            Sql sql,
            CaptureConfig config,
            TableCatalog catalog,
            KnownTables knownTables,
            Reselector reselector,
            MetadataEvents events,
            BlockingSink sink,
            Position start) {
        this.events = events;
        this.children = new ChildTableChanges(config, knownTables);
        this.renames = new RenameWatcher(knownTables);
        this.partitions = new PartitionTracker(sql, config, knownTables);
        this.earlyWritesEnd = knownTables.earlyWritesEnd();
        this.reselector = reselector;
        this.knownTables = knownTables;
        this.config = config;
        this.catalog = catalog;
        this.sink = sink;
        this.counters = sink.counters();
        this.sentPosition = start;
        this.lastCommitEndLsn = start.offset();
    }

    public void accept(Message message) {
        if (message instanceof Message.Write write) {
            partitions.beginWrite(write.relationOid(), transaction()).ifPresent(this::describe);
            acceptWrite(write);
        } else if (message instanceof Message.Begin begin) {
            openTransaction =
                    new Transaction(begin.xid(), begin.commitLsn(), begin.commitEpochMicros(), lastCommitEndLsn, null);
            counters.began(openTransaction);
            deferredKeys.beginTransaction();
            children.beginTransaction();
            ordinal = 0;
            messageOrdinal = MESSAGE_ORDINALS;
        } else if (message instanceof Message.Commit commit) {
            // A transaction may write to thousands of tables, so what a replay of it would note again is stored only
            // now.
            knownTables.store();
            finishTransaction(transaction());
            openTransaction = null;
            lastCommitEndLsn = commit.endLsn();
            advanceTo(commit.endLsn());
        } else if (message instanceof Message.Keepalive keepalive) {
            if (openTransaction == null) {
                advanceTo(keepalive.decodedLsn());
                counters.idleAt(keepalive.decodedLsn());
            } else {
                counters.recordActivity();
            }
        } else if (message instanceof Message.Relation relation) {
            describe(partitions.described(relation));
        } else if (message instanceof Message.Truncate truncate) {
            acceptTruncate(truncate);
        } else if (message instanceof Message.Logical logical) {
            acceptLogicalMessage(logical);
        } else if (message instanceof Message.Origin origin) {
            Transaction was = transaction();
            openTransaction = new Transaction(was.id(), was.commitLsn(), was.epochMicros(), was.previousLsn(), origin);
        } else {
            catalog.note((Message.Type) message);
        }
    }

    private void describe(Message.Relation relation) {
        reselector.forget(relation.oid());
        tables.put(relation.oid(), catalog.describeIfCaptured(relation, transaction()));
        firstStreamedNames.putIfAbsent(relation.oid(), relation.qualifiedName());
        renames.described(relation, isCaptured(relation.oid()));
    }

    /**
     * Replaces the bytes of a message that are not UTF-8, for a database whose encoding the server does not check. Such
     * bytes put their table out of step. They do not stop the connector, because the WAL cannot be corrected and it
     * could never start again.
     */
    public Message asUtf8(Message message) {
        if (!(message instanceof Message.Write write)) {
            return message;
        }
        Optional<StreamedTable> captured = tables.getOrDefault(write.relationOid(), Optional.empty());
        if (captured.isEmpty()) {
            return message;
        }
        Table table = captured.get().table();
        Tuple newRow = checkWidth(write.newRow(), captured.get());
        // Only the new row is checked. The old row's bytes were reported when they were written, and the update that
        // corrects them must not be reported again.
        Stream.concat(table.columns().stream(), table.key().stream())
                .filter(column -> newRow != null && Utf8.isMalformed(newRow, column.index()))
                .findFirst()
                .ifPresent(column -> markOutOfStep(
                        table.qualifiedName(),
                        "column [" + column.name()
                                + "] has bytes that are not UTF-8, which were sent as U+FFFD; correct them, or leave the column out with "
                                + Key.COLUMN_EXCLUDE));
        return new Message.Write(
                write.operation(),
                write.lsn(),
                write.relationOid(),
                Utf8.replacingMalformed(write.oldRow()),
                Utf8.replacingMalformed(newRow));
    }

    /**
     * Sends a heartbeat if its interval has passed. The session calls this between messages, and at least each second
     * when there are none.
     */
    public void sendHeartbeatIfDue() {
        Duration interval = config.events().heartbeatInterval();
        if (!interval.isZero() && System.nanoTime() - nextHeartbeatNanos >= 0) {
            sink.send(new Heartbeat(sentPosition, System.currentTimeMillis()));
            nextHeartbeatNanos = System.nanoTime() + interval.toNanos();
        }
    }

    /** Has {@code listener} told of each new change to a captured table, even if the settings leave it out. */
    public void onChange(Consumer<RowChange> listener) {
        changeListener = listener;
    }

    public boolean isBetweenTransactions() {
        return openTransaction == null;
    }

    /** Looks for the renames that the stream does not tell of, and lets doubts about hidden columns be cleared up. */
    public void checkNames() {
        describedSinceCheck.clear();
        partitions.checkNames();
    }

    public RenameWatcher renames() {
        return renames;
    }

    /** The name that each table had when the stream first described it, by OID. */
    public Map<Long, String> firstStreamedNames() {
        return Collections.unmodifiableMap(firstStreamedNames);
    }

    /** Notes that a table has been read whole, with the changes up to {@code lsn} in it. */
    public void noteReadWhole(PublishedTable table, Lsn lsn) {
        knownTables.noteReadLate(table.oid(), lsn);
        if (unkeyedTables.contains(table.oid())) {
            markWrittenWhileRead(table.qualifiedName(), lsn);
        }
    }

    private void markWrittenWhileRead(String table, Lsn lsn) {
        knownTables.markSentTwice(table, "was written while its earlier rows were loaded", lsn);
        knownTables.store();
    }

    /** Leaves out a table's further changes, until it is described again. */
    public void leaveOut(long oid) {
        tables.replace(oid, Optional.empty());
    }

    /** Forgets a dropped table whose last change has been read. */
    public void forget(long oid) {
        tables.remove(oid);
        firstStreamedNames.remove(oid);
        unkeyedTables.remove(oid);
        renames.forget(oid);
        partitions.forget(oid);
        reselector.forget(oid);
        catalog.forget(oid);
    }

    private boolean isCaptured(long oid) {
        return tables.getOrDefault(oid, Optional.empty()).isPresent();
    }

    private void advanceTo(long lsn) {
        Position position = new Position(lsn, 0);
        if (position.isAfter(sentPosition)) {
            sentPosition = position;
            sink.mark(position);
        }
    }

    private void acceptTruncate(Message.Truncate truncate) {
        Transaction transaction = transaction();
        partitions.reset();
        List<Table> captured = truncate.relationOids().stream()
                .flatMap(oid -> tables.getOrDefault(oid, Optional.empty()).stream())
                .map(StreamedTable::table)
                .toList();
        captured.forEach(table -> knownTables.noteTruncate(table.oid(), transaction.id(), transaction.commitLsn()));
        boolean isRepeat = !new Position(
                        transaction.commitLsn(),
                        ordinal + truncate.relationOids().size())
                .isAfter(sentPosition);
        Set<Long> withheld = isRepeat ? Set.of() : children.withheldTruncates(captured, transaction);
        knownTables.store();
        for (Message.Write write : truncate.writes()) {
            if (withheld.contains(write.relationOid())) {
                ordinal++;
                counters.filtered();
            } else {
                acceptWrite(write);
            }
        }
    }

    private void acceptWrite(Message.Write write) {
        Transaction transaction = transaction();
        // Counting before any filter keeps a change's position the same when the settings change.
        Position position = new Position(transaction.commitLsn(), ++ordinal);
        Optional<StreamedTable> captured = tables.get(write.relationOid());
        if (captured == null) {
            throw protocolError("a change to table [" + write.relationOid() + "] before its description");
        }
        renames.follow(write, transaction.commitLsn(), !position.isAfter(sentPosition));
        if (captured.isEmpty()) {
            counters.filtered();
            return;
        }
        partitions.noteCaptured(write.relationOid(), transaction);
        if (!position.isAfter(sentPosition)) {
            counters.recordActivity();
            // An earlier run sent this change. It must still be counted in its transaction's metadata, and be seen by
            // DeferredKeys.
            if (!config.events().transactions() && !captured.get().deferrableKey()) {
                return;
            }
        }
        StreamedTable described = refreshed(checkWidth(write.newRow(), captured.get()), captured.get());
        Tuple newRow = write.newRow();
        Tuple oldRow = checkWidth(write.oldRow(), described);
        oldRow = oldRow == null ? null : described.replicaIdentities().asLogged(oldRow);
        boolean mayHideKeyChange = write.operation() == Operation.UPDATE
                && described.replicaIdentities().mayHideKeyChange(oldRow);
        if (oldRow != null && newRow != null && oldRow.onlyRepeatsKeyOf(newRow)) {
            oldRow = null;
        }
        RowChange change = new RowChange(
                write.operation(),
                described.table(),
                oldRow,
                newRow,
                transaction,
                write.lsn(),
                position,
                SnapshotMark.FALSE);
        changeListener.accept(change);
        partitions.follow(change, described.deferrableKey());
        if (described.mayHideTooMuch() || (described.deferrableKey() && deferredKeys.mayDeleteLiveKey(change))) {
            knownTables.reload(write.relationOid());
            knownTables.store();
        }
        if (!isWanted(change)) {
            counters.filtered();
            if (change.operation() == Operation.TRUNCATE && !config.selection().hasExplicitSkippedOperations()) {
                markOutOfStep(
                        change.origin(),
                        "it was truncated, which its format cannot express; use another format, or set " + Key.SKIPPED
                                + " to t if consumers need not know");
            }
            return;
        }
        checkKey(change, mayHideKeyChange);
        if (change.table().key().isEmpty()) {
            unkeyedTables.add(write.relationOid());
            if (transaction.commitLsn() < knownTables.readLateUntil(write.relationOid())) {
                markWrittenWhileRead(change.origin(), new Lsn(transaction.commitLsn()));
            }
        }
        if (transaction.commitLsn() < earlyWritesEnd && newRow != null) {
            knownTables.noteEarlyWrite(write.relationOid(), transaction.commitLsn());
        }
        children.follow(change);
        RowChange whole = position.isAfter(sentPosition) ? reselector.complete(change, described) : change;
        if (config.events().transactions()) {
            sendCounted(whole, position);
        } else {
            send(whole, position);
        }
    }

    /** The table's description, which is read again if the row has an enum's label that it does not list, or if it may be mistaken. */
    private StreamedTable refreshed(@Nullable Tuple row, StreamedTable described) {
        boolean hasNewLabel = row != null && described.enumLabels().addNewLabels(row);
        if (!hasNewLabel
                && !(described.mayHideTooMuch()
                        && describedSinceCheck.add(described.table().oid()))) {
            return described;
        }
        StreamedTable fresh =
                catalog.describeIfCaptured(described.relation(), transaction()).orElse(described);
        fresh.enumLabels().inherit(described.enumLabels());
        tables.put(fresh.table().oid(), Optional.of(fresh));
        return fresh;
    }

    private void checkKey(RowChange change, boolean mayHideKeyChange) {
        String remedy = "; set REPLICA IDENTITY to FULL on the table and any partitions";
        if (change.operation() == Operation.DELETE && !change.table().key().isEmpty() && !change.hasWholeKey()) {
            markOutOfStep(
                    change.origin(),
                    "a row was deleted, and PostgreSQL did not log the columns of its key, so the record of the delete has no key that a consumer could apply"
                            + remedy);
        } else if (mayHideKeyChange) {
            markOutOfStep(
                    change.origin(),
                    "a row was updated, and PostgreSQL did not log the columns of its old key, so a key that it changed stays in the topic"
                            + remedy);
        }
    }

    private void markOutOfStep(String table, String cause) {
        knownTables.markUntilAccepted(table, cause, new Lsn(transaction().commitLsn()));
        knownTables.store();
    }

    /** A change of key is a delete and an insert to consumers, so skipping updates does not cover it. */
    private boolean isWanted(RowChange change) {
        Selection selection = config.selection();
        if (selection.skips(change.operation()) || (selection.skipsUnchanged() && change.changesNoColumn())) {
            return change.changesKey();
        }
        return true;
    }

    /**
     * Sends a change with its order in the transaction's metadata. A change of key counts as a delete and an insert.
     */
    private void sendCounted(RowChange change, Position position) {
        if (!change.changesKey()) {
            send(change.withOrder(counts.add(change.origin(), 1)), position);
            return;
        }
        int deletes = config.selection().skips(Operation.DELETE) ? 0 : 1;
        int inserts = config.selection().skips(Operation.INSERT) ? 0 : 1;
        if (deletes + inserts > 0) {
            TransactionOrder ofDelete = counts.add(change.origin(), deletes);
            counts.add(change.origin(), inserts);
            send(change.withOrder(ofDelete), position);
        }
    }

    private void acceptLogicalMessage(Message.Logical message) {
        counters.recordActivity();
        boolean wanted = config.events().sendsMessage(message.prefix());

        if (message.transactional()) {
            messageOrdinal++;
            if (wanted) {
                pendingMessages.add(new LogicalMessageBuffer.Entry(
                        message, messageOrdinal, counts.add(TransactionCounts.MESSAGES, 1)));
            }
        } else if (openTransaction != null) {
            throw protocolError("a message that is not transactional inside a transaction");
        } else if (wanted) {
            Position position = new Position(message.lsn() - 1, 1);
            send(new LogicalMessage(message, null, position, null, Instant.now()), position);
            advanceTo(message.lsn());
        }
    }

    /** Sends what follows a transaction's rows: its logical decoding messages, and the record of its end. */
    private void finishTransaction(Transaction transaction) {
        if (counts.isEmpty()) {
            return;
        }
        boolean metadata = config.events().transactions();
        pendingMessages.drainTo(next -> {
            Position position = new Position(transaction.commitLsn(), next.ordinal());
            send(
                    new LogicalMessage(
                            next.message(), transaction, position, metadata ? next.order() : null, transaction.time()),
                    position);
        });
        if (metadata) {
            Position position = new Position(transaction.commitLsn(), END_ORDINAL);
            send(
                    new TransactionBoundary.End(
                            transaction.label(), position, transaction.epochMillis(), counts.counts()),
                    position);
        }
        counts = new TransactionCounts();
    }

    /** Sends an event unless an earlier run has, and before it the start of its transaction, if it is the first. */
    private void send(Event event, Position position) {
        if (!position.isAfter(sentPosition)) {
            return;
        }
        if (event instanceof RowChange change) {
            events.beforeChange(change, position);
        }
        if (openTransaction != null && config.events().transactions()) {
            Position before = new Position(openTransaction.commitLsn(), 0);
            if (!sentPosition.isAfter(before)) {
                sink.send(
                        new TransactionBoundary.Begin(openTransaction.label(), before, openTransaction.epochMillis()));
            }
        }
        if (event instanceof RowChange change
                && change.operation() == Operation.TRUNCATE
                && !config.selection().hasExplicitSkippedOperations()) {
            sink.truncateDeliveryProblem(change)
                    .ifPresent(why -> markOutOfStep(change.origin(), "it was truncated, and " + why));
        }
        sink.send(event);
        sentPosition = position;
    }

    /** Returns the row, after checking that it has as many columns as its table. */
    private @Nullable Tuple checkWidth(@Nullable Tuple row, StreamedTable described) {
        Table table = described.table();
        if (row != null && row.size() != table.width()) {
            throw protocolError("[" + row.size() + "] columns for table [" + table.qualifiedName() + "], which has ["
                    + table.width() + "]");
        }
        return row;
    }

    private Transaction transaction() {
        if (openTransaction == null) {
            throw protocolError("a change outside a transaction");
        }
        return openTransaction;
    }

    private Failure protocolError(String what) {
        return Failure.fatal(
                "slot [" + config.source().slot() + "] sent " + what + " after [" + new Lsn(sentPosition.offset())
                        + "]; check that nothing between here and PostgreSQL alters the stream");
    }

    @Override
    public void close() {
        pendingMessages.close();
    }
}
