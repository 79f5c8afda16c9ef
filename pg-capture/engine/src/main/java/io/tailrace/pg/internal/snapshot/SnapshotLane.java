package io.tailrace.pg.internal.snapshot;

import io.tailrace.core.Operation;
import io.tailrace.core.Position;
import io.tailrace.core.internal.Failure;
import io.tailrace.pg.internal.event.RowChange;
import io.tailrace.pg.internal.event.SnapshotMark;
import io.tailrace.pg.internal.event.Table;
import io.tailrace.pg.internal.event.Transaction;
import io.tailrace.pg.internal.protocol.Tuple;
import io.tailrace.pg.internal.sink.BlockingSink;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Encodes and sends a split's rows on a worker's own thread and producer. A snapshot has each key once, and all of a lane's
 * rows arrive before its split ends, so none can come after a change to its key from the stream.
 */
final class SnapshotLane {
    private static final Duration MARK_INTERVAL = Duration.ofMillis(100);

    private final BlockingSink sink;
    private final Table table;
    private final Transaction transaction;
    private final Listener listener;
    private final Deque<Mark> marks = new ArrayDeque<>();
    private @Nullable Tuple lastSent;
    private long unmarkedRows;
    private long markedAtNanos = System.nanoTime();

    /** Hears of the rows that have arrived, in their order. */
    @FunctionalInterface
    interface Listener {
        void arrived(long rows, Tuple last);
    }

    private record Mark(Position position, long rows, Tuple last) {}

    SnapshotLane(BlockingSink sink, Table table, Transaction transaction, Listener listener) {
        this.sink = sink;
        this.table = table;
        this.transaction = transaction;
        this.listener = listener;
    }

    void send(Tuple row) {
        sink.send(new RowChange(
                Operation.READ, table, null, row, transaction, transaction.commitLsn(), null, SnapshotMark.TRUE));
        lastSent = row;
        unmarkedRows++;
        if (System.nanoTime() - markedAtNanos > MARK_INTERVAL.toNanos()) {
            mark();
            reportArrived();
        }
    }

    /** Waits until every row has arrived. */
    void finish() {
        mark();
        sink.awaitDrained();
        reportArrived();
    }

    private void mark() {
        if (lastSent != null) {
            Position position = sink.markInSnapshot().orElseThrow(() -> Failure.retriable(BlockingSink.RECORDS_LOST));
            marks.add(new Mark(position, unmarkedRows, lastSent));
        }
        lastSent = null;
        unmarkedRows = 0;
        markedAtNanos = System.nanoTime();
    }

    private void reportArrived() {
        Position acknowledged = sink.acknowledged();
        while (!marks.isEmpty() && !marks.element().position.isAfter(acknowledged)) {
            Mark arrived = marks.remove();
            listener.arrived(arrived.rows, arrived.last);
        }
    }
}
