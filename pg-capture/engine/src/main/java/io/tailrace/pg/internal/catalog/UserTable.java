package io.tailrace.pg.internal.catalog;

import io.tailrace.pg.internal.connection.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A table that could be published.
 *
 * @param ancestors the OIDs of the tables that it is a partition of, at any depth
 * @param identified whether it has a replica identity, without which publishing it makes its updates and deletes fail
 */
record UserTable(PublishedTable table, List<Long> ancestors, boolean identified) {
    private static final String TABLES = """
            WITH RECURSIVE lineage (child, ancestor) AS (
                SELECT inhrelid, inhparent FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid WHERE relispartition
                UNION ALL SELECT child, inhparent FROM lineage JOIN pg_inherits ON inhrelid = ancestor)
            SELECT c.oid, nspname, relname, relkind = 'p' AS partitioned, ancestors,
                relreplident = 'f' OR EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indimmediate
                    AND (relreplident = 'd' AND indisprimary OR relreplident = 'i' AND indisreplident)) AS identified
            FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
                LEFT JOIN (SELECT child, array_agg(ancestor::text) AS ancestors FROM lineage GROUP BY 1) l ON child = c.oid
            WHERE relkind IN ('r', 'p') AND relpersistence = 'p' AND c.oid >= 16384 AND nspname <> 'information_schema'
            ORDER BY nspname, relname
            """;

    /** All of them by OID, in the order of their names. */
    static Map<Long, UserTable> all(Sql sql) {
        Map<Long, UserTable> all = new LinkedHashMap<>();
        sql.query("list the tables", TABLES, UserTable::read).forEach(found -> all.put(found.table.oid(), found));
        return all;
    }

    private static UserTable read(ResultSet row) throws SQLException {
        return new UserTable(
                new PublishedTable(
                        row.getLong("oid"),
                        row.getString("nspname"),
                        row.getString("relname"),
                        row.getBoolean("partitioned"),
                        List.of(),
                        false,
                        null),
                Sql.stringsOf(row, "ancestors").stream().map(Long::valueOf).toList(),
                row.getBoolean("identified"));
    }

    /** Whether this table, or one that it is a partition of, is among these. */
    boolean isUnder(Set<Long> oids) {
        return oids.contains(table.oid()) || ancestors.stream().anyMatch(oids::contains);
    }
}
