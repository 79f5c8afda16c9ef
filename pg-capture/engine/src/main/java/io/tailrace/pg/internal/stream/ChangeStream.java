package io.tailrace.pg.internal.stream;

import io.tailrace.core.Operation;
import io.tailrace.core.Position;
import io.tailrace.pg.internal.catalog.TableCatalog;
import io.tailrace.pg.internal.config.ConnectorConfig;
import io.tailrace.pg.internal.event.RowChange;
import io.tailrace.pg.internal.event.SnapshotMark;
import io.tailrace.pg.internal.event.Table;
import io.tailrace.pg.internal.event.Transaction;
import io.tailrace.pg.internal.failure.Failure;
import io.tailrace.pg.internal.protocol.Lsn;
import io.tailrace.pg.internal.protocol.Message;
import io.tailrace.pg.internal.protocol.Tuple;
import io.tailrace.pg.internal.sink.Outlet;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Gives each change its position, and marks the positions between transactions.
 *
 * <p>A change is at (where its transaction's commit record starts, its number in the transaction from 1). Between
 * transactions the stream is at (an LSN, 0). Either way, streaming from that LSN replays all that comes after.
 */
public final class ChangeStream {
    private static final Logger log = LogManager.getLogger(ChangeStream.class);

    private final ConnectorConfig config;
    private final TableCatalog catalog;
    private final Outlet outlet;

    /** Empty for a table that is not captured. */
    private final Map<Long, Optional<Table>> tables = new HashMap<>();

    /** Everything up to here has been sent, if only by an earlier run. */
    private Position sent;

    private long lastCommitEnd;
    private @Nullable Transaction open;
    private long ordinal;

    public ChangeStream(ConnectorConfig config, TableCatalog catalog, Outlet outlet, Position start) {
        this.config = config;
        this.catalog = catalog;
        this.outlet = outlet;
        this.sent = start;
        this.lastCommitEnd = start.offset();
    }

    public void accept(Message message) {
        if (message instanceof Message.Write write) {
            write(write);
        } else if (message instanceof Message.Begin begin) {
            open = new Transaction(begin.xid(), begin.commitLsn(), begin.commitEpochMicros(), lastCommitEnd, null);
            ordinal = 0;
        } else if (message instanceof Message.Commit commit) {
            open = null;
            lastCommitEnd = commit.endLsn();
            reach(commit.endLsn());
        } else if (message instanceof Message.Keepalive keepalive) {
            if (open == null) {
                reach(keepalive.decodedLsn());
            }
        } else if (message instanceof Message.Relation relation) {
            tables.put(relation.oid(), describe(relation));
        } else if (message instanceof Message.Truncate truncate) {
            truncate.relationOids()
                    .forEach(oid -> write(new Message.Write(Operation.TRUNCATE, truncate.lsn(), oid, null, null)));
        } else if (message instanceof Message.Origin origin) {
            Transaction was = transaction();
            open = new Transaction(was.id(), was.commitLsn(), was.epochMicros(), was.previousLsn(), origin);
        } else {
            catalog.note((Message.Type) message);
        }
    }

    /** Runs between messages, and at least each second when there are none. */
    public void tick() {}

    private void reach(long lsn) {
        Position position = new Position(lsn, 0);
        if (position.isAfter(sent)) {
            sent = position;
            outlet.mark(position);
        }
    }

    private Optional<Table> describe(Message.Relation relation) {
        if (!config.selection().captures(relation.schema(), relation.name())) {
            tables.getOrDefault(relation.oid(), Optional.empty())
                    .ifPresent(table -> log.warn(
                            "[{}] table [{}] is now [{}.{}], which is not selected, so its changes are no longer captured; to"
                                    + " capture them, add the new name to the include lists and take a snapshot",
                            config.name(),
                            table.qualifiedName(),
                            relation.schema(),
                            relation.name()));
            return Optional.empty();
        }
        catalog.awaitVisible(transaction().id());
        return Optional.of(catalog.describe(relation));
    }

    private void write(Message.Write write) {
        Transaction transaction = transaction();
        // Counting before any filter keeps a change's position the same when the settings change.
        Position position = new Position(transaction.commitLsn(), ++ordinal);
        Optional<Table> captured = tables.get(write.relationOid());
        if (captured == null) {
            throw outOfStep("a change to table [" + write.relationOid() + "] before its description");
        }
        if (captured.isEmpty() || !position.isAfter(sent)) {
            return;
        }
        Table table = captured.get();
        Tuple oldRow = checked(write.oldRow(), table);
        Tuple newRow = checked(write.newRow(), table);
        if (oldRow != null && newRow != null && oldRow.onlyRepeatsKeyOf(newRow)) {
            oldRow = null;
        }
        RowChange change = new RowChange(
                write.operation(), table, oldRow, newRow, transaction, write.lsn(), position, SnapshotMark.FALSE);
        // A change of key is a delete and an insert to consumers, so skipping updates does not cover it.
        if (!config.selection().skips(change.operation()) || change.changesKey()) {
            outlet.send(change);
            sent = position;
        } else if (change.operation() == Operation.TRUNCATE) {
            log.warn(
                    "[{}] table [{}] was truncated, and consumers are not told because [skipped.operations] has [t]",
                    config.name(),
                    table.qualifiedName());
        }
    }

    private @Nullable Tuple checked(@Nullable Tuple row, Table table) {
        if (row != null && row.size() != table.width()) {
            throw outOfStep("[" + row.size() + "] columns for table [" + table.qualifiedName() + "], which has ["
                    + table.width() + "]");
        }
        return row;
    }

    private Transaction transaction() {
        if (open == null) {
            throw outOfStep("a change outside a transaction");
        }
        return open;
    }

    private Failure outOfStep(String what) {
        return Failure.fatal("slot [" + config.source().slot() + "] sent " + what + " after [" + new Lsn(sent.offset())
                + "]; check that nothing between here and PostgreSQL alters the stream");
    }
}
