package io.tailrace.pg.internal.catalog;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import io.tailrace.pg.internal.connection.Sql;
import io.tailrace.pg.internal.protocol.Message;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** What a query on a published table must know of it, beyond the {@code Table} that its records have. */
public final class TableShape {
    /** A domain is compared and printed as its base type. */
    private static final String TYPES = """
            WITH RECURSIVE typed (name, type, modifier) AS (
                SELECT attname, atttypid, atttypmod FROM pg_attribute
                WHERE attrelid = ?::oid AND attnum > 0 AND NOT attisdropped
                UNION ALL SELECT name, typbasetype, typtypmod FROM typed JOIN pg_type t ON t.oid = type AND typtype = 'd')
            SELECT name, format_type(type, modifier) FROM typed JOIN pg_type t ON t.oid = type AND typtype <> 'd'
            """;

    /**
     * The indexes that tell every row from every other, with the one that changes are logged by first. A key WITHOUT
     * OVERLAPS has a GiST index, whose operator classes do not order, so it takes those that ORDER BY does.
     */
    private static final String UNIQUE = """
            SELECT indisreplident OR indisprimary AS is_key, array_agg(attname::text ORDER BY n) AS names,
                array_agg(nspname::text ORDER BY n) AS schemas, array_agg(attcollation::text ORDER BY n) AS collations
            FROM pg_index CROSS JOIN generate_series(0, %s - 1) n
                LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[n]
                JOIN pg_opclass o ON o.oid = indclass[n] JOIN pg_am m ON m.oid = opcmethod
              JOIN pg_namespace s ON s.oid = CASE WHEN amname = 'btree' THEN opcnamespace ELSE coalesce(
                (SELECT b.opcnamespace FROM pg_opclass b JOIN pg_am a ON a.oid = b.opcmethod
                  WHERE a.amname = 'btree' AND b.opcdefault AND b.opcintype = o.opcintype), 'pg_catalog'::regnamespace) END
            WHERE indrelid = ?::oid AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
            GROUP BY indexrelid, indisreplident, indisprimary HAVING bool_and(attnotnull)
            ORDER BY indisreplident DESC, indisprimary DESC, indexrelid
            """;

    private final Sql sql;
    private final PublishedTable table;
    private final List<Message.Attribute> attributes;
    private final Map<String, String> types;

    /**
     * A column of a unique index.
     *
     * @param type its type in SQL
     * @param operatorSchema where the operators that order it are, which for an extension's type is not pg_catalog
     */
    public record KeyColumn(String name, String type, String operatorSchema, String collation) {
        /** The column as an expression. */
        public String sql() {
            return Sql.identifier(name) + "::" + type;
        }

        /** A value of it, from PostgreSQL's text. */
        public String literal(String text) {
            return Sql.literal(text) + "::" + type;
        }

        /** The type's own operator, between spaces. A bare one would compare citext as text. */
        public String operator(String symbol) {
            return " OPERATOR(" + Sql.identifier(operatorSchema) + "." + symbol + ") ";
        }
    }

    private record UniqueIndex(boolean isKey, List<String> names, List<String> schemas, List<String> collations) {}

    public TableShape(Sql sql, PublishedTable table) {
        this.sql = sql;
        this.table = table;
        this.attributes = CatalogColumn.of(sql, table.oid()).stream()
                .filter(table::publishes)
                .map(column -> new Message.Attribute(column.name(), column.typeOid(), column.typeModifier(), false))
                .toList();
        this.types =
                sql.query(task(), TYPES, row -> Map.entry(row.getString(1), row.getString(2)), table.oid()).stream()
                        .collect(toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    /** The condition that selects the row whose key has these values, as PostgreSQL prints them. */
    public static String conditionFor(List<KeyColumn> key, List<String> values) {
        return IntStream.range(0, key.size())
                .mapToObj(k ->
                        key.get(k).sql() + key.get(k).operator("=") + key.get(k).literal(values.get(k)))
                .collect(joining(" AND "));
    }

    /** The columns that the stream sends, in its order. */
    public List<String> columns() {
        return attributes.stream().map(Message.Attribute::name).toList();
    }

    /** Those that have one of these types, by OID. */
    public Set<String> columnsOfTypes(Set<Long> typeOids) {
        return attributes.stream()
                .filter(attribute -> typeOids.contains(attribute.typeOid()))
                .map(Message.Attribute::name)
                .collect(toSet());
    }

    /** A column's type in SQL. */
    public String typeOf(String column) {
        return types.getOrDefault(column, "text");
    }

    /** Whether the table has a column of this name with the type that it has in the relation. */
    public boolean hasAsIn(Message.Relation relation, String column) {
        return relation.attributes().stream()
                .filter(sent -> sent.name().equals(column))
                .anyMatch(sent -> attributes.stream()
                        .anyMatch(now -> now.name().equals(column) && now.typeOid() == sent.typeOid()));
    }

    /** Whether the stream's description of the table is this one. */
    public boolean matches(Message.Relation relation) {
        return relation.schema().equals(table.schema())
                && relation.name().equals(table.name())
                && relation.attributes().stream()
                        .map(sent -> new Message.Attribute(sent.name(), sent.typeOid(), sent.typeModifier(), false))
                        .toList()
                        .equals(attributes);
    }

    /**
     * The replica identity's index or the primary key, or else a unique index over some of {@code surrogates} that
     * holds no nulls. Its columns must be published.
     */
    public Optional<List<KeyColumn>> uniqueKey(List<String> surrogates) {
        List<UniqueIndex> indexes = sql.query(
                task(),
                UNIQUE.formatted(sql.since(11) ? "indnkeyatts" : "indnatts"),
                row -> new UniqueIndex(
                        row.getBoolean("is_key"),
                        Sql.stringsOf(row, "names"),
                        Sql.stringsOf(row, "schemas"),
                        Sql.stringsOf(row, "collations")),
                table.oid());
        return indexes.stream()
                .filter(index -> (index.isKey || surrogates.containsAll(index.names))
                        && columns().containsAll(index.names))
                .findFirst()
                .map(index -> index.names.stream()
                        .map(name -> new KeyColumn(
                                name,
                                typeOf(name),
                                index.schemas.get(index.names.indexOf(name)),
                                index.collations.get(index.names.indexOf(name))))
                        .toList());
    }

    private String task() {
        return "read the columns of table [" + table.qualifiedName() + "]";
    }
}
