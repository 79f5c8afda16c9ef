package io.tailrace.pg.internal.incremental;

import static io.tailrace.pg.TestConnector.brief;
import static io.tailrace.pg.TestConnector.reads;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tailrace.pg.TestConnector;
import io.tailrace.pg.internal.metrics.IncrementalCounters;
import io.tailrace.testkit.Received;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Signals, keys and progress. A connection that holds something back is only there to be closed. */
@SuppressWarnings("try")
class IncrementalIT extends IncrementalFixture {
    static final List<String> ALL = List.of("1:0", "2:0", "3:0", "4:0", "5:0", "6:0");

    IncrementalIT() {
        super(new TestConnector());
    }

    @Test
    void aTableAddedToTheIncludeListIsLoadedAndARepairReadsJustItsKeys() {
        db.execute("CREATE TABLE late (id int PRIMARY KEY, v int); INSERT INTO late VALUES (7, 7)");
        capture.start().stop();
        capture.set("table.include.list=public.t,public.late").start();
        execute("l.*");
        execute("t", "(\\`id\\`) IN (('2'), ('5')) OR id = 6 -- a comment");

        assertThat(read(awaitTables(2))).containsExactly("7:7", "2:0", "5:0", "6:0");
        assertThat(capture.drain())
                .hasSize(4)
                .allMatch(
                        record -> record.json().at("/source/snapshot").asText().equals("incremental"));
        assertThat(counters()).isEqualTo(new IncrementalCounters(4, 2, 0, 0, false));
    }

    @Test
    void aFileSignalsAPassiveConnectorWhoseRoleCanOnlyRead() throws IOException {
        Path file = capture.state.resolve("signals.txt");
        String role = db.name() + "_reader";
        db.execute(
                "CREATE PUBLICATION dbz_publication FOR TABLE t; CREATE ROLE " + role + " LOGIN REPLICATION",
                "GRANT SELECT ON t TO " + role + "; ALTER ROLE " + role + " SET default_transaction_read_only = on",
                "SELECT pg_create_logical_replication_slot('" + capture.slot() + "', 'pgoutput')");
        capture.set("passive=true", "database.user=" + role, "signal.enabled.channels=file", "signal.file=" + file);
        capture.set("signal.poll.interval.ms=10").start();
        Files.writeString(file, """
                \uFEFFnot JSON\r
                {"id": "1", "type": "execute-snapshot", "data": {"data-collections": ["\\"public\\".\\"t\\""]}}""");

        assertThat(read(awaitTables(1))).isEqualTo(ALL);
        assertThat(file).content().isBlank();
    }

    @Test
    @Tag("long")
    void everyKindOfKeyIsReadOnceAndInFull() {
        db.execute("""
                CREATE EXTENSION citext; CREATE TYPE mood AS ENUM ('z', 'a', 'm'); CREATE DOMAIN felt AS mood;
                CREATE TYPE pair AS (a int, b text);
                CREATE TABLE t_ci (k citext PRIMARY KEY); INSERT INTO t_ci VALUES ('a'), ('B'), ('c'), ('D'), ('e');
                CREATE TABLE t_mixed (n int, k citext, PRIMARY KEY (k, n));
                INSERT INTO t_mixed SELECT n, k FROM t_ci, generate_series(1, 3) n;
                CREATE TABLE "t ""odd" ("a b" text PRIMARY KEY);
                INSERT INTO "t ""odd" VALUES (''), ('it''s'), (E'a\\\\b\\tc\\n'), ('?'), ('é{x}'), ('$1');
                CREATE TABLE t_many (m felt, p pair, f float8, b bytea, c char(3), d timestamptz, a int[], x bit(2),
                    PRIMARY KEY (m, p, f, b, c, d, a, x));
                INSERT INTO t_many SELECT m, (1, 'x y')::pair, f, '\\x00ff', 'ab', now(), '{1,2}', '10'
                    FROM unnest(enum_range(NULL::mood)) m, unnest('{0.1,NaN,-Infinity}'::float8[]) f;
                CREATE TABLE t_surrogate (u int NOT NULL UNIQUE); INSERT INTO t_surrogate VALUES (1), (2), (3);
                CREATE TABLE t_keyless (u int); INSERT INTO t_keyless VALUES (1), (1), (1);
                CREATE TABLE t_empty (id int PRIMARY KEY)""");
        capture.start();
        signal("execute-snapshot", "{`data-collections`: [`public.t.+`], `surrogate-key`: `u`}");

        assertThat(brief(awaitTables(7))).doesNotHaveDuplicates().hasSize(5 + 15 + 6 + 9 + 3);
        assertThat(counters().tablesFailed()).isOne();
    }

