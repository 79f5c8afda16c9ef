package io.tailrace.pg.internal.incremental;

import static io.tailrace.pg.TestConnector.reads;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import io.tailrace.pg.TestConnector;
import io.tailrace.testkit.Received;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A chunk's row is never older than a change before it, nor newer than one after it. */
@SuppressWarnings("try")
class IncrementalOrderIT extends IncrementalFixture {
    IncrementalOrderIT() {
        super(new TestConnector());
    }

    /** Streams the changes after a chunk's query has taken its snapshot, and before it returns. */
    List<Received> snapshotWhile(String filter, String... changes) throws SQLException {
        capture.start();
        try (Connection gate = closeGate()) {
            execute("t", filter);
            awaitQueriesAtGate(1);
            db.execute(changes);
            capture.drain();
        }
        return awaitTables(1);
    }

    @Test
    void changesDuringAQueryArePlayedOverItsRowsWhichKeepTheirToastValues() throws SQLException {
        db.execute("UPDATE t SET big = " + BIG);
        capture.set("incremental.snapshot.chunk.size=5");
        List<Received> records = snapshotWhile(
                "gate()",
                "UPDATE t SET v = 1 WHERE id = 1; DELETE FROM t WHERE id IN (2, 3)",
                "INSERT INTO t VALUES (3, 3, " + BIG + "); UPDATE t SET id = -4 WHERE id = 4",
                "UPDATE t SET id = -6 WHERE id = 6");

        assertThat(read(records)).containsExactly("1:1", "3:3", "5:0", "-6:0", "-4:0");
        assertThat(reads(records))
                .allMatch(record -> record.json().at("/after/big").asText().length() == 3000);
    }

    void partitionTable() {
        assumeTrue(TestConnector.POSTGRES.majorVersion() >= 13);
        db.execute("""
                DROP TABLE t; CREATE TABLE t (id int PRIMARY KEY, v int) PARTITION BY RANGE (id);
                CREATE TABLE part PARTITION OF t FOR VALUES FROM (0) TO (100); INSERT INTO t VALUES (1, 0), (2, 0)""");
    }

    @Test
    void soAreThoseOfAPartitionedTableThatTheStreamKnowsByAnOldName() throws SQLException {
        partitionTable();
        capture.set("signal.poll.interval.ms=50", "incremental.snapshot.chunk.size=5")
                .start();
        db.execute("UPDATE t SET v = 1", "ALTER TABLE t RENAME TO t2");
        int before = awaitTables(1).size();
        try (Connection gate = closeGate()) {
            execute("t2", "gate()");
            awaitQueriesAtGate(1);
            db.execute("UPDATE t2 SET v = 2 WHERE id = 1");
            capture.drain();
        }
        List<Received> records = awaitTables(2);

        assertThat(read(records.subList(before, records.size()))).containsExactly("1:2", "2:1");
    }

    @Test
    void noRowIsSentOfAPartitionThatLeavesAgainBeforeItsArrivalIsNoticed() throws SQLException {
        partitionTable();
        capture.set("signal.poll.interval.ms=3600000", "incremental.snapshot.chunk.size=5")
                .start();
        // The first look at the catalog is over once a change has arrived.
        db.execute("UPDATE t SET v = 1");
        capture.drain();
        db.execute(
                "CREATE TABLE late (LIKE t); INSERT INTO late VALUES (100, 0)",
                "ALTER TABLE t ATTACH PARTITION late DEFAULT");
        try (Connection gate = closeGate()) {
            execute("t", "gate()");
            awaitQueriesAtGate(1);
        }
        db.execute("ALTER TABLE t DETACH PARTITION late");

        assertThat(read(awaitTables(1))).containsExactly("1:1", "2:1");
    }

    @Test
    void aRowThatMovedBehindTheCursorIsStillReadAfterARestart() throws SQLException {
        db.execute("UPDATE t SET big = " + BIG);
        capture.start();
        try (Connection gate = closeGate()) {
            execute("t", "CASE WHEN id IN (1, 2) THEN true ELSE gate() END");
            await().until(() -> counters().rowsRead() == 2);
            db.execute("UPDATE t SET id = -6 WHERE id = 6");
            capture.drain();
            capture.stop();
        }
        capture.start();

        assertThat(read(awaitTables(1))).contains("-6:0", "3:0");
    }

    @Test
    @Tag("long")
    void aChunkIsReadAgainIfItsWindowHasChangesOfAnotherShape() {
        List<Received> records =
                snapshotAheadOfTheStream("UPDATE t SET v = 1", "ALTER TABLE t DROP big, ADD w int; UPDATE t SET w = 6");

        assertThat(reads(records))
                .isNotEmpty()
                .allMatch(record -> record.json().at("/after/w").asInt() == 6);
        assertThat(read(records)).containsExactly("1:1", "2:1", "3:1", "4:1", "5:1", "6:1");
    }

    @Test
    void noRowOutlivesATruncateThatOvertakesItsChunk() throws SQLException {
        assumeTrue(TestConnector.POSTGRES.majorVersion() >= 11);
        db.execute("CREATE TABLE t2 (id int PRIMARY KEY)");
        capture.set("skipped.operations=none").start();
        try (Connection gate = closeGate();
                Connection other = holding("BEGIN")) {
            execute("t", "gate()");
            awaitQueriesAtGate(1);
            db.execute("INSERT INTO t2 VALUES (1)");
            // The chunk must wait for this WAL, which is not flushed before the truncate commits.
            other.createStatement().execute("INSERT INTO t2 VALUES (2)");
            gate.createStatement().execute("SELECT pg_advisory_unlock(7)");
            other.createStatement().execute("TRUNCATE t; COMMIT");
        }
        awaitTables(1);

        assertThat(capture.drain())
                .last()
                .matches(record -> record.json().get("op").asText().equals("t"));
    }

