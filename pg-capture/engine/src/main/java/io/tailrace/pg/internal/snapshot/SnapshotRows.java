package io.tailrace.pg.internal.snapshot;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.Operation;
import io.tailrace.pg.internal.event.RowChange;
import io.tailrace.pg.internal.event.SnapshotMark;
import io.tailrace.pg.internal.event.Transaction;
import io.tailrace.pg.internal.protocol.Tuple;
import io.tailrace.pg.internal.sink.BlockingSink;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Sends a snapshot's rows with their {@link SnapshotMark}. It holds back one row of each table, since only the next row
 * shows whether that one was the last. Tables may interleave. It is for one thread.
 */
final class SnapshotRows {
    private final BlockingSink sink;
    private final Runnable betweenRows;
    private final Map<TableRead, TableRows> tables = new HashMap<>();

    /** The table that had the last row, since a look-up for each row would be slow. */
    private @Nullable TableRows current;

    /** The table that ended last, whose last row is the snapshot's unless another comes. */
    private @Nullable TableRows ended;

    private long count;

    /** {@code betweenRows} runs before each row is taken, and may throw. */
    SnapshotRows(BlockingSink sink, Runnable betweenRows) {
        this.sink = sink;
        this.betweenRows = betweenRows;
    }

    /** Begins a table, whose rows are to be reported as read by this transaction. */
    void expect(TableRead read, Transaction transaction) {
        tables.put(read, new TableRows(read, transaction));
        if (read.splits().isEmpty()) {
            read.progress().finish();
        }
    }

    void add(SnapshotSplit split, Tuple row) {
        betweenRows.run();
        if (current == null || !current.read.equals(split.table())) {
            current = requireNonNull(tables.get(split.table()));
        }
        current.add(split, row);
    }

    /**
     * Prepares for a {@link SnapshotLane} to send a split's further rows, of which at least one must come here again. It waits
     * until the table's rows so far have arrived, so that the first of them is the first in its topic.
     *
     * @return the transaction to report for the rows
     */
    Transaction handOver(SnapshotSplit split) {
        TableRows table = requireNonNull(tables.get(split.table()));
        table.sendHeld(table.markOfHeld());
        sink.awaitDrained();
        return table.transaction;
    }

    /** Notes that so many more of a split's rows have arrived through a lane, up to and including {@code last}. */
    void addArrived(SnapshotSplit split, long rows, Tuple last) {
        split.sent(last);
        split.table().progress().addRows(rows);
        sink.counters().read(split.table().table(), rows);
        count += rows;
        betweenRows.run();
    }

    /** Ends a split, all of whose rows were added unless it is left for a later view. */
    void end(SnapshotSplit split, boolean wasRead) {
        betweenRows.run();
        sink.counters().recordActivity();
        requireNonNull(tables.get(split.table())).end(split, wasRead);
    }

    /** Sends the row that is held back, which is the snapshot's last if no other view follows. */
    void endView(boolean isLast) {
        sendEnded(isLast ? SnapshotMark.LAST : SnapshotMark.LAST_IN_DATA_COLLECTION);
        tables.clear();
    }

    long count() {
        return count;
    }

    private void sendEnded(SnapshotMark mark) {
        if (ended != null) {
            ended.sendHeld(mark);
            ended = null;
        }
    }

    private final class TableRows {
        private final TableRead read;
        private final Transaction transaction;
        private int splitsLeft;
        private @Nullable Tuple held;
        private @Nullable SnapshotSplit heldFrom;
        private boolean heldEndsSplit;
        private boolean begun;

        TableRows(TableRead read, Transaction transaction) {
            this.read = read;
            this.transaction = transaction;
            this.splitsLeft = read.splits().size();
        }

        void add(SnapshotSplit split, Tuple row) {
            sendEnded(SnapshotMark.LAST_IN_DATA_COLLECTION);
            sendHeld(markOfHeld());
            held = row;
            heldFrom = split;
            heldEndsSplit = false;
            read.progress().addRow();
        }

        /** The mark of the row that is held back, once another is known to follow it. */
        SnapshotMark markOfHeld() {
            SnapshotMark first = count == 0 ? SnapshotMark.FIRST : SnapshotMark.FIRST_IN_DATA_COLLECTION;
            return begun ? SnapshotMark.TRUE : first;
        }

        void end(SnapshotSplit split, boolean wasRead) {
            if (held != null && split.equals(heldFrom)) {
                heldEndsSplit = true;
            } else if (wasRead) {
                split.sentAll();
            }
            if (--splitsLeft > 0) {
                return;
            }
            read.progress().finish();
            if (held != null) {
                sendEnded(SnapshotMark.LAST_IN_DATA_COLLECTION);
                ended = this;
            }
        }

        private void sendHeld(SnapshotMark mark) {
            if (held == null || heldFrom == null) {
                return;
            }
            sink.send(new RowChange(
                    Operation.READ, read.table(), null, held, transaction, transaction.commitLsn(), null, mark));
            if (heldEndsSplit) {
                heldFrom.sentAll();
            } else {
                heldFrom.sent(held);
            }
            held = null;
            begun = true;
            count++;
        }
    }
}
