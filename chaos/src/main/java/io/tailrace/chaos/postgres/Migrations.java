package io.tailrace.chaos.postgres;

import io.tailrace.chaos.check.Entry;
import io.tailrace.chaos.rig.Dice;
import io.tailrace.chaos.rig.Feed;
import io.tailrace.chaos.rig.Waits;
import io.tailrace.testkit.Json;
import io.tailrace.testkit.PostgresDatabase;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;

/**
 * Tables whose rows change with nothing in the WAL. The ledger has no account of them, so only their comparison with their
 * topics judges them. One is renamed from time to time, and two have partitions.
 */
final class Migrations {
    /** The first is named so that a snapshot begins with it. */
    static final String TABLES = "articles_\\d+|sales|logs";

    static final int ARTICLES = 2000;

    /** It only ever gains partitions, so no report can excuse it. */
    private static final String GROWING = "sales";

    private static final String SHRINKING = "logs";
    private static final String RENAME_SECRET = "rename the excluded column";
    private static final int IDS_PER_PARTITION = 100_000;
    private static final String COLUMNS =
            "(id bigint PRIMARY KEY, n int, pad text, secret text DEFAULT '" + Entry.PRIVATE + "value')";

    private final Supplier<PostgresDatabase> database;
    private final Feed feed;
    private volatile String articles = "articles_0";
    private int names;

    Migrations(Supplier<PostgresDatabase> database, Feed feed) {
        this.database = database;
        this.feed = feed;
        database.get()
                .execute(
                        "CREATE TABLE signals (id text PRIMARY KEY, type text NOT NULL, data text)",
                        "CREATE TABLE " + articles + COLUMNS,
                        fillArticles());
        for (String table : List.of(GROWING, SHRINKING)) {
            database.get()
                    .execute(
                            "CREATE TABLE " + table + COLUMNS + " PARTITION BY RANGE (id)",
                            attach(table),
                            attach(table));
        }
        tables().forEach(table -> feed.topic(Table.topicOf(table)));
    }

    String articles() {
        return articles;
    }

    List<String> tables() {
        return List.of(articles, GROWING, SHRINKING);
    }

    private String fillArticles() {
        return "INSERT INTO %s (id, n, pad) SELECT id, id, repeat('p', 300) FROM generate_series(1, %d) id ON CONFLICT DO NOTHING"
                .formatted(articles, ARTICLES);
    }

    /** A statement that changes one row. It fails if the table has just been renamed, or if the new key is taken. */
    String write(Random random) {
        String table = Dice.oneOf(random, articles, articles, GROWING, SHRINKING);
        String any = "(SELECT id FROM " + table + " ORDER BY random() LIMIT 1)";
        String near = any + " + " + (1 + random.nextInt(60));
        return switch (random.nextInt(6)) {
            case 0 -> "DELETE FROM %s WHERE id = %s".formatted(table, any);
            case 1, 2 -> "INSERT INTO %s (id, n) VALUES (%s, 0)".formatted(table, near);
            case 3 -> "UPDATE %s SET id = %s WHERE id = %s".formatted(table, near, any);
            default -> "UPDATE %s SET n = n + 1 WHERE id = %s".formatted(table, any);
        };
    }

    /** A statement with no answer may have committed, so each attempt makes its own from the catalog. */
    private void migrate(Supplier<String> statements) {
        // A statement that waits for its lock holds up the writers, and a snapshot may have it for long.
        Waits.insist("a migration commits", () -> database.get().execute("SET lock_timeout = 500", statements.get()));
    }

    void rewrite(Random dice) {
        String action = Dice.oneOf(
                dice,
                "ALTER TABLE %1$s ADD %3$s int DEFAULT 7",
                "ALTER TABLE %1$s ADD %3$s int DEFAULT (random() * 1000)::int",
                "ALTER TABLE %1$s ALTER n TYPE bigint USING n + 1",
                "ALTER TABLE %1$s RENAME %2$s TO %3$s",
                "ALTER TABLE %1$s DROP %2$s, ADD %2$s text",
                RENAME_SECRET,
                "VACUUM FULL %1$s");
        if (action.equals(RENAME_SECRET)) {
            renameSecretForAWhile();
            return;
        }
        migrate(() -> {
            List<String> columns = database.get()
                    .rows(
                            "SELECT attname FROM pg_attribute WHERE attrelid = '%s'::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum"
                                    .formatted(articles));
            String last = columns.stream()
                    .filter(column -> column.matches("pad|extra\\d+"))
                    .reduce((a, b) -> b)
                    .orElseThrow();
            // The padding makes a snapshot last, so it stays.
            return (last.equals("pad") && action.contains("%2$s")
                            ? "ALTER TABLE %1$s ADD %3$s text DEFAULT 'x'"
                            : action)
                    .formatted(articles, last, "extra" + ++names);
        });
    }

    /** The column must stay private. Its table is out of step for as long as no rule has its name. */
    private void renameSecretForAWhile() {
        feed.giveCause(Table.topicOf(articles));
        renameColumn("secret", "hidden");
        Waits.pass(Duration.ofSeconds(2));
        renameColumn("hidden", "secret");
    }

    /** An attempt that got no answer may have committed. */
    private void renameColumn(String from, String to) {
        migrate(() -> "DO $$ BEGIN ALTER TABLE %s RENAME %s TO %s; EXCEPTION WHEN undefined_column THEN NULL; END $$"
                .formatted(articles, from, to));
    }

    void rename() {
        String next = "articles_" + ++names;
        feed.topic(Table.topicOf(next));
        migrate(() -> "ALTER TABLE IF EXISTS " + articles + " RENAME TO " + next);
        articles = next;
    }

    void truncate() {
        migrate(() -> "TRUNCATE " + articles + "; " + fillArticles());
    }

    void attachPartition(Random dice) {
        String table = Dice.oneOf(dice, GROWING, GROWING, SHRINKING);
        migrate(() -> attach(table));
    }

    private String attach(String table) {
        long first = (long) ++names * IDS_PER_PARTITION;
        return """
                CREATE TABLE part_%2$d (LIKE %1$s INCLUDING ALL);
                INSERT INTO part_%2$d (id, n) SELECT id, 0 FROM generate_series(%3$d, %3$d + 99) id;
                ALTER TABLE %1$s ATTACH PARTITION part_%2$d FOR VALUES FROM (%3$d) TO (%4$d)""".formatted(table, names, first, first + IDS_PER_PARTITION);
    }

    void truncatePartition() {
        takeRowsAway("TRUNCATE %s");
    }

    void detachPartition(Random dice) {
        takeRowsAway(Dice.oneOf(dice, "ALTER TABLE " + SHRINKING + " DETACH PARTITION %s", "DROP TABLE %s"));
    }

    private void takeRowsAway(String statement) {
        feed.giveCause(Table.topicOf(SHRINKING));
        migrate(() -> {
            if (filledPartitions().size() < 2) {
                database.get().execute("SET lock_timeout = 500", attach(SHRINKING));
            }
            return statement.formatted(filledPartitions().get(0));
        });
    }

    private List<String> filledPartitions() {
        return database.get()
                .rows("SELECT tableoid::regclass FROM " + SHRINKING + " GROUP BY tableoid ORDER BY min(id)");
    }

    /** Signals for an incremental snapshot. */
    void askForSnapshot(List<String> tables) {
        String data = Json.write(Map.of(
                "data-collections",
                tables.stream().map(table -> "public." + table).toList()));
        migrate(() -> "INSERT INTO signals VALUES ('load-%d', 'execute-snapshot', '%s')".formatted(++names, data));
    }
}
