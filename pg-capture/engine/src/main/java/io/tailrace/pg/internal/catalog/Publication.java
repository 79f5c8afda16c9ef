package io.tailrace.pg.internal.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import io.tailrace.core.Operation;
import io.tailrace.pg.internal.config.CaptureConfig;
import io.tailrace.pg.internal.config.SourceConfig;
import io.tailrace.pg.internal.connection.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads the connector's publication, and the one beside it that publishes only inserts. That has the tables whose
 * updates and deletes PostgreSQL would refuse if they were published.
 */
public final class Publication {
    /** The comment that tells a publication which follows the selection from one that is left as it is. */
    public static final String MANAGED = "Managed by Tailrace";

    /** The comment of the publication for inserts. A slot can read only one that is as old as the changes that it holds. */
    public static final String FOR_INSERTS = "Managed by Tailrace, for tables with no replica identity";

    private static final String PUBLICATION = """
            SELECT *, obj_description(oid, 'pg_publication') AS comment
            FROM pg_publication WHERE pubname = ?
            """;
    private static final String TABLES = """
            SELECT c.oid, nspname, relname, relkind = 'p' AS partitioned, %s
            FROM pg_publication_tables p JOIN pg_namespace n ON nspname = schemaname
                JOIN pg_class c ON relnamespace = n.oid AND relname = tablename
            WHERE pubname = ?
            """;
    private static final String LISTED = """
            WITH p AS (SELECT oid FROM pg_publication WHERE pubname = ?)
            SELECT prrelid, r.oid FROM pg_publication_rel r JOIN p ON p.oid = prpubid
            """;
    private static final String IN_LISTED_SCHEMAS = """
            UNION SELECT c.oid, 0 FROM pg_publication_namespace JOIN p ON p.oid = pnpubid
                JOIN pg_class c ON relnamespace = pnnspid
            """;

    private static final String UNLOGGED = """
            SELECT c.oid, nspname, relname, relkind = 'p' AS partitioned
            FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE relkind IN ('r', 'p') AND relpersistence = 'u'
            """;

    /** Any query on pg_publication_tables may wait for the lock of every published table, and this waits for none. */
    private static final String ONE_TABLE = """
            WITH RECURSIVE up (oid) AS (
                SELECT ?::oid UNION SELECT inhparent FROM up JOIN pg_inherits ON inhrelid = up.oid
                    JOIN pg_class c ON c.oid = inhrelid AND relispartition)
            SELECT c.oid, nspname, relname, relkind = 'p' AS partitioned, NULL AS rowfilter,
                ARRAY(SELECT attname::text FROM pg_attribute, (SELECT p.pubname AS publication) wanted
                    WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND %s) AS attnames
            FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace, pg_publication p
            WHERE c.oid = ?::oid AND pubname IN (?, ?) AND (puballtables
                OR EXISTS (SELECT FROM pg_publication_rel WHERE prpubid = p.oid AND prrelid IN (SELECT oid FROM up))%s)
            """;

    private static final String OR_IN_LISTED_SCHEMA = """
             OR EXISTS (SELECT FROM pg_publication_namespace JOIN pg_class a ON a.relnamespace = pnnspid
                WHERE pnpubid = p.oid AND a.oid IN (SELECT oid FROM up))
            """;

    /** PostgreSQL ignores a table's filter if the publication also has its whole schema. */
    private static final String ROW_FILTER = """
            SELECT pg_get_expr(prqual, prrelid)
            FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid JOIN pg_class c ON c.oid = prrelid
            WHERE prrelid = ?::oid AND pubname IN (?, ?) AND prqual IS NOT NULL
                AND NOT EXISTS (SELECT FROM pg_publication_namespace WHERE pnpubid = p.oid AND pnnspid = relnamespace)
            """;

    private static final String LISTED_WITH = """
            SELECT 1 FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid
            WHERE prrelid = ?::oid AND pubname IN (?, ?) AND (%s)
            """;
    private static final String IN_COLUMN_LIST = """
            coalesce((SELECT attnum = ANY (prattrs::int2[]) FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid
                WHERE pubname = publication AND prrelid = attrelid), %s)
            """;
    private static final String GENERATED_IS_PUBLISHED =
            " OR attgenerated = 's' AND EXISTS (SELECT FROM pg_publication WHERE pubname = publication AND pubgencols = 's')";

