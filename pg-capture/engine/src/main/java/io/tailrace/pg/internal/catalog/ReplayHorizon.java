package io.tailrace.pg.internal.catalog;

import io.tailrace.pg.internal.connection.Sql;
import io.tailrace.pg.internal.offset.ServerRun;

/**
 * Tells the transactions that a server ran itself from those that it may have replayed from the WAL, after a crash or as a
 * standby. The WAL has no command ids, so a replayed row's {@code cmin} is 0 whichever command wrote it.
 *
 * @param lastReplay changes whenever the server has replayed more. It is empty while it still does.
 * @param xid the server has itself run every transaction from this one on. The id has 64 bits.
 */
record ReplayHorizon(String lastReplay, long xid) {
    static final ReplayHorizon UNKNOWN = new ReplayHorizon("", Long.MAX_VALUE);

    private static final String SESSION = " in session ";

    private static final String NOW =
            "SELECT txid_snapshot_xmax(txid_current_snapshot()) WHERE NOT pg_is_in_recovery()";

    /** Whether the server has recovered or been replaced since then. A new session alone is no sign of that. */
    boolean hasReplayedSince(ReplayHorizon earlier) {
        return !earlier.lastReplay.isEmpty()
                && !lastReplay.split(SESSION, -1)[0].equals(earlier.lastReplay.split(SESSION, -1)[0]);
    }

    /** This horizon if it still holds, and otherwise the present one. It holds for the session, which a crash would end. */
    ReplayHorizon renewed(Sql sql, long timeline) {
        ServerRun run = ServerRuns.present(sql);
        // Recovery resets the statistics. If they are hidden, only a session that lasts shows that there was none.
        String recovery =
                run.statisticsResetAt().isEmpty() ? run.startedAt() + SESSION + sql.pid() : run.statisticsResetAt();
        return sql
                .query(
                        "read the next transaction id",
                        NOW,
                        row -> new ReplayHorizon(timeline + " " + recovery, row.getLong(1)))
                .stream()
                .map(now -> now.lastReplay.equals(lastReplay) ? this : now)
                .findFirst()
                .orElse(UNKNOWN);
    }
}
