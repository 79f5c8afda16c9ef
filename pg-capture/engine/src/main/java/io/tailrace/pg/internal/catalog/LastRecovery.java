package io.tailrace.pg.internal.catalog;

import io.tailrace.core.internal.Failure;
import io.tailrace.pg.internal.connection.Sql;

/**
 * Tells whether a server has been started after a crash, or from a copy of its running disk, since an earlier time.
 * Recovery resets all statistics, which a clean restart keeps, and the archiver's are the least likely to be reset by hand.
 *
 * @param startedAt when the postmaster was started, which stays when only a backend crashes
 * @param statisticsResetAt empty if the role may not see it, and then every restart counts
 */
public record LastRecovery(String startedAt, String statisticsResetAt) {
    private static final String TASK = "read when the server last recovered";

    public static LastRecovery of(Sql sql) {
        String startedAt = startOfRun(sql);
        try {
            String query = "SELECT coalesce(extract(epoch FROM stats_reset)::text, '') FROM pg_stat_archiver";
            return new LastRecovery(startedAt, sql.strings(TASK, query).get(0));
        } catch (Failure e) {
            if (Sql.endsSession(e)) {
                throw e;
            }
            return new LastRecovery(startedAt, "");
        }
    }

    /** When the postmaster was started, in epoch seconds with a fraction. */
    public static String startOfRun(Sql sql) {
        return sql.strings(TASK, "SELECT extract(epoch FROM pg_postmaster_start_time())::text")
                .get(0);
    }

    /** Whether the server has recovered since it gave that {@link #encode}d value. An empty one counts as never. */
    public boolean isAfter(String earlier) {
        return !earlier.isEmpty()
                && !earlier.startsWith(startedAt + ',')
                && (statisticsResetAt.isEmpty() || !earlier.endsWith(',' + statisticsResetAt));
    }

    public String encode() {
        return startedAt + ',' + statisticsResetAt;
    }
}