    private final Sql sql;
    private final CaptureConfig config;

    /** Read when it is first needed, so an instance serves one look at the catalog. */
    private @Nullable Map<Long, Inheritance.Child> children;

    /** What a publication says of itself. {@code leftOut} has the operations that it does not publish. */
    record Header(
            boolean allTables,
            boolean viaRoot,
            boolean withGenerated,
            List<Operation> leftOut,
            @Nullable String comment) {
        boolean isManaged() {
            return MANAGED.equals(comment);
        }

        /** Whether a table in it needs no replica identity. */
        boolean insertsOnly() {
            return leftOut.containsAll(List.of(Operation.UPDATE, Operation.DELETE));
        }
    }

    /**
     * A table under whose name the stream has changes.
     *
     * @param listing the OID of the row that lists it, or 0 if it is published in another way
     * @param forInserts whether it is only in the publication for inserts
     */
    record Member(PublishedTable table, long listing, boolean forInserts) {}

    public Publication(Sql sql, CaptureConfig config) {
        this.sql = sql;
        this.config = config;
    }

    public boolean exists() {
        return find().isPresent();
    }

    Optional<Header> find() {
        return find(name());
    }

    private Optional<Header> find(String name) {
        return sql.query(task(), PUBLICATION, this::readHeader, name).stream().findFirst();
    }

    /** What the publication for inserts is called that goes with this one. A name has at most 63 bytes. */
    public static String nameForInserts(String publication) {
        String whole = publication + "_inserts";
        return whole.getBytes(UTF_8).length <= 63
                ? whole
                : "tailrace_"
                        + UUID.nameUUIDFromBytes(publication.getBytes(UTF_8))
                                .toString()
                                .replace("-", "") + "_inserts";
    }

    /** The name of the publication for inserts, if there is one. */
    Optional<String> forInserts() {
        String name = nameForInserts(name());
        return find(name).filter(header -> FOR_INSERTS.equals(header.comment())).map(header -> name);
    }

    /** The publications to stream. */
    public List<String> names() {
        return Stream.concat(Stream.of(name()), forInserts().stream()).toList();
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
        return new Header(
                row.getBoolean("puballtables"),
                sql.since(13) && row.getBoolean("pubviaroot"),
                sql.since(18) && "s".equals(row.getString("pubgencols")),
                leftOut,
                row.getString("comment"));
    }

    /**
     * The captured tables. Without a publication, which only a snapshot with no stream can do, those that one would
     * have.
     */
    public List<PublishedTable> capturedTables() {
        if (find().isEmpty()) {
            Map<Long, UserTable> all = UserTable.all(sql);
            return namesOf(all, selected(all, wantsViaRoot()), wantsViaRoot());
        }
        String query = TABLES.formatted(
                sql.since(15) ? "attnames::text[], rowfilter" : "NULL::text[] AS attnames, NULL AS rowfilter");
        Map<Long, PublishedTable> tables = new HashMap<>();
        names().forEach(name -> sql.query(task(), query, this::readTable, name)
                .forEach(table -> tables.putIfAbsent(table.oid(), table)));
        return tables.values().stream()
                .filter(this::captures)
                .sorted(Comparator.comparing(PublishedTable::schema).thenComparing(PublishedTable::name))
                .toList();
    }

    /** One table with its column list but not its row filter, or nothing if it is not published. It takes no lock. */
    public Optional<PublishedTable> table(long oid) {
        String query = ONE_TABLE.formatted(isPublishedColumn(sql), sql.since(15) ? OR_IN_LISTED_SCHEMA : "");
        return sql.query(task(), query, this::readTable, oid, oid, name(), nameForInserts(name())).stream()
                .findFirst();
    }

    /** The table with its row filter. If it has one, this waits for the table's lock. */
    public PublishedTable withRowFilter(PublishedTable table) {
        List<String> filters = sql.since(15)
                ? sql.strings(task(), ROW_FILTER, table.oid(), name(), nameForInserts(name()))
                : List.of();
        return filters.isEmpty() ? table : table.filteredBy(filters.get(0));
    }

