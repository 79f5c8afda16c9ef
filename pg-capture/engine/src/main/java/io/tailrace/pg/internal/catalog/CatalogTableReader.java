package io.tailrace.pg.internal.catalog;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import io.tailrace.pg.internal.config.CaptureConfig;
import io.tailrace.pg.internal.config.MaskRules;
import io.tailrace.pg.internal.connection.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/** Reads {@link CatalogTable}s. It takes no lock on a user's table. */
final class CatalogTableReader {
    private static final String TASK = "look for migrations";

    private static final String TREE = """
            WITH RECURSIVE tree (root, oid, parent, attachment, depth) AS (
                SELECT oid, oid, 0::oid, '0', 0 FROM unnest(?::oid[]) oid
                UNION ALL SELECT root, inhrelid, inhparent, i.xmin::text, depth + 1
                FROM tree JOIN pg_inherits i ON inhparent = tree.oid JOIN pg_class c ON c.oid = inhrelid AND relispartition)
            """;

    private static final String DIGEST = TREE + """
            SELECT concat_ws(' ',
                (SELECT sum(hashtext(concat(c.oid, ' ', c.xmin, ' ', attachment))) FROM tree JOIN pg_class c ON c.oid = tree.oid),
                (SELECT sum(hashtext(concat(attrelid, ' ', attnum, ' ', a.xmin)))
                    FROM tree JOIN pg_attribute a ON attrelid = tree.oid AND attnum > 0 WHERE depth = 0),
                (SELECT sum(hashtext(concat(oid, ' ', xmin))) FROM pg_enum),
                (SELECT sum(hashtext(concat(attrelid, ' ', attnum, ' ', a.xmin)))
                    FROM pg_class c JOIN pg_attribute a ON attrelid = c.oid WHERE relkind = 'c'),
                (SELECT sum(hashtext(concat(oid, ' ', xmin))) FROM pg_publication))
            """;

    /**
     * ATTACH PARTITION updates the catalog's row of every column, while PARTITION OF writes each once. A command id of
     * 0 shows that only past the {@link ReplayHorizon}.
     */
    private static final String PARTITIONS = TREE + """
            SELECT root, c.oid, nspname, relname, relkind = 'p' AS partitioned, parent, relnatts, relfilenode, attachment,
                c.xmin::text AS version, s.xmin::text AS creation, relpersistence = 'p' AND relkind <> 'f' AS logged,
                NOT EXISTS (SELECT FROM pg_attribute a
                    WHERE attrelid = c.oid AND attnum > 0 AND a.xmin = s.xmin AND a.cmin = s.cmin
                        AND (s.cmin::text <> '0'
                            OR age(s.xmin) <= txid_snapshot_xmax(txid_current_snapshot()) - ?::bigint)) AS attached,
                relpages > 0 AS has_pages,
                reltuples = 0 AND nullif(pg_stat_get_tuples_inserted(c.oid), 0) = pg_stat_get_tuples_deleted(c.oid) AS emptied,
                ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND %s) AS filling
            FROM tree JOIN pg_class c ON c.oid = tree.oid JOIN pg_namespace n ON n.oid = relnamespace
                JOIN pg_attribute s ON s.attrelid = c.oid AND s.attnum = -1
            ORDER BY depth, c.oid
            """;

    private static final String COLUMNS = """
            SELECT attrelid, attnum, attname, atttypid, atttypmod, a.xmin::text AS version, attinhcount > 0 AS inherited,
                %s AS published
            FROM pg_attribute a, (SELECT ?::name AS publication) wanted
            WHERE attrelid = ANY (?::oid[]) AND attnum > 0 AND NOT attisdropped ORDER BY attnum
            """;

    /** The types that each of the user's column types is made of. */
    static final String USED_TYPES = """
            WITH RECURSIVE used (column_type, type) AS (
                SELECT atttypid, atttypid FROM pg_attribute WHERE attrelid = ANY (?::oid[]) AND atttypid >= 16384
                UNION SELECT column_type, part FROM used JOIN pg_type t ON t.oid = type, LATERAL (
                    SELECT typbasetype UNION ALL SELECT typelem
                    UNION ALL SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0) parts (part)
                WHERE part >= 16384)
            """;

