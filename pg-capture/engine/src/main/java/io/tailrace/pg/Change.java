package io.tailrace.pg;

import io.tailrace.core.Operation;
import io.tailrace.pg.internal.event.Column;
import io.tailrace.pg.internal.event.RowChange;
import io.tailrace.pg.internal.protocol.Tuple;
import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One committed change, or one row of a snapshot. It is immutable, and may be kept and passed to other threads.
 *
 * <p>A row maps column names, in the table's order, to Java values. SQL NULL is a null value. A column that PostgreSQL
 * did not send has no entry: a column of an old row outside the replica identity, or an unchanged TOAST value that was not
 * {@linkplain #reselected read from the table}.
 */
public final class Change {
    private final RowChange change;
    private final String stream;
    private final Runnable acknowledgement;

    Change(RowChange change, String stream, Runnable acknowledgement) {
        this.change = change;
        this.stream = stream;
        this.acknowledgement = acknowledgement;
    }

    /** What happened. An update that changes the key is one update, whose {@link #before} has the old key. */
    public Operation operation() {
        return change.operation();
    }

    /** The table's schema. */
    public String schema() {
        return change.table().schema();
    }

    /** The table's name, without its schema. */
    public String table() {
        return change.table().name();
    }

    /** The columns that identify the row. Empty for a truncate, and for a table with no key. */
    public Map<String, @Nullable Object> key() {
        return read(change.keyRow(), change.table().key());
    }

    /** The old row under REPLICA IDENTITY FULL; otherwise its identity, if that was deleted or changed; else empty. */
    public Map<String, @Nullable Object> before() {
        return read(change.oldRow(), change.table().columns());
    }

    /** The new row. Empty for a delete or a truncate. */
    public Map<String, @Nullable Object> after() {
        return read(change.newRow(), change.table().columns());
    }

    /**
     * The columns of {@link #after} that were read from the table, because PostgreSQL leaves unchanged TOAST values out of
     * an update. They may be newer than this change, and then a later change to the row follows.
     */
    public List<String> reselected() {
        return change.reselected();
    }

    /** When the transaction committed, or when the snapshot began. */
    public Instant time() {
        return change.time();
    }

    /**
     * {@code <stream>/<position>}, which a repeat shares with its original. Within a stream, positions sort as text in
     * the order of delivery. A snapshot's row has none.
     */
    public Optional<String> position() {
        return Optional.ofNullable(change.position()).map(position -> stream + '/' + position);
    }

    /**
     * Declares that this change need never be delivered again. Any thread may call it, in any order; the stored
     * position moves only past changes that have all been acknowledged.
     */
    public void acknowledge() {
        acknowledgement.run();
    }

    private static Map<String, @Nullable Object> read(@Nullable Tuple row, List<Column> columns) {
        Map<String, @Nullable Object> values = new LinkedHashMap<>();
        for (Column column : columns) {
            int index = column.index();
            if (row != null && row.isKnown(index)) {
                values.put(
                        column.name(),
                        column.cell(row) == Tuple.Cell.NULL
                                ? null
                                : column.type().java().read(row.bytes(index), row.from(index), row.to(index)));
            }
        }
        return Collections.unmodifiableMap(values);
    }

    /** Leaves out the rows, so that it is safe to log. */
    @Override
    public String toString() {
        return operation() + " " + change.origin()
                + position().map(place -> " at " + place).orElse("");
    }
}