    /** A condition on {@code pg_attribute}, and on a column {@code publication} that has a publication's name. */
    static String isPublishedColumn(Sql sql) {
        String unlisted =
                sql.since(12) ? "(attgenerated = ''" + (sql.since(18) ? GENERATED_IS_PUBLISHED : "") + ")" : "true";
        return sql.since(15) ? IN_COLUMN_LIST.formatted(unlisted) : unlisted;
    }

    /** Whether a snapshot reads this captured table. */
    public boolean isInSnapshot(PublishedTable table) {
        String name = sentAs(table).qualifiedName();
        return config.snapshot().tables().test(name)
                && config.source().snapshotPolicy().includes(name);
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

    /** The captured table of this name, as {@link #table} gives it. */
    public Optional<PublishedTable> captured(String qualifiedName) {
        return published(UserTable.all(sql)).stream()
                .filter(table -> table.qualifiedName().equals(qualifiedName) && captures(table))
                .findFirst()
                .flatMap(table -> table(table.oid()));
    }

    /** The name of each captured table, with the one that its records have. This waits for no table's lock. */
    public Map<String, String> capturedNames() {
        Map<String, String> names = new LinkedHashMap<>();
        published(UserTable.all(sql)).stream()
                .filter(this::captures)
                .forEach(table -> names.put(table.qualifiedName(), sentAs(table).qualifiedName()));
        return names;
    }

    /** The tables under whose names the stream has changes, without their column lists and row filters. */
    List<PublishedTable> published(Map<Long, UserTable> all) {
        return members(all).stream().map(Member::table).toList();
    }

    /** The same, with how each is published. */
    List<Member> members(Map<Long, UserTable> all) {
        Header header = find().orElse(null);
        if (header == null) {
            return List.of();
        }
        Map<Long, Long> listed = listed(name());
        Map<Long, Long> inserts = forInserts().map(this::listed).orElse(Map.of());
        Predicate<UserTable> whole = found -> header.allTables() || found.isUnder(listed.keySet());
        Set<Long> members = all.values().stream()
                .filter(whole.or(found -> found.isUnder(inserts.keySet())))
                .map(found -> found.table().oid())
                .collect(toSet());
        return namesOf(all, members, header.viaRoot()).stream()
                .map(table -> {
                    boolean forInserts = !whole.test(requireNonNull(all.get(table.oid())));
                    return new Member(table, (forInserts ? inserts : listed).getOrDefault(table.oid(), 0L), forInserts);
                })
                .toList();
    }

    /** The OID of each table that a publication lists, with that of its row there, or 0 if it lists its schema. */
    Map<Long, Long> listed(String name) {
        String query = LISTED + (sql.since(15) ? IN_LISTED_SCHEMAS : "");
        return sql.query(task(), query, row -> Map.entry(row.getLong(1), row.getLong(2)), name).stream()
                .collect(toMap(Map.Entry::getKey, Map.Entry::getValue, Math::min));
    }

    /** The tables to list in a publication: the selected ones, and the signal table. */
    List<PublishedTable> wanted(Map<Long, UserTable> all) {
        boolean viaRoot = find().map(Header::viaRoot).orElseGet(this::wantsViaRoot);
        Set<Long> wanted = new HashSet<>(selected(all, viaRoot));
        all.values().stream()
                .map(UserTable::table)
                .filter(this::isForSignals)
                .forEach(table -> wanted.add(table.oid()));
        return namesOf(all, wanted, viaRoot);
    }

    /** Whether this publication is to have every selected table, and is changed to that end if the connector may. */
    boolean followsSelection(Header header) {
        return !header.allTables()
                && (header.isManaged() || config.source().adoptsPublication())
                && config.source().autocreate() != SourceConfig.Autocreate.NO_TABLES;
    }

    /** The selected tables that hold rows, and whose changes do not arrive under the name of any of {@code captured}. */
    List<UserTable> lacking(Map<Long, UserTable> all, List<PublishedTable> captured) {
        Set<Long> selected = selected(all, find().map(Header::viaRoot).orElseGet(this::wantsViaRoot));
        Set<Long> arriving = captured.stream().map(PublishedTable::oid).collect(toSet());
        return all.values().stream()
                .filter(found -> !found.table().partitioned() && found.isUnder(selected) && !found.isUnder(arriving))
                .filter(found -> !isExcluded(found))
                .toList();
    }

    /** The tables that the include list spells out, and that no publication can have because they are UNLOGGED. */
    List<PublishedTable> namedButUnlogged() {
        return sql.query("list the tables", UNLOGGED, UserTable::tableOf).stream()
                .filter(table -> captures(table) && config.selection().includesByName(table.qualifiedName()))
                .toList();
    }

    boolean isExcluded(UserTable found) {
        return config.selection().excludes(found.table().schema(), found.table().name());
    }

    /** Whether a publication that Tailrace creates would send partitions under their root's name. */
    boolean wantsViaRoot() {
        return config.source().viaPartitionRoot() && sql.since(13);
    }

    boolean isForSignals(PublishedTable table) {
        return config.snapshot().signals().isTable(table.schema(), table.name());
    }

    /** With {@code viaRoot} the topmost of each partition tree, else its leaves. */
    private static List<PublishedTable> namesOf(Map<Long, UserTable> all, Set<Long> selected, boolean viaRoot) {
        return all.values().stream()
                .filter(found -> selected.contains(found.table().oid()))
                .filter(found -> viaRoot
                        ? found.ancestors().stream().noneMatch(selected::contains)
                        : !found.table().partitioned())
                .map(UserTable::table)
                .toList();
    }

    /** With {@code viaRoot}, an exclude list that names a partitioned table leaves out its partitions too. */
    private Set<Long> selected(Map<Long, UserTable> all, boolean viaRoot) {
        Set<Long> excluded = all.values().stream()
                .filter(found -> viaRoot && isExcluded(found))
                .map(found -> found.table().oid())
                .collect(toSet());
        return all.values().stream()
                .filter(found -> !found.isUnder(excluded))
                .map(UserTable::table)
                .filter(this::captures)
                .map(PublishedTable::oid)
                .collect(toSet());
    }

    /** Whether the selection has the table under this name. One that was renamed may still be published. */
    public boolean captures(PublishedTable table) {
        return config.selection().captures(table.schema(), table.name())
                || children().containsKey(table.oid());
    }

    Map<Long, Inheritance.Child> children() {
        if (children == null) {
            children = Inheritance.children(sql, config.selection());
        }
        return children;
    }

    /** The table whose name a captured table's records have. */
    public PublishedTable sentAs(PublishedTable table) {
        Inheritance.Child child = children().get(table.oid());
        return child == null ? table : child.parent();
    }

    /** Those of the captured tables that are sent under their own names. */
    public List<PublishedTable> withoutChildren(List<PublishedTable> captured) {
        return captured.stream()
                .filter(table -> !children().containsKey(table.oid()))
                .toList();
    }

    /** A table with the names of the columns that it publishes, or would publish. */
    PublishedTable withColumns(PublishedTable table) {
        PublishedTable published = table(table.oid()).orElse(table);
        List<String> names = CatalogColumn.of(sql, table.oid()).stream()
                .filter(published::publishes)
                .map(CatalogColumn::name)
                .toList();
        return new PublishedTable(table.oid(), table.schema(), table.name(), false, names, true, null);
    }

    /** Whether this is a child whose parent publishes only some rows, so that publishing all of its own might leak some. */
    boolean hasFilteredParent(PublishedTable table) {
        return children().containsKey(table.oid()) && hasRowFilter(sentAs(table).oid());
    }

    /** Unlike {@link #withRowFilter}, this takes no lock. */
    boolean hasRowFilter(long oid) {
        return isListedWith(oid, "prqual IS NOT NULL");
    }

    boolean hasColumnListOrRowFilter(long oid) {
        return isListedWith(oid, "prattrs IS NOT NULL OR prqual IS NOT NULL");
    }

    private boolean isListedWith(long oid, String condition) {
        return sql.since(15)
                && !sql.strings(task(), LISTED_WITH.formatted(condition), oid, name(), nameForInserts(name()))
                        .isEmpty();
    }

    private String name() {
        return config.source().publication();
    }

    private String task() {
        return "read publication [" + name() + "]";
    }

    /** The operations that need no replica identity, as the {@code publish} option lists them. */
    String harmlessOperations() {
        return sql.since(11) ? "insert, truncate" : "insert";
    }
}