    private static final String LABELS =
            USED_TYPES + "SELECT column_type, e.oid, enumlabel FROM used JOIN pg_enum e ON enumtypid = type";

    /** A composite value's text has a place for each attribute that its type has today. Dropped ones show that it had others. */
    private static final String ATTRIBUTES = USED_TYPES + """
            SELECT column_type, string_agg(concat(type, '.', attnum, attisdropped), ' ' ORDER BY type, attnum),
                bool_or(NOT a.xmin = t.xmin AND age(a.xmin) BETWEEN 0 AND age(?::text::xid))
            FROM used JOIN pg_type t ON t.oid = type JOIN pg_attribute a ON attrelid = typrelid AND attnum > 0
            GROUP BY 1
            """;

    private final Sql sql;
    private final CaptureConfig config;
    private final KnownTables knownTables;

    private record PartitionRow(long root, CatalogTable.Partition partition, List<String> filling) {}

    private record ColumnRow(
            long table,
            int number,
            String name,
            long type,
            int modifier,
            long version,
            boolean inherited,
            boolean published) {}

    private record LabelRow(long type, long oid, String label) {}

    /** The attributes of the composite types in a column's type, and whether one was altered since the last reading. */
    private record Composites(String attributes, boolean altered) {
        static final Composites NONE = new Composites("", false);
    }

    CatalogTableReader(Sql sql, CaptureConfig config, KnownTables knownTables) {
        this.sql = sql;
        this.config = config;
        this.knownTables = knownTables;
    }

    /** Changes whenever a reading of these tables would. */
    String digest(Collection<Long> oids) {
        return sql.strings(TASK, DIGEST, Sql.array(oids)).get(0);
    }

    /** Every transaction with an earlier id has ended. The id has 32 bits, as in a row. */
    long oldestRunningXid() {
        return sql.query(TASK, "SELECT txid_snapshot_xmin(txid_current_snapshot()) % 4294967296", row -> row.getLong(1))
                .get(0);
    }

