package io.tailrace.pg.internal.catalog;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import io.tailrace.core.Operation;
import io.tailrace.pg.internal.config.CaptureConfig;
import io.tailrace.pg.internal.config.Key;
import io.tailrace.pg.internal.connection.Sql;
import java.util.Collection;
import java.util.Map;
import java.util.Set;

/**
 * Watches the tables of which only inserts are published. Nothing but the server's statistics shows their updates and
 * deletes, so such a table is also out of step when those are lost or not kept.
 */
final class InsertOnlyTables {
    /** The counts include what was rolled back. */
    private static final String CHANGED_ROWS = """
            WITH RECURSIVE tree (root, oid) AS (
                SELECT oid, oid FROM unnest(?::oid[]) oid
                UNION SELECT root, inhrelid FROM tree JOIN pg_inherits ON inhparent = tree.oid
                    JOIN pg_class c ON c.oid = inhrelid AND relispartition)
            SELECT root, sum(pg_stat_get_tuples_updated(oid) * ? + pg_stat_get_tuples_deleted(oid) * ?) FROM tree GROUP BY 1
            """;

    /** Resetting the counts of one table also sets the database's time. */
    private static final String LAST_RESET = """
            SELECT coalesce(extract(epoch FROM pg_stat_get_db_stat_reset_time(oid))::text, '') FROM pg_database
            WHERE datname = current_database() AND current_setting('track_counts')::boolean AND NOT pg_is_in_recovery()
            """;

    private static final String NOT_COUNTING = "none";

    private static final String REMEDY = ", and only its inserts are published; give it a primary key that is not"
            + " deferrable, or REPLICA IDENTITY FULL, and a publication that publishes updates and deletes. On PostgreSQL"
            + " 18 the identity may have no unpublished generated column";

    private final Sql sql;
    private final CaptureConfig config;
    private final KnownTables knownTables;

    InsertOnlyTables(Sql sql, CaptureConfig config, KnownTables knownTables) {
        this.sql = sql;
        this.config = config;
        this.knownTables = knownTables;
    }

    void check() {
        Map<Long, TrackedTable> watched = watched();
        changedRows(watched.keySet()).forEach((oid, count) -> {
            TrackedTable table = requireNonNull(watched.get(oid));
            if (count != table.changedRows() && count > 0) {
                mark(table, "rows were updated or deleted");
            }
            knownTables.track(oid, table.publishedAs(table.name(), table.membership(), count));
        });
        // Before PostgreSQL 15, each reading has the server write the database's statistics to a file.
        if (!watched.isEmpty() || sql.since(15)) {
            checkCountsKept(watched.keySet());
        }
    }

    /**
     * Marks the tables whose counts may have lost something since the last call. It follows the reading of the counts, so
     * that no reset comes unseen between the two.
     *
     * @param captured the tables that were captured at that call. Any other has its rows still to be read.
     */
    void checkCountsKept(Set<Long> captured) {
        if (knownTables.lastRecovery().isEmpty()) {
            // This is a tail, which has no topic to keep in step.
            return;
        }
        String earlier = knownTables.countingPeriod();
        String now = countingPeriod();
        if (!earlier.isEmpty() && !earlier.equals(now) && !now.equals(NOT_COUNTING)) {
            String cause = earlier.equals(NOT_COUNTING)
                    ? "for a time the server kept no statistics that show whether rows were updated or deleted"
                    : "the server has lost the statistics that show whether rows were updated or deleted, through a"
                            + " crash, a failover or a reset";
            watched().entrySet().stream()
                    .filter(entry -> captured.contains(entry.getKey()))
                    .forEach(entry -> mark(entry.getValue(), cause));
        }
        knownTables.setCountingPeriod(now);
    }

    /** Names the time through which the counts have only grown. It is empty if that is not known yet. */
    private String countingPeriod() {
        return sql.strings("read the tables' statistics", LAST_RESET).stream()
                // Before PostgreSQL 15 the time is set, with no reset, when the first counts of a database arrive.
                .map(resetAt -> resetAt.isEmpty() && !sql.since(15) ? "" : knownTables.lastRecovery() + " " + resetAt)
                .findFirst()
                .orElse(NOT_COUNTING);
    }

    /** The cause and the remedy for each table that is out of step for as long as the server counts nothing. */
    Map<String, String> outOfStepCauses() {
        String cause =
                "only its inserts are published, and no statistics show whether its rows are changed on a standby"
                        + " or with [track_counts] off; give it a replica identity, or add it to " + Key.ACCEPTED;
        return knownTables.countingPeriod().equals(NOT_COUNTING)
                ? watched().values().stream().collect(toMap(TrackedTable::name, table -> cause, (a, b) -> a))
                : Map.of();
    }

    private Map<Long, TrackedTable> watched() {
        boolean wantsNeither =
                config.selection().skips(Operation.UPDATE) && config.selection().skips(Operation.DELETE);
        Map<Long, TrackedTable> tracked = knownTables.tracked();
        tracked.values().removeIf(table -> wantsNeither || !table.insertsOnly());
        return tracked;
    }

    private void mark(TrackedTable table, String cause) {
        knownTables.outOfStep().markUntilAccepted(table.name(), cause + REMEDY, Cluster.walEnd(sql));
    }

    Map<Long, Long> changedRows(Collection<Long> oids) {
        if (oids.isEmpty()) {
            return Map.of();
        }
        return sql
                .query(
                        "read the tables' statistics",
                        CHANGED_ROWS,
                        row -> Map.entry(row.getLong(1), row.getLong(2)),
                        Sql.array(oids),
                        config.selection().skips(Operation.UPDATE) ? 0 : 1,
                        config.selection().skips(Operation.DELETE) ? 0 : 1)
                .stream()
                .collect(toMap(Map.Entry::getKey, Map.Entry::getValue));
    }
}
