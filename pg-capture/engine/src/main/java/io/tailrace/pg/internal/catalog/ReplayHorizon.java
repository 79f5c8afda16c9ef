package io.tailrace.pg.internal.catalog;

import io.tailrace.pg.internal.connection.Sql;

/**
 * Tells the transactions that a server ran itself from those that it may have replayed from the WAL, after a crash or as a
 * standby. The WAL has no command ids, so a replayed row's {@code cmin} is 0 whichever command wrote it.
 *
 * @param lastReplay changes whenever the server has replayed more. It is empty while it still does.
 * @param xid the server has itself run every transaction from this one on. The id has 64 bits.
 */
record ReplayHorizon(String lastReplay, long xid) {
    static final ReplayHorizon UNKNOWN = new ReplayHorizon("", Long.MAX_VALUE);

    private static final String NOW =
            "SELECT txid_snapshot_xmax(txid_current_snapshot()) WHERE NOT pg_is_in_recovery()";

    /** This horizon if it still holds, and otherwise the present one. It holds for the session, which a crash would end. */
    ReplayHorizon renewed(Sql sql, String presentReplay) {
        return sql.query("read the next transaction id", NOW, row -> row.getLong(1)).stream()
                .map(next -> presentReplay.equals(lastReplay) ? this : new ReplayHorizon(presentReplay, next))
                .findFirst()
                .orElse(UNKNOWN);
    }
}
