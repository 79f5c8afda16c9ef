package io.tailrace.pg.internal.catalog;

import static io.tailrace.pg.TestConnector.brief;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tailrace.pg.TestConnector;
import io.tailrace.testkit.PostgresDatabase;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the stream does not tell of is noticed, and stays so until it is accepted. */
class OutOfStepIT {
    @AutoClose
    final TestConnector capture = new TestConnector().set("signal.poll.interval.ms=50");

    final PostgresDatabase db = capture.db;

    @BeforeEach
    void createTables() {
        db.execute(
                "CREATE TABLE a (id int PRIMARY KEY, shop int); CREATE TABLE b (id int PRIMARY KEY); INSERT INTO a VALUES (1, 1)");
    }

    @Test
    void aTruncateThatTheFormatCannotExpressLastsThroughRestartsUntilThatOccasionIsAccepted() {
        capture.set("format=compact").start();
        db.execute("TRUNCATE a", "INSERT INTO b VALUES (1)");
        assertThat(capture.awaitOutOfStep("public.a")).contains("truncated", "out.of.step.accepted");
        assertThat(capture.drain())
                .map(record -> record.json().get("index").asText())
                .containsExactly("public.a", "public.b");
        capture.stop();

        capture.start().awaitOutOfStep("public.a");
        assertThat(capture.status().problem()).contains("[public.a] is out of step");
        String id = capture.status().outOfStep().get(0).id();
        capture.stop();

        capture.set("out.of.step.accepted=" + id).start().drain();
        assertThat(capture.status().problem()).isNull();
        db.execute("TRUNCATE a");
        capture.awaitOutOfStep("public.a");
    }

