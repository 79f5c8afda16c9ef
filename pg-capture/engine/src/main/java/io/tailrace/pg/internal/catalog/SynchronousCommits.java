package io.tailrace.pg.internal.catalog;

import io.tailrace.pg.internal.connection.Sql;
import io.tailrace.pg.internal.protocol.Lsn;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a confirmation of the slot from releasing a commit that waits for a synchronous standby. A star in {@code
 * synchronous_standby_names} matches every walsender, so the server would take the confirmation for a standby's, and
 * tell the application that its commit is replicated.
 *
 * <p>An ordinary role cannot see which transactions wait. So under a star a position is confirmed only once all that
 * were open when the WAL had reached it have ended. One thread looks, and any may ask for the limit.
 */
public final class SynchronousCommits {
    /** Shorter than the time between keepalives, so that an idle stream looks at each of them. */
    private static final Duration PAUSE = Duration.ofMillis(500);

    /** A standby's own walsenders are never synchronous. */
    private static final String WAL_END_UNDER_STAR = """
            SELECT pg_current_wal_flush_lsn()::text
            WHERE strpos(current_setting('synchronous_standby_names'), '*') > 0 AND NOT pg_is_in_recovery()
            """;

    private final Sql sql;
    private long dueNanos;
    private @Nullable Candidate candidate;
    private volatile @Nullable Lsn limit;

    /** A position, and the transactions that were open when the WAL had reached it. */
    private record Candidate(Lsn lsn, Set<Long> open) {}

    public SynchronousCommits(Sql sql) {
        this.sql = sql;
        look();
    }

    /** This position, or the furthest before it that may be confirmed. */
    public Lsn limit(Lsn lsn) {
        Lsn furthest = limit;
        return furthest != null && lsn.isAfter(furthest) ? furthest : lsn;
    }

    public void lookIfDue() {
        if (System.nanoTime() - dueNanos >= 0) {
            look();
        }
    }

    private void look() {
        dueNanos = System.nanoTime() + PAUSE.toNanos();
        List<String> walEnd = sql.strings("read [synchronous_standby_names]", WAL_END_UNDER_STAR);
        if (walEnd.isEmpty()) {
            candidate = null;
            limit = null;
            return;
        }
        if (limit == null) {
            limit = Lsn.NONE;
        }
        // This comes second, so it has every transaction that is still waiting with its commit before that end.
        Set<Long> open = OpenTransactions.all(sql);
        if (candidate != null) {
            if (!Collections.disjoint(candidate.open, open)) {
                return;
            }
            limit = candidate.lsn;
        }
        candidate = new Candidate(Lsn.parse(walEnd.get(0)), open);
        if (open.isEmpty()) {
            limit = candidate.lsn;
        }
    }
}