    /** Reads those of the tables that exist, all as of one moment. */
    CatalogTable.Reading read(Collection<Long> oids) {
        String array = Sql.array(oids);
        sql.execute(TASK, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
        long oldestRunningXid = oldestRunningXid();
        long walEnd = Cluster.walEnd(sql).value();
        String partitionsQuery = PARTITIONS.formatted(sql.since(11) ? "atthasmissing" : "false");
        Map<Long, List<PartitionRow>> partitions =
                sql
                        .query(
                                TASK,
                                partitionsQuery,
                                this::readPartition,
                                array,
                                knownTables.replayHorizon().xid())
                        .stream()
                        .collect(groupingBy(PartitionRow::root));
        Map<Long, List<ColumnRow>> columns = sql
                .query(
                        TASK,
                        COLUMNS.formatted(Publication.isPublishedColumn(sql)),
                        this::readColumn,
                        config.source().publication(),
                        array)
                .stream()
                .collect(groupingBy(ColumnRow::table));
        Map<Long, SortedMap<Long, String>> labels = new HashMap<>();
        sql.query(TASK, LABELS, row -> new LabelRow(row.getLong(1), row.getLong(2), row.getString(3)), array)
                .forEach(row -> labels.computeIfAbsent(row.type, type -> new TreeMap<>())
                        .put(row.oid, row.label));
        Map<Long, Composites> composites = sql
                .query(
                        TASK,
                        ATTRIBUTES,
                        row -> Map.entry(row.getLong(1), new Composites(row.getString(2), row.getBoolean(3))),
                        array,
                        knownTables.endedBefore())
                .stream()
                .collect(toMap(Map.Entry::getKey, Map.Entry::getValue));
        sql.execute(TASK, "COMMIT");

        Map<Long, CatalogTable> tables = new HashMap<>();
        partitions.forEach((oid, rows) ->
                tables.put(oid, tableOf(rows, columns.getOrDefault(oid, List.of()), labels, composites)));
        return new CatalogTable.Reading(tables, oldestRunningXid, walEnd);
    }

    private PartitionRow readPartition(ResultSet row) throws SQLException {
        return new PartitionRow(
                row.getLong("root"),
                new CatalogTable.Partition(
                        UserTable.tableOf(row),
                        row.getLong("parent"),
                        row.getInt("relnatts"),
                        row.getLong("relfilenode"),
                        row.getLong("attachment"),
                        row.getLong("version"),
                        row.getLong("creation"),
                        row.getBoolean("logged"),
                        row.getBoolean("attached"),
                        row.getBoolean("has_pages"),
                        row.getBoolean("emptied")),
                Sql.stringsOf(row, "filling"));
    }

    private ColumnRow readColumn(ResultSet row) throws SQLException {
        return new ColumnRow(
                row.getLong("attrelid"),
                row.getInt("attnum"),
                row.getString("attname"),
                row.getLong("atttypid"),
                row.getInt("atttypmod"),
                row.getLong("version"),
                row.getBoolean("inherited"),
                row.getBoolean("published"));
    }

    private CatalogTable tableOf(
            List<PartitionRow> partitions,
            List<ColumnRow> columns,
            Map<Long, SortedMap<Long, String>> labels,
            Map<Long, Composites> composites) {
        PublishedTable root = partitions.get(0).partition.table();
        Optional<ChildTable> child = knownTables.children().find(root.oid());
        String table = child.map(ChildTable::parent).orElse(root).qualifiedName();
        Set<String> filling = new HashSet<>();
        partitions.forEach(row -> filling.addAll(row.filling));
        return new CatalogTable(
                columns.stream()
                        .map(column -> new CatalogTable.Column(
                                column.number,
                                column.name,
                                child.isPresent() && !column.inherited
                                        ? 0
                                        : encodingOf(
                                                table,
                                                column,
                                                composites.getOrDefault(column.type, Composites.NONE).attributes),
                                TypeHashes.ofType(column.type, column.modifier),
                                column.version,
                                labels.getOrDefault(column.type, new TreeMap<>()),
                                filling.contains(column.name),
                                composites.getOrDefault(column.type, Composites.NONE).altered))
                        .toList(),
                partitions.stream().map(PartitionRow::partition).toList());
    }

    /** The hash is stored, so it depends on nothing that may differ between two runs. */
    private int encodingOf(String table, ColumnRow column, String attributes) {
        Set<String> ruleNames = new HashSet<>(Set.of(table + '.' + column.name));
        knownTables.columnsOf(column.table).hidden().stream()
                .filter(hidden -> hidden.number() == column.number)
                .forEach(hidden -> ruleNames.add(hidden.matchedAs()));
        boolean shown = config.selection().shows(table, column.name)
                && ruleNames.stream().noneMatch(config.selection()::excludesColumn);
        if (!column.published || !(shown || mayBeInKey(table, column))) {
            return 0;
        }
        int mask = config.masks().of(ruleNames).map(MaskRules.Rule::fingerprint).orElse(0);
        return Objects.hash(TypeHashes.ofType(column.type, column.modifier), mask, attributes) * 2 + 1;
    }

    /** An excluded column is still sent in a key. A table is first read here before any key of it has been sent. */
    private boolean mayBeInKey(String table, ColumnRow column) {
        long keyed = knownTables
                .children()
                .find(column.table)
                .map(child -> child.parent().oid())
                .orElse(column.table);
        return knownTables.sentKey(column.table).contains(column.name)
                || config.selection().keysBy(table, column.name)
                || knownTables.columnsOf(keyed).keys().stream()
                        .anyMatch(key -> key.primaryRank() >= 0 && key.name().equals(column.name));
    }
}
