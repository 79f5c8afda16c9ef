package io.tailrace.pg.internal.snapshot;

import static java.util.stream.Collectors.joining;

import io.tailrace.core.internal.Failure;
import io.tailrace.pg.internal.catalog.PublishedTable;
import io.tailrace.pg.internal.config.DatabaseConfig;
import io.tailrace.pg.internal.config.Key;
import io.tailrace.pg.internal.connection.RowSecurity;
import io.tailrace.pg.internal.connection.Sql;
import io.tailrace.pg.internal.event.Column;
import io.tailrace.pg.internal.event.Table;
import io.tailrace.pg.internal.protocol.CopyBinary;
import io.tailrace.pg.internal.protocol.CopyText;
import io.tailrace.pg.internal.protocol.Tuple;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.postgresql.copy.CopyOut;

/**
 * A query on a table, whose rows come by COPY and so one at a time.
 *
 * @param width how many columns it returns
 * @param hasUserSql whether a user wrote some of it, and so expects the role's own search path
 */
public record CopyQuery(PublishedTable table, String query, int width, boolean hasUserSql) {
    static final String USERS_PATH = "SET LOCAL search_path TO DEFAULT";
    static final String OWN_PATH = "SET LOCAL search_path TO pg_catalog";

    /** The names of the cells of a table's tuples, in order. */
    public static List<String> columnsOf(Table table) {
        return Stream.concat(table.columns().stream(), table.key().stream())
                .sorted(Comparator.comparingInt(Column::index))
                .map(Column::name)
                .distinct()
                .toList();
    }

    /** About how much memory a row holds. */
    public static long heapBytes(Tuple row) {
        return row.heldBytes() + 12L * row.size() + 100;
    }

    /** Runs it, in a transaction that is open. */
    public void read(Sql sql, DatabaseConfig database, Consumer<Tuple> rows) {
        if (!hasUserSql) {
            RowSecurity.reading(sql, table.oid(), () -> copyText(sql, database, rows));
            return;
        }
        sql.execute("set up a session", USERS_PATH);
        try {
            copyText(sql, database, rows);
        } catch (Failure e) {
            // The server's messages for a bad value quote it, and it may be a masked column's.
            String state = Sql.stateOf(e);
            throw state.startsWith("22")
                    ? Failure.fatal(
                            "cannot read table [" + table.qualifiedName()
                                    + "]: its filter or query failed on a value, with" + " SQLSTATE [" + state
                                    + "]; see the server's log, and correct its casts and types",
                            e)
                    : e;
        }
        sql.execute("set up a session", OWN_PATH);
    }

    /**
     * The same for one of Tailrace's own whose values are long. The server prints them, and sends them with no escapes.
     *
     * @param isText whether the column at a place has a type whose binary form is its text, and so needs no printing
     */
    public void readLongValues(Sql sql, DatabaseConfig database, IntPredicate isText, Consumer<Tuple> rows) {
        List<String> names = IntStream.range(0, width).mapToObj(i -> "c" + i).toList();
        // Unlike a cast, concat uses the type's output function, and unlike IS NULL, num_nulls does not look into a
        // row.
        String printed = IntStream.range(0, width)
                .mapToObj(i -> isText.test(i)
                        ? names.get(i)
                        : "CASE num_nulls(%1$s) WHEN 0 THEN concat(%1$s) END".formatted(names.get(i)))
                .collect(joining(", "));
        String statement = "COPY (SELECT " + printed + " FROM (" + query + ") found (" + String.join(", ", names)
                + ")) TO STDOUT (FORMAT binary)";
        RowSecurity.reading(
                sql,
                table.oid(),
                () -> copy(sql, database, statement, message -> {
                    Tuple row = CopyBinary.decode(message, width);
                    if (row != null) {
                        rows.accept(row);
                    }
                }));
    }

    private void copyText(Sql sql, DatabaseConfig database, Consumer<Tuple> rows) {
        copy(sql, database, "COPY (" + query + ") TO STDOUT", line -> rows.accept(CopyText.decode(line, width)));
    }

    private void copy(Sql sql, DatabaseConfig database, String statement, Consumer<byte[]> messages) {
        String grant = "have its owner run: GRANT SELECT ON " + table.sqlName() + " TO "
                + Sql.identifier(database.user()) + ";";
        String recode = "it has text that cannot be given as UTF-8; correct those rows, or leave the column out with "
                + Key.COLUMN_EXCLUDE;
        sql.call(
                "read table [" + table.qualifiedName() + "]",
                Map.of("42501", grant, "22021", recode, "22P05", recode),
                driver -> {
                    CopyOut out = driver.getCopyAPI().copyOut(statement);
                    for (byte[] message = out.readFromCopy(); message != null; message = out.readFromCopy()) {
                        messages.accept(message);
                    }
                    return true;
                });
    }
}
