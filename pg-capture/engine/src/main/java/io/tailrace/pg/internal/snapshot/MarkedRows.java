package io.tailrace.pg.internal.snapshot;

import io.tailrace.core.Operation;
import io.tailrace.pg.internal.event.RowChange;
import io.tailrace.pg.internal.event.SnapshotMark;
import io.tailrace.pg.internal.event.Table;
import io.tailrace.pg.internal.event.Transaction;
import io.tailrace.pg.internal.protocol.Tuple;
import io.tailrace.pg.internal.sink.Outlet;
import org.jspecify.annotations.Nullable;

/** Sends a snapshot's rows one behind, since only the next row shows whether one is the last. */
final class MarkedRows {
    private final Outlet outlet;
    private final Transaction transaction;
    private @Nullable Held held;
    private long count;

    private record Held(Table table, Tuple row, SnapshotMark mark) {}

    MarkedRows(Outlet outlet, Transaction transaction) {
        this.outlet = outlet;
        this.transaction = transaction;
    }

    void add(Table table, Tuple row) {
        SnapshotMark mark = SnapshotMark.FIRST;
        if (held != null) {
            boolean sameTable = held.table.oid() == table.oid();
            send(held, sameTable ? held.mark : SnapshotMark.LAST_IN_DATA_COLLECTION);
            mark = sameTable ? SnapshotMark.TRUE : SnapshotMark.FIRST_IN_DATA_COLLECTION;
        }
        held = new Held(table, row, mark);
    }

    /** Sends the last row, and returns how many there were. */
    long finish() {
        if (held != null) {
            send(held, SnapshotMark.LAST);
        }
        return count;
    }

    private void send(Held next, SnapshotMark mark) {
        outlet.send(new RowChange(
                Operation.READ, next.table, null, next.row, transaction, transaction.commitLsn(), null, mark));
        count++;
    }
}
