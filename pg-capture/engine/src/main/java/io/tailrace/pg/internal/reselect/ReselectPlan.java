package io.tailrace.pg.internal.reselect;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.tailrace.pg.internal.catalog.Publication;
import io.tailrace.pg.internal.catalog.PublishedTable;
import io.tailrace.pg.internal.catalog.StreamedTable;
import io.tailrace.pg.internal.catalog.TableCatalog;
import io.tailrace.pg.internal.catalog.TableShape;
import io.tailrace.pg.internal.catalog.TableShape.KeyColumn;
import io.tailrace.pg.internal.catalog.TableVersions;
import io.tailrace.pg.internal.config.CaptureConfig;
import io.tailrace.pg.internal.connection.Sql;
import io.tailrace.pg.internal.event.Column;
import io.tailrace.pg.internal.event.Table;
import io.tailrace.pg.internal.protocol.RowKey;
import io.tailrace.pg.internal.protocol.Tuple;
import io.tailrace.pg.internal.snapshot.CopyQuery;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** How a streamed table's rows are found in the table as it is now. It holds until either of the two changes. */
final class ReselectPlan {
    /** The OIDs of text, json and varchar. */
    private static final Set<Long> TEXT_TYPES = Set.of(25L, 114L, 1043L);

    /** The types whose equal values have the same text, in which no character is special in an array. */
    private static final Set<String> PLAIN_KEY_TYPES = Set.of("smallint", "integer", "bigint", "uuid");

    private final String version;
    private final PublishedTable published;
    private final List<KeyColumn> key;
    private final boolean hasPlainKey;
    private final int[] keyIndexes;
    private final Set<String> readable;
    private final Set<String> present;
    private final Set<String> texts;

    private ReselectPlan(
            StreamedTable streamed,
            String version,
            PublishedTable published,
            Table now,
            List<KeyColumn> key,
            Set<String> texts) {
        this.texts = texts;
        this.version = version;
        this.published = published;
        this.key = key;
        this.hasPlainKey =
                key.size() == 1 && PLAIN_KEY_TYPES.contains(key.get(0).type());
        this.keyIndexes = RowKey.indexesOf(keyColumns(), streamed.relation());
        this.present = now.columns().stream().map(Column::name).collect(toSet());
        // After a migration, a name may belong to a column of another type, or to one that a mask must hide.
        this.readable = streamed.table().columns().stream()
                .filter(was -> now.columns().stream()
                        .anyMatch(column -> column.name().equals(was.name())
                                && column.typeName().equals(was.typeName())
                                && column.isMasked() == was.isMasked()))
                .map(Column::name)
                .collect(toSet());
    }

    /**
     * Makes a plan without locking the table. There is none if the table is no longer published. If it now has a name
     * that is not captured, its present values are not meant for the topic, so the plan finds no row.
     */
    static Optional<ReselectPlan> of(Sql sql, CaptureConfig config, TableCatalog catalog, StreamedTable streamed) {
        long oid = streamed.relation().oid();
        String version = TableVersions.of(sql, oid);
        Publication publication = new Publication(sql, config);
        return publication.table(oid).map(published -> {
            Table now = catalog.describe(published);
            TableShape shape = new TableShape(sql, published);
            List<KeyColumn> key = shape.uniqueKey(
                            now.key().stream().map(Column::name).toList())
                    .filter(columns -> publication.captures(published))
                    .filter(columns ->
                            columns.stream().allMatch(column -> shape.hasAsIn(streamed.relation(), column.name())))
                    .orElse(List.of());
            return new ReselectPlan(streamed, version, published, now, key, shape.columnsOfTypes(TEXT_TYPES));
        });
    }

    /** See {@link TableVersions}. */
    String version() {
        return version;
    }

    PublishedTable published() {
        return published;
    }

    /** The key to find a row by, or null if the table has none that the row shows. */
    @Nullable
    RowKey keyOf(Tuple row) {
        return key.isEmpty() ? null : RowKey.of(row, keyIndexes);
    }

    /** Whether records of the table still have a column of this name. */
    boolean has(Column column) {
        return present.contains(column.name());
    }

    /** Whether the column of this name is still sent as it was. */
    boolean canRead(Column column) {
        return readable.contains(column.name());
    }

    /** Whether the column of this name now has a type whose binary form is its text. */
    boolean isText(Column column) {
        return texts.contains(column.name());
    }

    /**
     * The query for the rows that have these keys. Each row has what {@link #keyOfResult} needs, and then the columns.
     * The row filter applies, since the row's present values need not be meant for the topic.
     */
    CopyQuery query(List<RowKey> keys, List<Column> columns, @Nullable String rowFilter) {
        String select = Sql.identifiers(columns.stream().map(Column::name).toList()) + " FROM " + published.sqlSource()
                + " t WHERE " + (rowFilter == null ? "" : "(" + rowFilter + ") AND ");
        String query = hasPlainKey
                ? byArray(keys, select)
                : (published.partitioned() ? byConstants(keys, select) : byJoin(keys, select)) + " ORDER BY 1";
        return new CopyQuery(published, query, 1 + columns.size(), false);
    }

    /** Which of the keys a row of their {@link #query} has. It begins with the key, or else with its place in the list. */
    RowKey keyOfResult(Tuple row, List<RowKey> keys) {
        return hasPlainKey ? new RowKey(List.of(row.text(0))) : keys.get(Integer.parseInt(row.text(0)));
    }

    /** One scan of the index, which is the cheapest for the server. */
    private String byArray(List<RowKey> keys, String select) {
        KeyColumn column = key.get(0);
        String array = keys.stream().map(row -> row.values().get(0)).collect(joining(",", "{", "}"));
        return "SELECT " + column.sql() + ", " + select + column.sql() + " = ANY (" + column.literal(array) + "[])";
    }

    /** The limit makes the server look up each key by itself. */
    private String byJoin(List<RowKey> keys, String select) {
        String values = IntStream.range(0, keys.size())
                .mapToObj(i -> "(" + i + ", "
                        + joined(
                                ", ",
                                k -> key.get(k).literal(keys.get(i).values().get(k))) + ")")
                .collect(joining(", "));
        String match = joined(" AND ", k -> key.get(k).sql() + key.get(k).operator("=") + "k.column" + (k + 2));
        return "SELECT k.column1, r.* FROM (VALUES " + values + ") k, LATERAL (SELECT " + select + match
                + " LIMIT 1) r";
    }

    /** Only with constants does the server leave the other partitions unplanned and unlocked. */
    private String byConstants(List<RowKey> keys, String select) {
        return IntStream.range(0, keys.size())
                .mapToObj(i -> "(SELECT " + i + ", " + select + conditionFor(keys.get(i)) + " LIMIT 1)")
                .collect(joining(" UNION ALL "));
    }

    /** The condition that selects the row with this key. */
    String conditionFor(RowKey row) {
        return TableShape.conditionFor(key, row.values());
    }

    List<String> keyColumns() {
        return key.stream().map(KeyColumn::name).toList();
    }

    private String joined(String separator, IntFunction<String> ofKeyColumn) {
        return IntStream.range(0, key.size()).mapToObj(ofKeyColumn).collect(joining(separator));
    }
}
