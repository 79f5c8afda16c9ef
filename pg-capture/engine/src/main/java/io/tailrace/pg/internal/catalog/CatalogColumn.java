package io.tailrace.pg.internal.catalog;

import static java.util.Objects.requireNonNullElse;

import io.tailrace.pg.internal.connection.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A column as the catalog has it today, which may be later than the change in hand.
 *
 * @param primaryRank its place in the primary key, or -1
 * @param identityRank its place in the index that is the replica identity, or -1
 * @param defaultText the text of its default, if it is NOT NULL and that is a constant
 * @param functionDefault whether it is NOT NULL, and its default calls a function
 */
public record CatalogColumn(
        String name,
        long typeOid,
        int typeModifier,
        boolean notNull,
        boolean generated,
        int primaryRank,
        int identityRank,
        @Nullable String defaultText,
        boolean functionDefault) {

    /** With no table to name columns of, pg_get_expr takes no lock. Only a generated column's expression needs one. */
    private static final String COLUMNS = """
            SELECT attname, atttypid, atttypmod, attnotnull OR typnotnull AS not_null, %1$s AS generated,
                (SELECT array_position(indkey::int2[], attnum) FROM pg_index
                 WHERE indrelid = attrelid AND indisprimary AND array_position(indkey::int2[], attnum) < %2$s) AS pk,
                (SELECT array_position(indkey::int2[], attnum) FROM pg_index JOIN pg_class c ON c.oid = indrelid
                 WHERE indrelid = attrelid AND indisreplident AND relreplident = 'i'
                     AND array_position(indkey::int2[], attnum) < %2$s) AS identity,
                (SELECT pg_get_expr(adbin, 0) FROM pg_attrdef
                 WHERE adrelid = attrelid AND adnum = attnum AND attnotnull AND NOT %1$s) AS expression
            FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
            WHERE attrelid = ?::oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum
            """;

    private static final Pattern BARE_CONSTANT = Pattern.compile("[\\d.]+|true|false");
    private static final Pattern QUOTED_CONSTANT =
            Pattern.compile("'((?:[^']++|'')*+)'::(?:\"[^\"]*\"|\\(\\d+(?:,\\d+)?\\)|[\\w .\\[\\]])+");

    private static final Pattern FUNCTION =
            Pattern.compile("(?s)\\(?[\\w.]+\\(.*|CURRENT_(DATE|TIME|TIMESTAMP)|LOCALTIME(STAMP)?");

    /** A table's columns in order, or none if it has been dropped. */
    static List<CatalogColumn> of(Sql sql, long tableOid) {
        String query = COLUMNS.formatted(
                sql.since(12) ? "(attgenerated <> '')" : "false", sql.since(11) ? "indnkeyatts" : "indnatts");
        return sql.query("read the columns of table [" + tableOid + "]", query, CatalogColumn::read, tableOid);
    }

    private static CatalogColumn read(ResultSet row) throws SQLException {
        String expression = requireNonNullElse(row.getString("expression"), "");
        return new CatalogColumn(
                row.getString("attname"),
                row.getLong("atttypid"),
                row.getInt("atttypmod"),
                row.getBoolean("not_null"),
                row.getBoolean("generated"),
                requireNonNullElse(row.getObject("pk", Integer.class), -1),
                requireNonNullElse(row.getObject("identity", Integer.class), -1),
                constantOf(expression),
                FUNCTION.matcher(expression).matches());
    }

    private static @Nullable String constantOf(String expression) {
        Matcher quoted = QUOTED_CONSTANT.matcher(expression);
        if (quoted.matches()) {
            return quoted.group(1).replace("''", "'");
        }
        return BARE_CONSTANT.matcher(expression).matches() ? expression : null;
    }
}
