package io.tailrace.pg.internal.incremental;

import io.tailrace.core.Operation;
import io.tailrace.pg.internal.protocol.Message;
import io.tailrace.pg.internal.protocol.Tuple;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The snapshot of one table, and how far it has come.
 *
 * <p>An update may give a row a key that the scan has passed, and not send its TOAST values. No record would then have
 * them, so that key is read again. Such keys are not stored: while some are open, the stored cursor is the start.
 */
final class Job {
    private static final long MAX_MOVED_BYTES = 4 << 20;

    private final Target target;
    private Cursor sent;
    private Cursor arrived;
    private @Nullable RowKey lastKey;
    private boolean scanned;
    private boolean scannedLast;

    /** Each key that is to be read again, with the number of the move that brought it. */
    private final Map<RowKey, Long> moved = new LinkedHashMap<>();

    private long movedBytes;
    private long moves;
    private long movesArrived;
    private boolean overflowed;

    /** What a signal asked for. The filter and the surrogate key may be empty. */
    record Target(String table, String filter, String surrogateKey) {}

    /**
     * A place in a table.
     *
     * @param order names the table and its key's columns, types and collations, without which the place means nothing
     * @param after the last key that was read, or null at the start
     */
    record Cursor(
            String order, List<String> keyColumns, @Nullable RowKey after) {
        static final Cursor START = new Cursor("", List.of(), null);
    }

    /**
     * What to read next.
     *
     * @param upTo the table's last key when the scan began, if known. The stream has the rows past it.
     * @param again the keys to read in place of the next range, if any
     */
    record Step(Target target, Cursor from, @Nullable RowKey upTo, Map<RowKey, Long> again) {}

    /** What holds once a chunk has arrived. {@code moves} is how many of them had been made good. */
    record Milestone(Cursor cursor, long moves, boolean done) {}

    Job(Target target, Cursor start) {
        this.target = target;
        this.sent = start;
        this.arrived = start;
    }

    Target target() {
        return target;
    }

    /** Where a later session must go on from. */
    Cursor safeCursor() {
        return moves == movesArrived ? arrived : Cursor.START;
    }

    boolean hasBegun() {
        return !sent.equals(Cursor.START);
    }

    boolean isSent() {
        return scanned && moved.isEmpty();
    }

    /** Moved keys and ranges take turns, so that neither starves. */
    Step next(int maxRows) {
        Map<RowKey, Long> again = new LinkedHashMap<>();
        if (scanned || scannedLast) {
            moved.entrySet().stream().limit(maxRows).forEach(entry -> again.put(entry.getKey(), entry.getValue()));
        }
        return new Step(target, sent, lastKey, again);
    }

    /** Starts over if the table is not ordered as it was. The reader has then read from the start. */
    void orderBy(ChunkPlan plan) {
        if (!sent.order.equals(plan.order())) {
            sent = new Cursor(plan.order(), plan.keyColumns(), null);
            restart();
        }
    }

    private void restart() {
        sent = new Cursor(sent.order, sent.keyColumns, null);
        lastKey = null;
        scanned = false;
        overflowed = false;
        moved.clear();
        movedBytes = 0;
    }

    /** Follows a change to the table, and returns whether {@link #safeCursor} has gone back. */
    boolean follow(Message.Relation relation, Message.Write write) {
        Tuple row = write.newRow();
        if (row == null
                || sent.keyColumns.isEmpty()
                || (write.oldRow() == null && write.operation() == Operation.UPDATE)
                || IntStream.range(0, row.size()).allMatch(row::isKnown)) {
            return false;
        }
        int[] places = RowKey.placesOf(sent.keyColumns, relation);
        RowKey from = RowKey.of(write.oldRow(), places);
        RowKey to = RowKey.of(row, places);
        if (to == null || to.equals(from) || (scanned && !moved.containsKey(from))) {
            return false;
        }
        boolean wasSafe = moves == movesArrived;
        moves++;
        overflowed |= movedBytes > MAX_MOVED_BYTES;
        if (!overflowed && moved.put(to, moves) == null) {
            movedBytes += to.heapBytes();
        }
        return wasSafe;
    }

    /** Moves past a chunk that is being sent. */
    Milestone pass(Chunk chunk) {
        scannedLast = chunk.again().isEmpty();
        if (scannedLast) {
            sent = new Cursor(sent.order, sent.keyColumns, chunk.end());
            lastKey = chunk.upTo();
            scanned = chunk.isLast();
        }
        chunk.again().forEach((key, move) -> {
            if (moved.remove(key, move)) {
                movedBytes -= key.heapBytes();
            }
        });
        if (scanned && overflowed) {
            restart();
        }
        return new Milestone(sent, moved.isEmpty() && !overflowed ? moves : -1, isSent());
    }

    void reach(Milestone milestone) {
        arrived = milestone.cursor;
        movesArrived = Math.max(movesArrived, milestone.moves);
    }
}
