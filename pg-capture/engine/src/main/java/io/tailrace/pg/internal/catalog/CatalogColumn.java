package io.tailrace.pg.internal.catalog;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import io.tailrace.pg.internal.connection.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A column as the catalog has it now, which may be later than the change being decoded.
 *
 * @param number its {@code attnum}, which a rename does not change
 * @param primaryRank its place in the primary key, or -1
 * @param identityRank its place in the index that is the replica identity, or -1
 * @param uniqueRank its place in the first unique index that has no nulls and covers every row, or -1
 * @param defaultText the text of its default, if it is NOT NULL and that is a constant
 * @param functionDefault whether it is NOT NULL, and its default calls a function
 */
public record CatalogColumn(
        String name,
        int number,
        long typeOid,
        int typeModifier,
        boolean notNull,
        boolean generated,
        int primaryRank,
        int identityRank,
        int uniqueRank,
        @Nullable String defaultText,
        boolean functionDefault) {

    /** With no table to name columns of, pg_get_expr takes no lock. Only a generated column's expression needs one. */
    private static final String COLUMNS = """
            SELECT attrelid, attname, attnum, atttypid, atttypmod, attnotnull OR typnotnull AS not_null, %1$s AS generated,
                (SELECT array_position(indkey::int2[], attnum) FROM pg_index
                 WHERE indrelid = attrelid AND indisprimary AND array_position(indkey::int2[], attnum) < %2$s) AS pk,
                (SELECT array_position(indkey::int2[], attnum) FROM pg_index JOIN pg_class c ON c.oid = indrelid
                 WHERE indrelid = attrelid AND indisreplident AND relreplident = 'i'
                     AND array_position(indkey::int2[], attnum) < %2$s) AS identity,
                (SELECT CASE WHEN array_position(indkey::int2[], attnum) < %2$s THEN array_position(indkey::int2[], attnum) END
                 FROM pg_index JOIN pg_class c ON c.oid = indexrelid
                 WHERE indrelid = attrelid AND indisunique AND indisvalid AND indimmediate
                     AND indpred IS NULL AND indexprs IS NULL AND NOT EXISTS (
                         SELECT FROM pg_attribute k WHERE k.attrelid = indrelid AND NOT k.attnotnull
                             AND array_position(indkey::int2[], k.attnum) < %2$s)
                 ORDER BY relname LIMIT 1) AS uniqueness,
                (SELECT pg_get_expr(adbin, 0) FROM pg_attrdef
                 WHERE adrelid = attrelid AND adnum = attnum AND attnotnull AND NOT %1$s) AS expression
            FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
            WHERE attrelid = %3$s AND attnum > 0 AND NOT attisdropped ORDER BY attnum
            """;

    private static final Pattern BARE_CONSTANT = Pattern.compile("[\\d.]+|true|false");
    private static final Pattern QUOTED_CONSTANT =
            Pattern.compile("'((?:[^']++|'')*+)'::(?:\"[^\"]*\"|\\(\\d+(?:,\\d+)?\\)|[\\w .\\[\\]])+");

    private static final Pattern FUNCTION =
            Pattern.compile("(?s)\\(?[\\w.]+\\(.*|CURRENT_(DATE|TIME|TIMESTAMP)|LOCALTIME(STAMP)?");

    /** A table's columns in order, or none if it has been dropped. */
    static List<CatalogColumn> of(Sql sql, long tableOid) {
        // The server would plan a query on an array anew each time, which takes far longer than running it.
        return of(sql, "?::oid", tableOid).getOrDefault(tableOid, List.of());
    }

    /** The same for several tables. */
    static Map<Long, List<CatalogColumn>> of(Sql sql, Collection<Long> tableOids) {
        return of(sql, "ANY (?::oid[])", Sql.array(tableOids));
    }

    private static Map<Long, List<CatalogColumn>> of(Sql sql, String tables, Object parameter) {
        String query = COLUMNS.formatted(
                sql.since(12) ? "(attgenerated <> '')" : "false", sql.since(11) ? "indnkeyatts" : "indnatts", tables);
        return sql
                .query(
                        "read the columns of the captured tables",
                        query,
                        row -> Map.entry(row.getLong("attrelid"), read(row)),
                        parameter)
                .stream()
                .collect(groupingBy(Map.Entry::getKey, mapping(Map.Entry::getValue, toList())));
    }

    private static CatalogColumn read(ResultSet row) throws SQLException {
        String expression = requireNonNullElse(row.getString("expression"), "");
        return new CatalogColumn(
                row.getString("attname"),
                row.getInt("attnum"),
                row.getLong("atttypid"),
                row.getInt("atttypmod"),
                row.getBoolean("not_null"),
                row.getBoolean("generated"),
                requireNonNullElse(row.getObject("pk", Integer.class), -1),
                requireNonNullElse(row.getObject("identity", Integer.class), -1),
                requireNonNullElse(row.getObject("uniqueness", Integer.class), -1),
                constantOf(expression),
                FUNCTION.matcher(expression).matches());
    }

    /** Whether it is part of anything that could key the table. */
    boolean isInAnyKey() {
        return primaryRank >= 0 || identityRank >= 0 || uniqueRank >= 0;
    }

    private static @Nullable String constantOf(String expression) {
        Matcher quoted = QUOTED_CONSTANT.matcher(expression);
        if (quoted.matches()) {
            return quoted.group(1).replace("''", "'");
        }
        return BARE_CONSTANT.matcher(expression).matches() ? expression : null;
    }
}
