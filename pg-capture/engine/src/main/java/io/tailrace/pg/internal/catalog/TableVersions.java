package io.tailrace.pg.internal.catalog;

import static java.util.stream.Collectors.toMap;

import io.tailrace.pg.internal.connection.Sql;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;

/** Tells whether tables have been altered, without locking them. */
public final class TableVersions {
    private static final String VERSIONS = """
            SELECT c.oid, concat(c.xmin, ' ', n.xmin,
                ARRAY(SELECT xmin FROM pg_attribute WHERE attrelid = c.oid ORDER BY attnum),
                ARRAY(SELECT xmin FROM pg_index WHERE indrelid = c.oid AND indisunique ORDER BY indexrelid),
                ARRAY(SELECT xmin FROM pg_inherits WHERE inhrelid = c.oid ORDER BY inhseqno),
                ARRAY(SELECT xmin FROM pg_publication_rel WHERE prrelid = c.oid ORDER BY prpubid))
            FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid =
            """;

    private static final String NAME = """
            SELECT c.oid, nspname, relname, relkind = 'p' AS partitioned
            FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = ?::oid
            """;

    private TableVersions() {}

    /**
     * A text for each of the tables that exists. It changes whenever the table is renamed, truncated or rewritten, and
     * with its columns, its keys, its parents and its place in a publication.
     */
    public static Map<Long, String> of(Sql sql, Collection<Long> oids) {
        return sql
                .query(
                        "look at the tables",
                        VERSIONS + "ANY (?::oid[])",
                        row -> Map.entry(row.getLong(1), row.getString(2)),
                        Sql.array(oids))
                .stream()
                .collect(toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    /** The same for one table. It is empty if the table has been dropped. */
    public static String of(Sql sql, long oid) {
        // With an array the server would plan it at each call, which takes five times as long as running it.
        return sql.query("look at the tables", VERSIONS + "?::oid", row -> row.getString(2), oid).stream()
                .findFirst()
                .orElse("");
    }

    /** A table under its present name, or nothing if it has been dropped. */
    public static Optional<PublishedTable> nameOf(Sql sql, long oid) {
        return sql.query("look at the tables", NAME, UserTable::tableOf, oid).stream()
                .findFirst();
    }
}
