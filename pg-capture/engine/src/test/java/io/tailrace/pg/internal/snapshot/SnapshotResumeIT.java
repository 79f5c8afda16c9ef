package io.tailrace.pg.internal.snapshot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tailrace.pg.MigratedDatabase;
import io.tailrace.pg.TestConnector;
import io.tailrace.testkit.PostgresDatabase;
import io.tailrace.testkit.Received;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The destination takes a part of the snapshot and then no more, and the test interrupts the snapshot there. */
class SnapshotResumeIT {
    static final int ROWS = 3000;

    @AutoClose
    final MigratedDatabase source = new MigratedDatabase();

    final TestConnector capture = source.capture;
    final PostgresDatabase db = source.db;

    @BeforeEach
    void createTables() {
        db.execute("""
                CREATE TABLE a (id int PRIMARY KEY, n int); INSERT INTO a SELECT i, 0 FROM generate_series(1, 10) i;
                CREATE TABLE t (id int PRIMARY KEY, n int, pad text); ALTER TABLE t ALTER pad SET STORAGE PLAIN;
                INSERT INTO t SELECT i, 0, repeat('p', 1000) FROM generate_series(1, %d) i;
                CREATE TABLE u (id int PRIMARY KEY, n int); INSERT INTO u VALUES (1, 0)""".formatted(ROWS));
    }

    /** Lets rows through one at a time from {@code rows} on, until the offset has some progress. */
    void interruptAfter(int rows) {
        AtomicInteger room = new AtomicInteger(rows);
        capture.takeOnly(rows).launch().await(rows);
        await().pollInterval(Duration.ofMillis(20)).until(() -> {
            capture.takeOnly(room.incrementAndGet());
            return capture.offset().containsKey("snapshot.progress");
        });
    }

    void resumeAfter(String... statements) {
        capture.takeOnly(Integer.MAX_VALUE);
        db.execute(statements);
        capture.start();
    }

    void assertInStep() {
        source.settle();
        assertThat(source.outOfStep()).isEmpty();
        List.of("a", "t", "u")
                .forEach(table -> assertThat(source.replayed(table)).isEqualTo(source.rows(table)));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void itGoesOnFromWhereItWasAndConvergesWithRowsThatWereUpdatedMovedAndDeleted(int threads) {
        capture.set("snapshot.max.threads=" + threads);
        interruptAfter(ROWS / 2);
        // With several threads, the first table's last row may come after many of the second's.
        await().pollInterval(Duration.ofMillis(20)).until(() -> {
            List<Received> sent = capture.records();
            capture.takeOnly(sent.size() + 5);
            return sent.stream().filter(record -> record.topic().endsWith(".a")).count() == 10;
        });
        source.stop();
        // The vacuum makes room in the pages that were read, which the updates then move unread rows to.
        resumeAfter(
                "DELETE FROM t WHERE id % 10 = 1",
                "VACUUM t",
                "UPDATE t SET n = 1 WHERE id % 10 = 2 AND id > 2000",
                "UPDATE t SET id = -id WHERE id % 100 = 3",
                "UPDATE a SET n = 1");

        assertInStep();
        assertThat(TestConnector.reads(source.records("a"))).hasSize(10);
        assertThat(TestConnector.reads(source.records("t"))).hasSizeLessThan(ROWS + 300);
    }

    @Test
    void aLostConnectionRepeatsLittle() {
        interruptAfter(ROWS / 2);
        db.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'Tailrace'");
        capture.takeOnly(Integer.MAX_VALUE).awaitStreaming();

        assertInStep();
        assertThat(TestConnector.reads(source.records("t"))).hasSizeLessThan(ROWS + 100);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "CREATE INDEX backwards ON t (id DESC); CLUSTER t USING backwards",
                "ALTER TABLE t ALTER n TYPE bigint USING id",
                "ALTER TABLE t ADD extra int DEFAULT 7; ALTER TABLE a ADD extra int DEFAULT 7"
            })
    void aTableThatIsRewrittenOrAlteredInBetweenConverges(String migration) {
        interruptAfter(ROWS / 2);
        source.stop();
        resumeAfter(migration);

        assertInStep();
    }

    @Test
    void whatWasNotAcknowledgedIsSentAgain() {
        capture.holdAcknowledgements();
        capture.takeOnly(ROWS / 2).launch().await(ROWS / 2);
        for (int more = 1; more <= 3; more++) {
            capture.takeOnly(ROWS / 2 + more).awaitStatusUpdates(1);
        }
        capture.loseUnacknowledged();
        int lost = capture.records().size();
        capture.takeOnly(Integer.MAX_VALUE).awaitStreaming();

        assertThat(capture.drain()).hasSize(lost + 10 + ROWS + 2);
    }

    @Test
    void otherSettingsForTheRecordsStartItAgain() {
        interruptAfter(ROWS / 2);
        source.stop();
        capture.set("column.exclude.list=public.t.pad");
        resumeAfter();

        assertThat(capture.drain()).hasSize(10 + ROWS + 2);
    }

    @Test
    void onlyTheTableThatIsBeingReadIsLockedAndOneThatIsAlteredMeanwhileIsReadAsItIsThen() {
        capture.takeOnly(100).launch().await(100);
        db.execute(
                "SET lock_timeout = '2s'",
                "ALTER TABLE a ALTER n TYPE bigint USING 5",
                "ALTER TABLE u ALTER n TYPE bigint USING 5");
        capture.takeOnly(Integer.MAX_VALUE).awaitStreaming();

        assertInStep();
        assertThat(TestConnector.reads(source.records("t"))).hasSize(ROWS);
    }

    @Test
    void aTableWithNoKeyIsOutOfStepOnlyIfRowsOfItMayHaveBeenRepeated() {
        db.execute(
                "ALTER TABLE a DROP CONSTRAINT a_pkey; ALTER TABLE t DROP CONSTRAINT t_pkey; ALTER TABLE u DROP CONSTRAINT u_pkey");
        capture.takeOnly(100).launch().await(100);
        capture.takeOnly(101).awaitStatusUpdates(2);
        capture.takeOnly(103).awaitStatusUpdates(2);
        capture.holdAcknowledgements();
        capture.takeOnly(200).await(200);
        capture.loseUnacknowledged();
        capture.takeOnly(Integer.MAX_VALUE).awaitStreaming();

        assertThat(capture.awaitOutOfStep("public.t")).contains("sent twice");
    }
}