    @Test
    void thePublicationsFilterAndColumnsAndTheConnectorsBindAChunk() {
        assumeTrue(TestConnector.POSTGRES.majorVersion() >= 15);
        db.execute("""
                CREATE TABLE tp (id int PRIMARY KEY, v int, hidden int, masked text, unlisted int) PARTITION BY HASH (id);
                CREATE TABLE tp0 PARTITION OF tp FOR VALUES WITH (MODULUS 2, REMAINDER 0);
                CREATE TABLE tp1 PARTITION OF tp FOR VALUES WITH (MODULUS 2, REMAINDER 1);
                INSERT INTO tp SELECT n, n, n, 'secret', n FROM generate_series(1, 5) n;
                CREATE PUBLICATION dbz_publication FOR TABLE t, signals, tp (id, v, hidden, masked) WHERE (id > 2)
                    WITH (publish_via_partition_root)""");
        capture.set("column.exclude.list=.*hidden,public.tp.id", "column.mask.with.2.chars=.*masked");
        capture.start();
        execute("tp.*");

        assertThat(brief(awaitTables(1)))
                .containsExactly(
                        "tp r {id:3} null {v:3,masked:**}",
                        "tp r {id:4} null {v:4,masked:**}",
                        "tp r {id:5} null {v:5,masked:**}");
    }

    @Test
    void badSignalsAndFiltersChangeNothingAndTheStreamGoesOn() {
        db.execute("CREATE SEQUENCE s");
        capture.start();
        signal("execute-snapshot", "{");
        signal("execute-snapshot", "{`type`: `blocking`, `data-collections`: [`public.t`]}");
        signal("log", "{`message`: `hello`}");
        execute("signals");
        execute("t", "no_such_column");
        execute("t", "nextval('s') > 0");
        db.execute("INSERT INTO t VALUES (9)");

        assertThat(reads(awaitTables(2))).isEmpty();
        assertThat(capture.drain()).hasSize(1);
        assertThat(counters()).isEqualTo(new IncrementalCounters(0, 0, 2, 0, false));
    }

    @Test
    @Tag("long")
    void aPauseOutlastsARestartAndAResumeGoesOnFromTheLastChunk() throws SQLException {
        capture.start();
        try (Connection gate = closeGate()) {
            execute("t", "CASE WHEN id < 5 THEN true ELSE gate() END");
            await().until(() -> counters().rowsRead() == 4);
            signal("pause-snapshot", "");
            awaitQueriesAtGate(0);
        }
        capture.stop();

        assertThat(capture.start().drain()).isEmpty();
        assertThat(counters()).isEqualTo(new IncrementalCounters(4, 0, 0, 1, true));
        signal("resume-snapshot", "{}");
        assertThat(read(awaitTables(1))).containsExactly("5:0", "6:0");
    }

    @Test
    @Tag("long")
    void aStopEndsItsTablesQueryAndLeavesTheOthers() throws SQLException {
        db.execute("CREATE TABLE t2 (id int PRIMARY KEY, v int); INSERT INTO t2 VALUES (7, 7)");
        capture.start();
        try (Connection gate = closeGate()) {
            execute("t", "gate()");
            execute("t2");
            awaitQueriesAtGate(1);
            signal("stop-snapshot", "{`data-collections`: [`public.t`], `type`: `incremental`}");

            assertThat(read(awaitTables(1))).containsExactly("7:7");
            awaitQueriesAtGate(0);
        }
    }

    @Test
    void chunksThatDidNotArriveAreReadAgainAndAReplayedSignalStartsNothing() {
        capture.start().holdAcknowledgements();
        db.execute("INSERT INTO t VALUES (0, 0)");
        execute("t");
        capture.await(8);
        capture.awaitStatusUpdates(1);
        assertThat(counters()).isEqualTo(new IncrementalCounters(0, 0, 0, 1, false));
        signal("execute-snapshot", "{`data-collections`: [`public.t`], `surrogate-key`: `id`}");
        signal("stop-snapshot", "{`data-collections`: [`public.none`]}");
        capture.await(15);
        capture.loseUnacknowledged();

        awaitTables(2);
        assertThat(read(capture.drain())).hasSize(4 * 7);
        assertThat(counters()).isEqualTo(new IncrementalCounters(14, 2, 0, 0, false));
    }

