package io.tailrace.pg.internal.catalog;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import io.tailrace.core.Operation;
import io.tailrace.pg.internal.config.CaptureConfig;
import io.tailrace.pg.internal.connection.Sql;
import java.util.Collection;
import java.util.HashSet;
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

    private static final String HAS_NO_COUNTS =
            "SELECT 1 WHERE pg_is_in_recovery() OR NOT current_setting('track_counts')::boolean";

    private static final String REMEDY = ", and only its inserts are published; give it a primary key that is not"
            + " deferrable, or REPLICA IDENTITY FULL, and a publication that publishes updates and deletes. On PostgreSQL"
            + " 18 the identity may have no unpublished generated column";

    private final Sql sql;
    private final CaptureConfig config;
    private final KnownTables knownTables;
    private final Set<Long> reportedUncounted = new HashSet<>();

    InsertOnlyTables(Sql sql, CaptureConfig config, KnownTables knownTables) {
        this.sql = sql;
        this.config = config;
        this.knownTables = knownTables;
    }

    void onCountsLost() {
        String cause =
                "the server has crashed or failed over, and lost the statistics that show whether rows were updated or deleted";
        watched().values().forEach(table -> mark(table, cause));
    }

    void check() {
        Map<Long, TrackedTable> watched = watched();
        if (watched.isEmpty()) {
            return;
        }
        boolean counts =
                sql.strings("read the tables' statistics", HAS_NO_COUNTS).isEmpty();
        changedRows(watched.keySet()).forEach((oid, count) -> {
            TrackedTable table = requireNonNull(watched.get(oid));
            if (count != table.changedRows() && count > 0) {
                mark(table, "rows were updated or deleted");
            } else if (!counts && reportedUncounted.add(oid)) {
                mark(
                        table,
                        "the server is a standby or has [track_counts] off, so no statistics show whether rows are updated"
                                + " or deleted");
            }
            knownTables.track(oid, table.publishedAs(table.name(), table.membership(), count));
        });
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
