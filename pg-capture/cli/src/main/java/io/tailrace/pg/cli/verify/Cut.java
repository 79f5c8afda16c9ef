package io.tailrace.pg.cli.verify;

import io.tailrace.pg.internal.protocol.Lsn;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Which transactions a database snapshot sees. The log's order alone does not say, since a commit is written a moment
 * before it becomes visible, and much longer before under synchronous replication. Transaction ids have 32 bits here,
 * as in the records.
 *
 * @param start where the log ended before the snapshot was taken
 * @param end where it ended afterwards, so that no later commit is seen
 * @param writers the transactions that were writing just after {@code start}
 * @param xmax the snapshot sees neither this id nor a later one
 * @param running the earlier ids that it does not see
 */
record Cut(Lsn start, Lsn end, Set<Integer> writers, int xmax, Set<Integer> running) {
    /** Too little log for the ids to come round again, at more than four bytes for each. */
    private static final long SAME_EPOCH_BYTES = 16L << 30;

    /** Where a record lies. */
    enum Side {
        /** The snapshot has its change. */
        BEFORE,
        /** The row may be right with it or without it. */
        EITHER,
        AFTER
    }

    /**
     * The side of a change.
     *
     * @param xid its transaction, unless the record does not say
     * @param earlier whether the topic had it before {@code start}. It may then be of any age, and even from a history
     *     that a restore has undone.
     */
    Side sideOf(Lsn commit, @Nullable Integer xid, boolean earlier) {
        if (!end.isAfter(commit)) {
            return earlier ? Side.BEFORE : Side.AFTER;
        }
        if (xid == null) {
            return earlier || start.isAfter(commit) ? Side.BEFORE : Side.EITHER;
        }
        if (earlier && (!writers.contains(xid) || end.value() - commit.value() > SAME_EPOCH_BYTES)) {
            return Side.BEFORE;
        }
        return xid - xmax >= 0 || running.contains(xid) ? Side.AFTER : Side.BEFORE;
    }
}
