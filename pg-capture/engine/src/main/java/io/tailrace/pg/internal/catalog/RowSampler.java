package io.tailrace.pg.internal.catalog;

import static java.util.stream.Collectors.joining;

import io.tailrace.core.internal.Failure;
import io.tailrace.pg.internal.connection.RowSecurity;
import io.tailrace.pg.internal.connection.Sql;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * Asks a table what its catalog does not say: whether it has rows, and which transactions wrote the first of them. It
 * reads no values but a few keys. The stream waits meanwhile, so each question is brief, and has no answer if the table is locked or
 * gone.
 */
final class RowSampler {
    private static final String BEGIN =
            "BEGIN READ ONLY; SET LOCAL lock_timeout = '100ms'; SET LOCAL statement_timeout = '2s'";

    /** A frozen row keeps its id, whose age turns negative after two billion transactions. */
    private static final String SAMPLE = """
            SELECT count(*) > 0, bool_or(age(xmin) NOT BETWEEN 1 AND age('%1$d'::xid)),
                bool_or(age(xmin) NOT BETWEEN 1 AND age('%2$d'::xid) - 1), bool_or(xmin = '%2$d'::xid)
            FROM (SELECT xmin FROM %3$s LIMIT 1000) first_rows
            """;

    private static final Set<String> LOCKED_OR_GONE = Set.of("55P03", "40P01", "40001", "42P01", "3F000", "XX000");

    private final Sql sql;

    /**
     * What the first rows show.
     *
     * @param hasOldRow whether one was there at the previous reading of the catalog. VACUUM FULL and CLUSTER keep the id
     *     of a row's transaction, so nothing else has replaced the table's rows since then.
     * @param hasAlteredRow whether one was there when the table was last altered
     * @param hasRewrittenRow whether one was written by the transaction that did so
     */
    record Sample(boolean hasRows, boolean hasOldRow, boolean hasAlteredRow, boolean hasRewrittenRow) {
        /** For a table that the role may not read, or that is too slow to answer. */
        static final Sample UNKNOWN = new Sample(true, false, true, false);
    }

    RowSampler(Sql sql) {
        this.sql = sql;
    }

    /** {@code endedBefore} is an id before which every transaction had ended at the previous reading. */
    Optional<Sample> sample(PublishedTable root, PublishedTable partition, long version, long endedBefore) {
        return briefly(
                partition,
                Sample.UNKNOWN,
                () -> select(
                                root,
                                partition,
                                from -> SAMPLE.formatted(endedBefore, version, from),
                                row -> new Sample(
                                        row.getBoolean(1), row.getBoolean(2), row.getBoolean(3), row.getBoolean(4)))
                        .get(0));
    }

    /**
     * A partition's lowest and highest keys, as PostgreSQL prints them, since deletes tend to take either the oldest rows or
     * the newest. There are none if it cannot be read.
     */
    Optional<List<List<String>>> outerKeys(
            PublishedTable root, PublishedTable partition, List<TableShape.KeyColumn> key, int count) {
        String texts = key.stream()
                .map(column -> "concat(" + Sql.identifier(column.name()) + ")")
                .collect(joining(", "));
        BinaryOperator<String> end = (from, direction) -> "(SELECT ARRAY[" + texts + "] FROM " + from + " ORDER BY "
                + key.stream().map(column -> column.sql() + direction).collect(joining(", ")) + " LIMIT "
                + (direction.isEmpty() ? count - count / 2 : count / 2) + ")";
        return briefly(
                partition,
                List.of(),
                () -> select(
                        root,
                        partition,
                        from -> "SELECT * FROM (" + end.apply(from, "") + " UNION " + end.apply(from, " DESC")
                                + ") ends (key)",
                        row -> Sql.stringsOf(row, "key")));
    }

    /** Those of these keys that a table is known not to have. */
    Optional<List<List<String>>> missingKeys(
            PublishedTable table, List<TableShape.KeyColumn> key, List<List<String>> keys) {
        return briefly(
                table,
                List.of(),
                () -> keys.stream()
                        .filter(values -> values.size() == key.size())
                        .filter(values -> select(
                                        table,
                                        table,
                                        from -> "SELECT 1 FROM " + from + " WHERE "
                                                + TableShape.conditionFor(key, values),
                                        row -> true)
                                .isEmpty())
                        .toList());
    }

    /** Runs the query that {@code query} makes of what follows FROM for a partition's rows. */
    private <T> List<T> select(
            PublishedTable root, PublishedTable partition, UnaryOperator<String> query, Sql.RowReader<T> reader) {
        // A grant on a partitioned table does not extend to its partitions.
        boolean direct = partition.oid() == root.oid()
                || !sql.strings(
                                task(partition),
                                "SELECT 1 WHERE has_table_privilege(?::oid, 'SELECT')",
                                partition.oid())
                        .isEmpty();
        PublishedTable read = direct ? partition : root;
        String from = read.sqlSource() + (direct ? "" : " WHERE " + constraintOf(partition));
        List<T> found = new ArrayList<>();
        sql.execute(task(partition), read.lockStatement());
        RowSecurity.reading(
                sql, read.oid(), () -> found.addAll(sql.command(task(partition), query.apply(from), Map.of(), reader)));
        return found;
    }

    /** Whether a table is known to have no rows now. */
    boolean isEmpty(PublishedTable table) {
        return sample(table, table, 0, 0).filter(sample -> !sample.hasRows).isPresent();
    }

    /** Those of a table's partitions whose files are known to be empty. */
    Set<Long> emptyPartitions(CatalogTable table) {
        List<Long> oids = table.partitions().stream()
                .filter(partition -> partition.hasStorage() && !partition.hasPages())
                .map(CatalogTable.Partition::oid)
                .toList();
        PublishedTable root = table.root().table();
        String query = "SELECT id FROM unnest(?::oid[]) id WHERE pg_relation_size(id) = 0";
        return briefly(
                        root,
                        Set.<Long>of(),
                        () -> Set.copyOf(sql.query(task(root), query, row -> row.getLong(1), Sql.array(oids))))
                .orElse(Set.of());
    }

    /** The condition that selects a partition's rows from the partitioned table. */
    Optional<String> filterFor(PublishedTable partition) {
        return briefly(partition, "", () -> constraintOf(partition));
    }

    private String constraintOf(PublishedTable partition) {
        String query = "SELECT concat('(', coalesce(pg_get_partition_constraintdef(?::oid), 'true'), ')')";
        return sql.strings(task(partition), query, partition.oid()).get(0);
    }

    private <T> Optional<T> briefly(PublishedTable table, T unknown, Supplier<T> question) {
        sql.execute(task(table), BEGIN);
        Optional<T> answer;
        try {
            answer = Optional.of(question.get());
        } catch (Failure e) {
            if (Sql.endsSession(e)) {
                throw e;
            }
            answer = LOCKED_OR_GONE.contains(Sql.stateOf(e)) ? Optional.empty() : Optional.of(unknown);
        }
        sql.execute(task(table), "ROLLBACK");
        return answer;
    }

    private static String task(PublishedTable table) {
        return "look at table [" + table.qualifiedName() + "]";
    }
}