    @Test
    void aTruncateThatTheUserChoseToSkipIsNoFault() {
        capture.set("skipped.operations=t").start();
        db.execute("TRUNCATE a");
        capture.drain();
        assertThat(capture.status().outOfStep()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            TABLE a, b | ALTER PUBLICATION dbz_publication DROP TABLE a | public.a | taken out of
            TABLE a, b | ALTER PUBLICATION dbz_publication DROP TABLE a; ALTER PUBLICATION dbz_publication ADD TABLE a | public.a | added again
            TABLE a    | ALTER PUBLICATION dbz_publication SET (publish = 'insert') | public.a | no longer publishes
            ALL TABLES | ALTER TABLE a SET UNLOGGED | public.a | UNLOGGED
            ALL TABLES | DROP TABLE a; CREATE TABLE a (id int PRIMARY KEY) | public.a | taken its name
            """)
    void aChangeToThePublicationOrTheTableIsNoticedWhileCaptureRuns(
            String scope, String change, String table, String cause) {
        db.execute("CREATE PUBLICATION dbz_publication FOR " + scope);
        capture.start();
        db.execute(change);
        assertThat(capture.awaitOutOfStep(table)).contains(cause);
    }

    @Test
    void aTableThatIsRenamedIntoTheSelectionIsLoadedAndOneRenamedOutOfItIsOutOfStep() {
        db.execute("CREATE PUBLICATION dbz_publication FOR ALL TABLES");
        capture.set("table.include.list=public.b,public.c").start();
        db.execute(
                "CREATE TABLE draft (id int PRIMARY KEY); INSERT INTO draft VALUES (5)",
                "ALTER TABLE draft RENAME TO c; ALTER TABLE b RENAME TO old");

        assertThat(capture.awaitOutOfStep("public.b")).contains("[public.old]");
        assertThat(brief(capture.await(1))).containsExactly("c r {id:5} null {id:5}");
    }

    @Test
    void aDeleteThatCannotBeKeyedIsOutOfStep() {
        capture.set("message.key.columns=public.a:shop").start();
        db.execute("DELETE FROM a");
        assertThat(capture.awaitOutOfStep("public.a")).contains("deleted", "REPLICA IDENTITY to FULL");
    }

    @Test
    void soIsAnUpdateThatMayHaveChangedSuchAKey() {
        db.execute("ALTER TABLE b REPLICA IDENTITY FULL; ALTER TABLE b ADD shop int; INSERT INTO b VALUES (1, 1)");
        capture.set("message.key.columns=public.[ab]:shop").start();
        db.execute("UPDATE b SET shop = 2", "UPDATE a SET shop = 2");
        assertThat(capture.awaitOutOfStep("public.a")).contains("updated", "REPLICA IDENTITY to FULL");
    }

    @Test
    void soIsAnUpdateInAPartitionWhoseIdentityLacksTheKey() {
        assumeTrue(TestConnector.POSTGRES.majorVersion() >= 13);
        db.execute("""
                CREATE TABLE p (id int PRIMARY KEY, code int NOT NULL) PARTITION BY RANGE (id);
                CREATE TABLE part PARTITION OF p DEFAULT; CREATE UNIQUE INDEX by_code ON part (code);
                ALTER TABLE part REPLICA IDENTITY USING INDEX by_code; INSERT INTO p VALUES (1, 1)""");
        capture.start();
        db.execute("UPDATE p SET id = 2");
        assertThat(capture.awaitOutOfStep("public.p")).contains("any partitions");
    }

    @ParameterizedTest
    @ValueSource(strings = {"DROP TABLE a", "ALTER TABLE a RENAME TO old"})
    void aNameThatComesBackLaterHasTheFirstTablesRowsInItsTopic(String removal) {
        capture.start().stop();
        db.execute(removal);
        capture.start().awaitOutOfStep();
        db.execute("CREATE TABLE a (id int PRIMARY KEY)");
        assertThat(capture.awaitOutOfStep("public.a")).contains("taken its name");
    }

    @Test
    void soHasAnotherNameThatLeadsToTheSameTopicUnlessItIsTheSameTable() {
        db.execute("CREATE TABLE заказы (id int PRIMARY KEY); INSERT INTO заказы VALUES (1)");
        capture.start().drain();
        db.execute("ALTER TABLE заказы RENAME TO сделки");
        capture.await(3);
        assertThat(capture.status().outOfStep()).isEmpty();

        db.execute("DROP TABLE сделки; CREATE TABLE товары (id int PRIMARY KEY)");
        assertThat(capture.awaitOutOfStep("public.товары")).contains("its topic was that of");
    }

    @Test
    void soHasATableWhoseKeyIsAnother() {
        capture.start();
        db.execute("ALTER TABLE a DROP CONSTRAINT a_pkey, ADD PRIMARY KEY (id, shop)", "DELETE FROM a");
        assertThat(capture.awaitOutOfStep("public.a")).contains("now keyed by [id, shop]");
    }

    @Test
    void aPublicationThatIsAlteredAndAlteredBackWhileCaptureIsStoppedIsNoticed() {
        assumeTrue(TestConnector.POSTGRES.majorVersion() >= 11);
        capture.start().stop();
        db.execute(
                "ALTER PUBLICATION dbz_publication SET (publish = 'insert')",
                "DELETE FROM a",
                "ALTER PUBLICATION dbz_publication SET (publish = 'insert, update, delete, truncate')");
        assertThat(capture.start().awaitOutOfStep("public.a", "public.b")).contains("is now as before");
    }

    @Test
    void aTableThatGainsAnIdentityMayHaveLostADeleteAndIsNotDoubled() {
        db.execute("CREATE TABLE k (n int); INSERT INTO k VALUES (1), (2)");
        capture.start();
        db.execute("ALTER TABLE k REPLICA IDENTITY FULL");
        assertThat(capture.awaitOutOfStep("public.k")).contains("not published until now");
        db.execute("INSERT INTO k VALUES (3)");
        assertThat(brief(capture.drain()))
                .filteredOn(line -> line.startsWith("k "))
                .containsExactly("k r null null {n:1}", "k r null null {n:2}", "k c null null {n:3}");
    }

    @Test
    void aNewTableWithNoKeyThatIsBothStreamedAndReadIsOutOfStep() {
        capture.start().stop();
        db.execute(
                "CREATE TABLE k (n int); ALTER PUBLICATION dbz_publication_inserts ADD TABLE k; INSERT INTO k VALUES (1)");
        assertThat(capture.start().awaitOutOfStep("public.k")).contains("sent twice");
    }

    @Test
    void aTableThatTheRoleMayNotMoveIsOutOfStepWhileItsUpdatesFail() {
        String role = db.name() + "_reader";
        capture.start().stop();
        db.execute("CREATE ROLE " + role + " LOGIN REPLICATION; GRANT SELECT ON a, b TO " + role);
        capture.set("database.user=" + role).start();
        db.execute("ALTER TABLE a DROP CONSTRAINT a_pkey");
        String message = capture.awaitOutOfStep("public.a");
        assertThat(message).contains("refuses its updates", "REPLICA IDENTITY FULL");
        db.execute("ALTER TABLE a REPLICA IDENTITY FULL");
        capture.awaitOutOfStep();
    }

    @Test
    void aTableThatAwaitsAcceptanceAlsoShowsACauseThatLasts() {
        String role = db.name() + "_reader";
        db.execute("CREATE TABLE k (n int); INSERT INTO k VALUES (1)");
        capture.start().stop();
        db.execute("CREATE ROLE " + role + " LOGIN REPLICATION; GRANT SELECT ON a, b, k TO " + role);
        capture.set("database.user=" + role).start();
        db.execute("UPDATE k SET n = 2");
        String first = capture.awaitOutOfStep("public.k");
        String id = capture.status().outOfStep().get(0).id();

        db.execute("ALTER TABLE k ADD PRIMARY KEY (n)");
        Awaitility.await().until(() -> capture.awaitOutOfStep("public.k").contains("ALTER PUBLICATION"));
        capture.stop();
        String message = capture.start().awaitOutOfStep("public.k");
        assertThat(message).contains("rows were updated or deleted", id).containsOnlyOnce("have its owner run");

        db.execute(message.substring(message.indexOf("ALTER PUBLICATION"), message.indexOf("Mend")));
        Awaitility.await().until(() -> capture.awaitOutOfStep("public.k").equals(first));
    }

    @Test
    void soIsOneWhoseUnpublishedChangesTheServerDoesNotCount() {
        db.execute("CREATE TABLE k (n int); ALTER DATABASE " + db.name() + " SET track_counts = off");
        assertThat(capture.start().awaitOutOfStep("public.k")).contains("[track_counts]");
    }

    @Test
    void soHasATableThatWasExcludedForATime() {
        capture.start().stop();
        capture.set("table.exclude.list=public.a").start().stop();
        assertThat(capture.set("table.exclude.list=").start().awaitOutOfStep("public.a"))
                .contains("left out for a time");
    }

    @Test
    void anUnloggedTableThatIsListedByNameIsOutOfStepUntilItIsLogged() {
        db.execute(
                "CREATE UNLOGGED TABLE u (id int PRIMARY KEY); INSERT INTO u VALUES (7); CREATE UNLOGGED TABLE b_cache ()");
        String message =
                capture.set("table.include.list=public.u,public.b.*").start().awaitOutOfStep("public.u");
        db.execute(message.substring(message.indexOf("ALTER TABLE")));

        assertThat(brief(capture.await(1))).containsExactly("u r {id:7} null {id:7}");
        capture.awaitOutOfStep();
    }
}
