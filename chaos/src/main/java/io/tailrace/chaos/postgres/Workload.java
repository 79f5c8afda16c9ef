package io.tailrace.chaos.postgres;

import com.fasterxml.jackson.databind.JsonNode;
import io.tailrace.chaos.check.Change;
import io.tailrace.chaos.check.Ledger;
import io.tailrace.chaos.rig.Dice;
import io.tailrace.chaos.rig.Repeater;
import io.tailrace.chaos.rig.Waits;
import io.tailrace.chaos.rig.Writers;
import io.tailrace.testkit.Json;
import io.tailrace.testkit.PostgresDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Two writers whose transactions interleave and contend for a few keys, and one for the tables that migrate. */
final class Workload implements Writers {
    private static final int WRITERS = 2;
    private static final int HOT_IDS = 40;
    private static final long BATCH_ID = 1000;
    private static final int BATCH_ROWS = 600;
    private static final int TRANSACTIONS_PER_CONNECTION = 20;
    private static final Duration PAUSE = Duration.ofMillis(100);

    private final Supplier<PostgresDatabase> database;
    private final Ledger ledger;
    private final Migrations migrations;
    private final Random seeds;
    private final Repeater writers = new Repeater();
    private final Queue<Transaction> unanswered = new ConcurrentLinkedQueue<>();
    private final AtomicLong unusedId = new AtomicLong(1_000_000);

    private interface Script {
        /** Returns whether to commit. */
        boolean run(Transaction transaction) throws SQLException;
    }

    Workload(Supplier<PostgresDatabase> database, Ledger ledger, Migrations migrations, long seed) {
        this.migrations = migrations;
        this.seeds = new Random(seed);
        this.database = database;
        this.ledger = ledger;
        database.get().execute("CREATE TABLE receipts (id bigint)", Table.PLAIN.definition(), Table.WHOLE.definition());
    }

    @Override
    public void start() {
        for (int writer = 0; writer < WRITERS; writer++) {
            Random random = new Random(seeds.nextLong());
            writers.start(PAUSE, () -> run(TRANSACTIONS_PER_CONNECTION, transaction -> improvise(transaction, random)));
        }
        Random random = new Random(seeds.nextLong());
        writers.start(PAUSE, () -> writeToMigrating(random));
    }

    private void writeToMigrating(Random random) {
        try (Connection connection = database.get().connect();
                Statement statement = connection.createStatement()) {
            while (!writers.isStopping()) {
                statement.execute(migrations.write(random));
                Waits.pass(PAUSE);
            }
        } catch (SQLException e) {
            if (e.getSQLState() != null && e.getSQLState().matches("22.*|42(?!P01).*")) {
                throw new IllegalStateException(e);
            }
        }
    }

    private static boolean improvise(Transaction transaction, Random random) throws SQLException {
        Table table = Dice.oneOf(random, Table.values());
        if (random.nextInt(120) == 0) {
            transaction.begin(List.of(BATCH_ID));
            transaction.put(table, BATCH_ID, BATCH_ROWS, 20, 0);
            return random.nextInt(4) > 0;
        }
        List<Long> ids = random.longs(1 + random.nextInt(6), 0, HOT_IDS).boxed().toList();
        transaction.begin(ids);
        for (long id : ids) {
            boolean nested = random.nextInt(5) == 0;
            if (nested) {
                transaction.savepoint();
            }
            switch (random.nextInt(10)) {
                case 0, 1 -> transaction.delete(table, id);
                case 2, 3 -> transaction.changeKey(table, id, ids.get(0));
                case 4 -> transaction.put(table, id, 1, 0, Transaction.TOAST_LENGTH);
                case 5 -> transaction.put(table, id, 1, 10, 30);
                default -> transaction.put(table, id, 1, random.nextInt(30), 0);
            }
            if (nested && random.nextBoolean()) {
                transaction.rollBackToSavepoint();
            }
            table = random.nextInt(3) == 0 ? Dice.oneOf(random, Table.values()) : table;
        }
        // It stays open for a moment, so that the other writer's commit may pass it.
        Waits.pass(Duration.ofMillis(random.nextInt(60)));
        return random.nextInt(8) > 0;
    }

    /** Commits new rows in one transaction, whatever it takes, and returns the first id. The writers never touch them. */
    long insert(int rows, int noteLength) {
        AtomicLong first = new AtomicLong();
        Waits.until(
                "an insert commits",
                () -> run(1, transaction -> {
                    transaction.begin(List.of());
                    first.set(unusedId.getAndAdd(rows));
                    transaction.put(Table.PLAIN, first.get(), rows, noteLength, 0);
                    return true;
                }));
        return first.get();
    }

    /** Deletes a row that {@link #insert} has made. */
    void delete(long id) {
        Waits.until(
                "a delete commits",
                () -> run(1, transaction -> {
                    transaction.begin(List.of());
                    transaction.delete(Table.PLAIN, id);
                    return true;
                }));
    }

    /** Runs transactions on one connection, and returns whether all had an answer. */
    private boolean run(int transactions, Script script) {
        try (Connection connection = database.get().connect();
                Statement statement = connection.createStatement()) {
            for (int number = 0; number < transactions && !writers.isStopping(); number++) {
                Transaction transaction = new Transaction(statement, ledger);
                unanswered.add(transaction);
                boolean commit = script.run(transaction);
                transaction.end(commit);
                unanswered.remove(transaction);
                ledger.add(transaction.changes(), commit);
                Waits.pass(PAUSE);
            }
            return true;
        } catch (SQLException e) {
            // A mistake in the workload's own SQL must not pass for an outage.
            if (e.getSQLState() != null && e.getSQLState().matches("(22|23|42).*")) {
                throw new IllegalStateException(e);
            }
            return false;
        }
    }

    @Override
    public void stop() {
        writers.stop();
        Set<String> receipts = Set.copyOf(database.get().rows("SELECT id FROM receipts"));
        for (Transaction transaction : unanswered) {
            ledger.add(transaction.changes(), receipts.contains(Long.toString(transaction.receipt())));
        }
        unanswered.clear();
    }

    void abandon() {
        writers.abandon();
    }

    List<String> tables() {
        return Stream.concat(Stream.of(Table.values()).map(Table::toString), migrations.tables().stream())
                .toList();
    }

    @Override
    public Map<String, Map<String, Map<String, String>>> rows() {
        Map<String, Map<String, Map<String, String>>> byTopic = new HashMap<>();
        for (String table : tables()) {
            String topic = Table.topicOf(table);
            Map<String, Map<String, String>> rows = new HashMap<>();
            for (String text : database.get().rows("SELECT to_jsonb(t) - 'secret' - 'hidden' FROM " + table + " t")) {
                JsonNode row = Json.parse(text);
                rows.put(topic + "/" + row.path("id"), Change.fieldsOf(row));
            }
            byTopic.put(topic, rows);
        }
        return byTopic;
    }
}