    @Test
    @Tag("long")
    void aLockedTableDoesNotHoldUpTheStream() throws SQLException {
        db.execute("CREATE TABLE t2 (id int PRIMARY KEY)");
        capture.start();
        try (Connection lock = holding("BEGIN; LOCK t")) {
            execute("t");
            db.await("SELECT count(*) > 0 FROM pg_locks WHERE NOT granted AND relation = 't'::regclass");
            db.execute("INSERT INTO t2 VALUES (1)");
            assertThat(brief(capture.await(1))).containsExactly("t2 c {id:1} null {id:1}");
            db.await("SELECT count(*) = 0 FROM pg_locks WHERE NOT granted AND relation = 't'::regclass");
        }
        assertThat(read(awaitTables(1))).isEqualTo(ALL);
    }

    @Test
    @Tag("long")
    void aChunkOfLargeRowsIsCutShortAndLosesNone() {
        db.execute("UPDATE t SET big = repeat('x', 3 << 20)");
        capture.set("incremental.snapshot.chunk.size=1000").start();
        execute("t");

        List<Received> records = awaitTables(1);
        assertThat(read(records)).isEqualTo(ALL);
        assertThat(records.stream()
                        .map(record -> record.json().at("/source/ts_us"))
                        .distinct())
                .hasSize(2);
    }

    @Test
    void aRateLimitSpacesTheChunks() {
        capture.set("incremental.snapshot.max.rate=2").start();
        long startNanos = System.nanoTime();
        execute("t");
        assertThat(read(capture.await(6))).isEqualTo(ALL);
        // Three chunks of two rows have two pauses, of which one can be saved up beforehand.
        assertThat(Duration.ofNanos(System.nanoTime() - startNanos)).isGreaterThan(Duration.ofSeconds(1));
    }

    @Test
    @Tag("long")
    void aFilterThatOutlastsTheQueryTimeoutFailsItsTableOnly() throws SQLException {
        capture.set("database.query.timeout.ms=1000").start();
        try (Connection gate = closeGate()) {
            execute("t", "gate()");
            execute("t");
            assertThat(read(awaitTables(2))).isEqualTo(ALL);
        }
        assertThat(counters().tablesFailed()).isOne();
    }

    @Test
    @Tag("long")
    void aCancelALostConnectionAndARefusedLoginAreWaitedOut() throws SQLException {
        String role = db.name() + "_reader";
        String atGate = " FROM pg_stat_activity WHERE usename = '" + role + "' AND query LIKE 'COPY%gate()%'";
        db.execute("CREATE ROLE " + role + " LOGIN SUPERUSER");
        capture.set("database.user=" + role).start();
        try (Connection gate = closeGate()) {
            execute("t", "gate()");
            for (String end : List.of("pg_cancel_backend", "pg_terminate_backend")) {
                awaitQueriesAtGate(1);
                db.execute("SELECT " + end + "(pid)" + atGate);
                awaitQueriesAtGate(0);
            }
            awaitQueriesAtGate(1);
            db.execute("ALTER ROLE " + role + " NOLOGIN", "SELECT pg_terminate_backend(pid)" + atGate);
            await().until(() ->
                    TestConnector.POSTGRES.process().log().contains(role + "\" is not permitted to log in"));
            db.execute("ALTER ROLE " + role + " LOGIN");
        }
        assertThat(read(awaitTables(1))).isEqualTo(ALL);
    }

    @Test
    @Tag("long")
    void aChunkWhoseRowsOutgrowItsMemoryIsReadAgainInParts() throws SQLException {
        capture.set("incremental.snapshot.chunk.size=1000").start();
        try (Connection gate = closeGate()) {
            execute("t", "gate()");
            awaitQueriesAtGate(1);
            db.execute("UPDATE t SET big = repeat('x', 3 << 20)");
        }

        List<Received> reads = reads(awaitTables(1));
        assertThat(read(reads)).isEqualTo(ALL);
        assertThat(reads.stream()
                        .map(record -> record.json().at("/after/big").asText().length()))
                .containsOnly(3 << 20);
        assertThat(reads.stream()
                        .map(record -> record.json().at("/source/ts_us"))
                        .distinct())
                .hasSize(2);
    }
}