    @Test
    void aChunkWaitsForTheOlderChangesThatItsQuerySaw() {
        List<Received> records = snapshotAheadOfTheStream(
                "UPDATE t SET v = 1 WHERE id > 2",
                "UPDATE t SET v = 1 WHERE id = 1",
                "UPDATE t SET v = 2 WHERE id = 1");

        assertVersionsOnlyRiseAndEndAsTheTable(records);
    }

    /** The changes follow the signal in the stream, but the first query sees them all. */
    List<Received> snapshotAheadOfTheStream(String... changes) {
        capture.start().stop();
        execute("t");
        db.execute(changes);
        capture.takeOnly(1).start().await(1);
        db.await("SELECT count(*) = 1 FROM pg_stat_activity WHERE datname = current_database()"
                + " AND application_name = 'Tailrace' AND state = 'idle' AND query = 'COMMIT'");
        capture.takeOnly(Integer.MAX_VALUE);
        awaitTables(1);
        return capture.drain();
    }

    @Test
    void underConcurrentWritersEachKeysVersionOnlyRises() {
        runWriters(1, 400);
    }

    @Tag("long")
    @ParameterizedTest
    @ValueSource(longs = {2, 3, 4})
    void norDoesALongerRunDiffer(long seed) {
        runWriters(seed, 3000);
    }

    void runWriters(long seed, int rows) {
        db.execute(
                "CREATE SEQUENCE versions; DELETE FROM t",
                "INSERT INTO t SELECT 2 * n, 0, " + BIG + " FROM generate_series(1, " + rows + ") n");
        capture.set("incremental.snapshot.chunk.size=" + rows / 20).start();
        AtomicBoolean writing = new AtomicBoolean(true);
        List<CompletableFuture<Void>> writers = IntStream.range(0, 3)
                .mapToObj(n -> CompletableFuture.runAsync(
                        () -> write(new Random(seed * 10 + n), 2 * rows, writing), work -> new Thread(work).start()))
                .toList();
        try {
            capture.await(20);
            execute("t");
            awaitTables(1);
        } finally {
            writing.set(false);
        }
        writers.forEach(CompletableFuture::join);
        db.execute("CREATE TABLE flushes ()");

        assertVersionsOnlyRiseAndEndAsTheTable(capture.drain());
    }

    /** A row's counter goes up by one with each update, and starts again when it takes a key. */
    void write(Random random, int keys, AtomicBoolean writing) {
        try (Connection connection = db.connect();
                Statement statement = connection.createStatement()) {
            statement.execute("SET deadlock_timeout = '20ms'");
            for (int n = 1; writing.get(); n++) {
                if (n % 20 == 0) {
                    // Writers that outran the stream for good would leave no chunk a place to go.
                    capture.drain();
                }
                int id = random.nextInt(keys);
                String change = switch (random.nextInt(8)) {
                    case 0 -> "DELETE FROM t WHERE id = " + id;
                    case 1 -> "INSERT INTO t VALUES (" + id + ", 0, " + BIG + ")";
                    case 2 -> "UPDATE t SET id = " + random.nextInt(keys) + ", v = 0 WHERE id = " + id;
                    default -> "UPDATE t SET v = v + 1 WHERE id BETWEEN " + id + " AND " + (id + keys / 40);
                };
                try {
                    statement.execute("SET LOCAL synchronous_commit = " + random.nextBoolean() + "; " + change);
                } catch (SQLException e) {
                    assertThat(e.getSQLState()).isIn("23505", "40P01");
                }
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Replays the topic as a consumer that keeps a value which was not sent, and that moves it with its row. */
    void assertVersionsOnlyRiseAndEndAsTheTable(List<Received> records) {
        Map<String, Integer> versions = new HashMap<>();
        Map<String, Integer> lengths = new HashMap<>();
        Integer deletedLength = null;
        for (Received record :
                records.stream().filter(one -> one.value() != null).toList()) {
            JsonNode json = record.json();
            String op = json.get("op").asText();
            String id = json.at(op.equals("d") ? "/before/id" : "/after/id").asText();
            Integer before = versions.get(id);
            int version = op.equals("d") ? -1 : json.at("/after/v").asInt();
            if (before != null) {
                int expected = switch (op) {
                    case "r" -> before;
                    case "u" -> before + 1;
                    default -> version;
                };
                assertThat(version)
                        .as("[%s] of key [%s] after version [%s]", op, id, before)
                        .isEqualTo(expected);
                assertThat(before == -1)
                        .as("key [%s] is absent before [%s]", id, op)
                        .isEqualTo(op.equals("c"));
            }
            versions.put(id, version);
            String big = json.at("/after/big").asText();
            if (op.equals("d")) {
                deletedLength = lengths.remove(id);
            } else if (!big.startsWith("__debezium")) {
                lengths.put(id, big.length());
            } else if (op.equals("c")) {
                lengths.put(id, deletedLength);
            }
        }
        assertThat(versions.keySet().stream()
                        .filter(id -> versions.get(id) >= 0)
                        .map(id -> id + "|" + versions.get(id) + "|" + lengths.get(id)))
                .containsExactlyInAnyOrderElementsOf(db.rows("SELECT id, v, length(big) FROM t"));
    }
}
