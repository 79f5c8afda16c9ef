package io.tailrace.pg.internal.catalog;

import io.tailrace.core.internal.Failure;
import io.tailrace.pg.internal.connection.Sql;
import io.tailrace.pg.internal.offset.ServerRun;

/** Reads the server's present {@link ServerRun}. */
public final class ServerRuns {
    private static final String TASK = "read when the server last started";

    private ServerRuns() {}

    public static ServerRun present(Sql sql) {
        String startedAt = sql.strings(TASK, "SELECT extract(epoch FROM pg_postmaster_start_time())::text")
                .get(0);
        try {
            // The archiver's statistics are the least likely to be reset by hand.
            String query = "SELECT coalesce(extract(epoch FROM stats_reset)::text, '') FROM pg_stat_archiver";
            return new ServerRun(startedAt, sql.strings(TASK, query).get(0));
        } catch (Failure e) {
            if (Sql.endsSession(e)) {
                throw e;
            }
            return new ServerRun(startedAt, "");
        }
    }
}
