package io.tailrace.testkit;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Seeded writes and migrations for eight tables, which are named {@code t} and a number. It needs PostgreSQL 13. */
public final class RandomMigrations {
    private final PostgresDatabase db;
    private final Random random;
    private final List<Table> tables = new ArrayList<>();
    private final List<String> history = new ArrayList<>();
    private int numbers = 10;

    /** Creates the tables. */
    public RandomMigrations(PostgresDatabase db, Random random) {
        this.db = db;
        this.random = random;
        IntStream.range(0, 8).forEach(i -> tables.add(new Table("t" + i, i >= 2, i >= 5)));
    }

    /** The next statements, each a transaction of its own. One in {@code rarity} is a migration. */
    public String[] next(int count, int rarity) {
        List<String> statements = Stream.generate(() -> any(tables))
                .limit(count)
                .map(table -> random.nextInt(rarity) == 0 ? table.migration() : table.write())
                .toList();
        history.addAll(statements);
        return statements.toArray(String[]::new);
    }

    /**
     * What breaks the promise: a table that differs from its topic and is not out of step, or one that is out of step although no
     * row has left it unlogged.
     *
     * @param outOfStep the message for each {@code schema.table} that is out of step
     * @param topics gives a table's records by its name
     */
    public List<String> faults(Map<String, String> outOfStep, Function<String, List<Received>> topics) {
        List<String> faults = new ArrayList<>();
        Map<String, String> unexplained = new TreeMap<>(outOfStep);
        for (Table table : tables) {
            List<String> own = history.stream()
                    .filter(sql -> table.names.stream().anyMatch(name -> sql.matches("(?s).* " + name + "([ _;].*)?")))
                    .toList();
            if (table.lostRows) {
                table.names.forEach(name -> unexplained.remove("public." + name));
            }
            if (!outOfStep.containsKey("public." + table.name)) {
                Map<String, Map<String, String>> rows = TableRows.of(db, table.name);
                Map<String, Map<String, String>> replayed =
                        TableRows.replayed(db, table.name, topics.apply(table.name));
                Stream.concat(rows.keySet().stream(), replayed.keySet().stream())
                        .filter(key -> !Objects.equals(rows.get(key), replayed.get(key)))
                        .findFirst()
                        .ifPresent(key -> faults.add("%s has %s for %s, and its topic %s, after %s"
                                .formatted(table.name, rows.get(key), key, replayed.get(key), own)));
            } else if (!table.lostRows) {
                faults.add(unexplained.remove("public." + table.name) + ", after " + own);
            }
        }
        faults.addAll(unexplained.values());
        return faults;
    }

    /** Each partition has a hundred keys. It keeps its first row, which the connector has seen, unless it is truncated. */
    private final class Table {
        final List<String> names = new ArrayList<>();
        String name;
        boolean lostRows;
        final boolean partitioned;
        final boolean mayLoseRows;
        final List<String> columns = new ArrayList<>(List.of("c"));
        final List<Integer> ranges = new ArrayList<>(List.of(0, 100));

        Table(String name, boolean partitioned, boolean mayLoseRows) {
            this.name = name;
            names.add(name);
            this.partitioned = partitioned;
            this.mayLoseRows = mayLoseRows;
            db.execute("CREATE TABLE " + name + " (id int PRIMARY KEY, c int, big text)"
                    + (partitioned ? " PARTITION BY RANGE (id)" : "") + "; ALTER TABLE " + name
                    + " ALTER big SET STORAGE EXTERNAL");
            for (int range : partitioned ? ranges : List.<Integer>of()) {
                db.execute("CREATE TABLE " + partition(range) + " PARTITION OF " + name + bounds(range));
            }
            db.execute(
                    "INSERT INTO " + name + " SELECT i, i, repeat(i::text, 2500) FROM generate_series(0, 199, 10) i");
        }

        String partition(int range) {
            return names.get(0) + "_" + range;
        }

