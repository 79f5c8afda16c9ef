package io.tailrace.pg.internal.catalog;

import static java.util.stream.Collectors.toSet;

import io.tailrace.pg.internal.connection.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A table that could be published.
 *
 * @param ancestors the OIDs of the tables that it is a partition of, at any depth
 * @param identified whether it has a replica identity, without which publishing it makes its updates and deletes fail
 * @param generatedIdentity whether that has a stored generated column, which PostgreSQL 18 then needs to be published
 * @param version changes with most changes to its definition
 * @param renamed whether it may have had another name or schema
 */
record UserTable(
        PublishedTable table,
        List<Long> ancestors,
        boolean identified,
        boolean generatedIdentity,

        long version,
        boolean renamed) {
    private static final String GENERATED_IN_IDENTITY = """
            ARRAY(SELECT attgenerated::text FROM pg_attribute WHERE attrelid = c.oid AND attgenerated <> '' AND NOT attisdropped
                AND (relreplident = 'f' OR EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND attnum = ANY (indkey)
                    AND (relreplident = 'd' AND indisprimary OR relreplident = 'i' AND indisreplident))))
            """;

    private static final String TABLES = """
            WITH RECURSIVE lineage (child, ancestor) AS (
                SELECT inhrelid, inhparent FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid WHERE relispartition
                UNION ALL SELECT child, inhparent FROM lineage JOIN pg_inherits ON inhrelid = ancestor)
            SELECT c.oid, nspname, relname, relkind = 'p' AS partitioned, ancestors,
                relreplident = 'f' OR EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indimmediate AND indisvalid
                    AND (relreplident = 'd' AND indisprimary OR relreplident = 'i' AND indisreplident)) AS identified,
                %s AS generated, c.xmin::text AS version,
                NOT EXISTS (SELECT FROM pg_type t, pg_attribute a
                    WHERE t.oid = reltype AND attrelid = c.oid AND attnum = -1 AND t.xmin = a.xmin) AS renamed
            FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
                LEFT JOIN (SELECT child, array_agg(ancestor::text) AS ancestors FROM lineage GROUP BY 1) l ON child = c.oid
            WHERE relkind IN ('r', 'p') AND relpersistence = 'p' AND c.oid >= 16384 AND nspname <> 'information_schema'
                AND %s
            ORDER BY nspname, relname
            """;

    /** All of them by OID, in the order of their names. */
    static Map<Long, UserTable> all(Sql sql) {
        return where(sql, "true");
    }

    /** One table and its partitions, as {@link #all} has them. */
    static Map<Long, UserTable> withPartitions(Sql sql, long oid) {
        return where(
                sql,
                "c.oid = ANY (ARRAY(SELECT child FROM lineage WHERE ancestor = '" + oid + "') || '" + oid + "'::oid)");
    }

    private static Map<Long, UserTable> where(Sql sql, String condition) {
        Map<Long, UserTable> all = new LinkedHashMap<>();
        String query = TABLES.formatted(sql.since(18) ? GENERATED_IN_IDENTITY : "NULL::text[]", condition);
        sql.query("list the tables", query, UserTable::read).forEach(found -> all.put(found.table.oid(), found));
        return all;
    }

    private static UserTable read(ResultSet row) throws SQLException {
        List<String> generated = Sql.stringsOf(row, "generated");
        return new UserTable(
                tableOf(row),
                Sql.stringsOf(row, "ancestors").stream().map(Long::valueOf).toList(),
                // A virtual column cannot be published.
                row.getBoolean("identified") && !generated.contains("v"),
                generated.contains("s"),
                row.getLong("version"),
                row.getBoolean("renamed"));
    }

    static PublishedTable tableOf(ResultSet row) throws SQLException {
        return new PublishedTable(
                row.getLong("oid"),
                row.getString("nspname"),
                row.getString("relname"),
                row.getBoolean("partitioned"),
                List.of(),
                false,
                null);
    }

    /** Whether this table, or one that it is a partition of, is among these. */
    boolean isUnder(Set<Long> oids) {
        return oids.contains(table.oid()) || ancestors.stream().anyMatch(oids::contains);
    }

    /** Those that hold rows, and whose updates and deletes PostgreSQL would refuse once they are published. */
    static List<UserTable> unidentified(Map<Long, UserTable> all, boolean generatedArePublished) {
        return all.values().stream()
                .filter(found -> !found.table.partitioned())
                .filter(found -> !found.identified || (found.generatedIdentity && !generatedArePublished))
                .toList();
    }

    /** The OIDs of these tables, and of those that they are partitions of. */
    static Set<Long> withAncestors(List<UserTable> tables) {
        return tables.stream()
                .flatMap(found -> Stream.concat(Stream.of(found.table.oid()), found.ancestors.stream()))
                .collect(toSet());
    }
}
