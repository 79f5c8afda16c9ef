package io.tailrace.pg.internal.catalog;

import static java.util.stream.Collectors.toSet;

import io.tailrace.core.Operation;
import io.tailrace.pg.internal.config.ConnectorConfig;
import io.tailrace.pg.internal.connection.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads the connector's publication. */
public final class Publication {
    private static final String PUBLICATION = """
            SELECT *, obj_description(oid, 'pg_publication') AS comment
            FROM pg_publication WHERE pubname = ?
            """;
    private static final String TABLES = """
            SELECT c.oid, nspname, relname, relkind = 'p' AS partitioned, %s
            FROM pg_publication_tables p JOIN pg_namespace n ON nspname = schemaname
                JOIN pg_class c ON relnamespace = n.oid AND relname = tablename
            WHERE pubname = ? ORDER BY nspname, relname
            """;

    private final Sql sql;
    private final ConnectorConfig config;

    /** What a publication says of itself. {@code leftOut} has the operations that it does not publish. */
    record Header(
            boolean allTables,
            List<Operation> leftOut,
            @Nullable String comment) {}

    public Publication(Sql sql, ConnectorConfig config) {
        this.sql = sql;
        this.config = config;
    }

    Optional<Header> find() {
        return sql.query(task(), PUBLICATION, this::readHeader, name()).stream().findFirst();
    }

    private Header readHeader(ResultSet row) throws SQLException {
        List<Operation> leftOut = new ArrayList<>();
        for (Operation operation : List.of(Operation.INSERT, Operation.UPDATE, Operation.DELETE)) {
            if (!row.getBoolean("pub" + operation.name().toLowerCase(Locale.ROOT))) {
                leftOut.add(operation);
            }
        }
        if (sql.since(11) && !row.getBoolean("pubtruncate")) {
            leftOut.add(Operation.TRUNCATE);
        }
        return new Header(row.getBoolean("puballtables"), leftOut, row.getString("comment"));
    }

    /** The captured tables. Without a publication, which only a lone snapshot can do, those that one would have. */
    public List<PublishedTable> capturedTables() {
        if (find().isEmpty()) {
            return wanted(UserTable.all(sql), config.source().viaPartitionRoot() && sql.since(13));
        }
        String query = TABLES.formatted(
                sql.since(15) ? "attnames::text[], rowfilter" : "NULL::text[] AS attnames, NULL AS rowfilter");
        return sql.query(task(), query, this::readTable, name()).stream()
                .filter(this::captures)
                .toList();
    }

    private PublishedTable readTable(ResultSet row) throws SQLException {
        return new PublishedTable(
                row.getLong("oid"),
                row.getString("nspname"),
                row.getString("relname"),
                row.getBoolean("partitioned"),
                Sql.stringsOf(row, "attnames"),
                sql.since(18),
                row.getString("rowfilter"));
    }

    /** The tables to list: with {@code viaRoot} the topmost of each partition tree, else its leaves. */
    List<PublishedTable> wanted(Map<Long, UserTable> all, boolean viaRoot) {
        Set<Long> selected = selected(all);
        return all.values().stream()
                .filter(found -> selected.contains(found.table().oid()))
                .filter(found -> viaRoot
                        ? found.ancestors().stream().noneMatch(selected::contains)
                        : !found.table().partitioned())
                .map(UserTable::table)
                .toList();
    }

    Set<Long> selected(Map<Long, UserTable> all) {
        return all.values().stream()
                .map(UserTable::table)
                .filter(this::captures)
                .map(PublishedTable::oid)
                .collect(toSet());
    }

    private boolean captures(PublishedTable table) {
        return config.selection().captures(table.schema(), table.name());
    }

    private String name() {
        return config.source().publication();
    }

    private String task() {
        return "read publication [" + name() + "]";
    }
}
