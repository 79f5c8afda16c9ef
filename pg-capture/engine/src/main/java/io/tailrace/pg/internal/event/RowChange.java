package io.tailrace.pg.internal.event;

import io.tailrace.core.ChangeEvent;
import io.tailrace.core.Operation;
import io.tailrace.core.Position;
import io.tailrace.core.Row;
import io.tailrace.core.event.TransactionOrder;
import io.tailrace.core.internal.format.ValueOutput;
import io.tailrace.pg.internal.protocol.Tuple;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A change to a row, a truncate, or a row of a snapshot.
 *
 * @param oldRow all of the old row under REPLICA IDENTITY FULL; otherwise its identity, if that is deleted or changed
 * @param lsn the WAL position of the change itself
 * @param order null unless transaction metadata is provided. Of a change of key, it is the delete's.
 * @param reselected the columns of the new row that were read from the table, and so may be newer than the change
 */
public record RowChange(
        Operation operation,
        Table table,
        @Nullable Tuple oldRow,
        @Nullable Tuple newRow,
        Transaction transaction,
        long lsn,
        @Nullable Position position,
        SnapshotMark snapshot,
        @Nullable TransactionOrder order,
        List<String> reselected)
        implements ChangeEvent, SourceInfo {

    /** A change with no transaction metadata. */
    public RowChange(
            Operation operation,
            Table table,
            @Nullable Tuple oldRow,
            @Nullable Tuple newRow,
            Transaction transaction,
            long lsn,
            @Nullable Position position,
            SnapshotMark snapshot) {
        this(operation, table, oldRow, newRow, transaction, lsn, position, snapshot, null, List.of());
    }

    public RowChange withOrder(TransactionOrder place) {
        return new RowChange(operation, table, oldRow, newRow, transaction, lsn, position, snapshot, place, reselected);
    }

    public RowChange withReselected(Tuple filled, List<String> columns) {
        return new RowChange(operation, table, oldRow, filled, transaction, lsn, position, snapshot, order, columns);
    }

    @Override
    public String origin() {
        return table.qualifiedName();
    }

    /** The row that the key is read from, or null for a truncate or a table with no key. */
    public @Nullable Tuple keyRow() {
        if (table.key().isEmpty()) {
            return null;
        }
        return newRow != null ? newRow : oldRow;
    }

    /** Whether this truncates a table that has a key. Its topic may be compacted, and then takes no record without one. */
    public boolean truncatesKeyedTable() {
        return operation == Operation.TRUNCATE && !table.key().isEmpty();
    }

    /** Whether every column of the key was sent. A key outside the replica identity is not, for a delete. */
    public boolean hasWholeKey() {
        Tuple row = keyRow();
        return row != null && table.key().stream().allMatch(column -> row.isKnown(column.index()));
    }

    /** Whether this is an update that gave the row another key. */
    public boolean changesKey() {
        Tuple before = oldRow;
        Tuple after = newRow;
        return before != null
                && after != null
                && table.key().stream().anyMatch(column -> before.differs(after, column.index()));
    }

    /** Whether this is an update whose old row shows that every column that is sent stayed as it was. */
    public boolean changesNoColumn() {
        Tuple before = oldRow;
        Tuple after = newRow;
        return before != null
                && after != null
                && table.columns().stream()
                        .allMatch(column -> before.isKnown(column.index()) && !before.differs(after, column.index()));
    }

    /** The first half of an update that {@link #changesKey}. */
    public RowChange asDelete() {
        return new RowChange(
                Operation.DELETE, table, oldRow, null, transaction, lsn, position, snapshot, order, List.of());
    }

    /** The second half of an update that {@link #changesKey}. */
    public RowChange asInsert() {
        TransactionOrder next = order == null ? null : order.next();
        return new RowChange(
                Operation.INSERT, table, null, newRow, transaction, lsn, position, snapshot, next, reselected);
    }

    @Override
    public @Nullable Row key() {
        return plain(keyRow(), table.key());
    }

    @Override
    public @Nullable Row before() {
        return plain(oldRow, table.columns());
    }

    @Override
    public @Nullable Row after() {
        return plain(newRow, table.columns());
    }

    @Override
    public long timeMillis() {
        return transaction.epochMillis();
    }

    @Override
    public long epochNanos() {
        return transaction.epochMicros() * 1000;
    }

    public Instant time() {
        return transaction.time();
    }

    private static @Nullable Row plain(@Nullable Tuple row, List<Column> columns) {
        return row == null ? null : json -> writePlain(row, columns, new ValueOutput(json));
    }

    private static void writePlain(Tuple row, List<Column> columns, ValueOutput out) throws IOException {
        out.json().writeStartObject();
        for (Column column : columns) {
            int index = column.index();
            if (row.isKnown(index)) {
                out.json().writeFieldName(column.jsonName());
                if (column.cell(row) == Tuple.Cell.NULL) {
                    out.json().writeNull();
                } else {
                    column.type().plain().write(row.bytes(index), row.from(index), row.to(index), out);
                }
            }
        }
        out.json().writeEndObject();
    }
}