        String write() {
            int id = any(ranges) + 1 + random.nextInt(99);
            return switch (random.nextInt(8)) {
                case 0, 1 ->
                    "DELETE FROM %s WHERE id BETWEEN %d AND %d"
                            .formatted(name, id, Math.min(id + 20, id / 100 * 100 + 99));
                case 2 ->
                    "UPDATE %s SET big = repeat('%d', 1500) WHERE id %% 7 = %d".formatted(name, ++numbers, id % 7);
                case 3, 4 ->
                    "UPDATE %s SET %s = %d WHERE id %% 5 = %d".formatted(name, any(columns), ++numbers, id % 5);
                default ->
                    "INSERT INTO %s (id, %s) VALUES (%d, %d) ON CONFLICT (id) DO UPDATE SET %2$s = %4$d"
                            .formatted(name, any(columns), id, ++numbers);
            };
        }

        String migration() {
            String alter = "ALTER TABLE " + name;
            String column = any(columns);
            return switch (random.nextInt(partitioned ? 13 : 10) - 1) {
                case -1 ->
                    random.nextInt(3) == 0
                            ? alter + " RENAME TO " + newName()
                            : "%s RENAME TO away; UPDATE away SET %s = %d; ALTER TABLE away RENAME TO %s"
                                    .formatted(alter, column, ++numbers, name);
                case 0 -> alter + " ADD " + newColumn() + " int";
                case 1 -> alter + " ADD " + newColumn() + " int DEFAULT " + numbers;
                case 2 -> alter + " ADD " + newColumn() + " int DEFAULT (random() * 99)::int";
                case 3 -> alter + " ALTER " + column + " TYPE bigint USING " + column + " + 1";
                case 4 -> {
                    columns.remove(column);
                    yield alter + " RENAME " + column + " TO " + newColumn();
                }
                case 5 -> alter + " DROP " + column + ";" + alter + " ADD " + column + " int";
                case 6 -> "CREATE INDEX ON " + name + " (" + column + ")";
                case 7 -> "VACUUM FULL " + (partitioned ? partition(ranges.get(0)) : name);
                case 8 -> partitioned ? "ANALYZE " + name : "TRUNCATE " + name;
                case 9 -> {
                    int range = newRange();
                    yield "CREATE TABLE " + partition(range) + " PARTITION OF " + name + bounds(range)
                            + "; INSERT INTO " + name + " (id) VALUES (" + range + ")";
                }
                case 10 -> {
                    int range = newRange();
                    yield "CREATE TABLE %s (LIKE %s INCLUDING ALL); INSERT INTO %1$s (id) VALUES (%d), (%3$d + 50); %s ATTACH PARTITION %1$s %s; UPDATE %2$s SET id = id WHERE id = %3$d"
                            .formatted(partition(range), name, range, alter, bounds(range));
                }
                default -> mayLoseRows && ranges.size() > 1 ? removal() : "ANALYZE " + name;
            };
        }

        String removal() {
            lostRows = true;
            int index = 1 + random.nextInt(ranges.size() - 1);
            return switch (random.nextInt(3)) {
                case 0 -> "TRUNCATE " + partition(ranges.get(index));
                case 1 -> "DROP TABLE " + partition(ranges.remove(index));
                default -> "ALTER TABLE " + name + " DETACH PARTITION " + partition(ranges.remove(index));
            };
        }

        String newName() {
            name = "t" + ++numbers;
            names.add(name);
            return name;
        }

        String newColumn() {
            columns.add("c" + ++numbers);
            return "c" + numbers;
        }

        int newRange() {
            ranges.add(100 * (1 + ++numbers));
            return ranges.get(ranges.size() - 1);
        }

        static String bounds(int range) {
            return " FOR VALUES FROM (" + range + ") TO (" + (range + 100) + ")";
        }
    }

    private <T> T any(List<T> items) {
        return items.get(random.nextInt(items.size()));
    }
}
