package io.tailrace.pg.internal.catalog;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tailrace.pg.TestConnector;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Migrations that leave nothing in the WAL. */
class MigrationsIT extends MigrationCases {
    private static final String PLAIN = """
            CREATE TYPE $_mood AS ENUM ('sad', 'glad');
            CREATE TABLE $ (id int PRIMARY KEY, n int, note varchar(10), mood $_mood);
            INSERT INTO $ SELECT i, i, 'note', 'sad' FROM generate_series(1, 6) i""";

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void rowsThatChangedAreReadAgain(boolean whileStopped) {
        List<String> migrations = List.of(
                "ALTER TABLE $ ADD extra int DEFAULT 7",
                "ALTER TABLE $ ADD extra int DEFAULT 7 | ALTER TABLE $ ALTER extra DROP DEFAULT | VACUUM FULL $",
                "ALTER TABLE $ ADD extra int DEFAULT (random() * 100)::int",
                "ALTER TABLE $ ADD extra serial",
                "ALTER TABLE $ ALTER n TYPE text USING concat('was ', n)",
                "ALTER TABLE $ ALTER n TYPE int USING n * 2",
                "ALTER TABLE $ ALTER n TYPE int USING n * 2 | VACUUM FULL $",
                "ALTER TABLE $ RENAME n TO amount",
                "ALTER TABLE $ DROP n | ALTER TABLE $ ADD n int",
                "ALTER TABLE $ ADD extra int | UPDATE $ SET extra = 1 | ALTER TABLE $ RENAME extra TO more",
                "ALTER TABLE $ ADD extra int | UPDATE $ SET extra = 1 | ALTER TABLE $ DROP extra, ADD extra int",
                "ALTER TABLE $ DROP n, ADD n int | UPDATE $ SET n = 1 | ALTER TABLE $ RENAME n TO m",
                "ALTER TABLE $ RENAME n TO m | UPDATE $ SET m = 1 | ALTER TABLE $ RENAME m TO n",
                "ALTER TYPE $_mood ADD VALUE 'calm' | UPDATE $ SET mood = 'calm' | ALTER TYPE $_mood RENAME VALUE 'calm' TO 'cool'",
                "ALTER TYPE $_mood RENAME VALUE 'sad' TO 'blue' | UPDATE $ SET n = 0 | ALTER TYPE $_mood RENAME VALUE 'blue' TO 'sad'",
                "ALTER TABLE $ ADD extra $_mood | UPDATE $ SET extra = mood, mood = NULL | ALTER TABLE $ DROP mood"
                        + " | ALTER TYPE $_mood RENAME VALUE 'sad' TO 'blue'",
                "ALTER TYPE $_mood RENAME VALUE 'sad' TO 'blue'");
        migrate(PLAIN, whileStopped, migrations);
        assertInStep(migrations);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aMigrationThatChangesNoRowStartsNoRead(boolean whileStopped) {
        List<String> migrations = List.of(
                "VACUUM FULL $",
                "CLUSTER $ USING $_pkey",
                "CREATE INDEX ON $ (n)",
                "ALTER TABLE $ ADD extra int",
                "ALTER TABLE $ ADD extra int | UPDATE $ SET extra = 1",
                "ALTER TABLE $ ADD extra int | ALTER TABLE $ ALTER extra SET DEFAULT 7",
                "ALTER TABLE $ ALTER n SET NOT NULL | VACUUM FULL $",
                "ALTER TABLE $ ALTER note TYPE text",
                "ALTER TABLE $ DROP n",
                "ALTER TABLE $ DROP n, ADD extra int",
                "ALTER TABLE $ ADD extra varchar(5) | UPDATE $ SET extra = 'a' | ALTER TABLE $ ALTER extra TYPE text",
                "ALTER TYPE $_mood ADD VALUE 'calm' | UPDATE $ SET mood = 'calm' | ALTER TYPE $_mood ADD VALUE 'cool'",
                "ALTER TYPE $_mood ADD VALUE 'calm' BEFORE 'sad'");
        migrate(PLAIN, whileStopped, migrations);
        assertInStep(migrations);
        assertNothingRead(migrations);
    }

    @Test
    void aColumnThatComesBackLaterIsReadButVacuumingItsDefaultIsNot() {
        migrate(PLAIN, false, List.of("ALTER TABLE $ DROP n", "ALTER TABLE $ ADD extra int DEFAULT 7"));
        db.execute("ALTER TABLE t0 ADD n int", "VACUUM FULL t1");
        source.settle();
        assertThat(source.replayed("t0")).isEqualTo(source.rows("t0"));
        assertThat(source.reread("t1")).hasSize(6);
    }

    @Test
    void aNullableColumnAfterALongDroppedOneStartsNoRead() {
        migrate(
                PLAIN + "; ALTER TABLE $ DROP mood",
                true,
                List.of("ALTER TABLE $ ADD extra int | UPDATE $ SET extra = 1"));
        assertThat(source.reread("t0")).isEmpty();
    }

    @Test
    void aDatabaseWithVeryManyColumnsKeepsASmallOffsetAndStillNoticesMigrations() {
        String wide = IntStream.range(0, 1500).mapToObj(i -> "$_c" + i + " int").collect(joining(", "));
        IntStream.rangeClosed(0, KnownTablesCodec.MAX_COLUMNS / 1500)
                .forEach(i -> db.execute(("CREATE TABLE $ (" + wide + ")").replace("$", "wide" + i)));
        List<String> migrations = List.of(
                "ALTER TABLE $ ADD extra int",
                "ALTER TABLE $ ADD extra int DEFAULT 7",
                "ALTER TABLE $ RENAME n TO m",
                "ALTER TABLE $ ALTER n TYPE int USING n * 2");
        migrate(PLAIN, true, migrations);
        assertInStep(migrations);
        assertThat(source.reread("t0")).isEmpty();
        assertThat(capture.offset().getProperty("tables")).hasSizeLessThan(5000);
    }

    @Test
    void aColumnThatIsNoLongerExcludedIsReadAndOneThatStillIsIsNot() {
        capture.set("column.exclude.list=public.t[01].n");
        migrate(PLAIN, false, List.of("SELECT 1", "ALTER TABLE $ ALTER n TYPE bigint | ALTER TABLE $ RENAME n TO m"));
        capture.set("column.exclude.list=public.t1.n");
        source.restartAfter();
        source.settle();
        assertThat(source.replayed("t0")).isEqualTo(source.rows("t0"));
        assertThat(source.reread("t1")).isEmpty();
    }

    @Test
    void aRewrittenKeyIsOutOfStepBecauseItsOldRecordsStay() {
        migrate(PLAIN, false, List.of("ALTER TABLE $ ALTER id TYPE int USING id + 100"));
        assertThat(source.outOfStep().get("public.t0")).contains("column [id] was rewritten", "earlier keys");
        assertThat(source.replayed("t0")).containsAllEntriesOf(source.rows("t0"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void soIsAKeyWhoseColumnIsReplacedOrWhoseRowsAreThenDeleted(boolean whileStopped) {
        List<String> migrations = List.of(
                "ALTER TABLE $ ADD next bigint | UPDATE $ SET next = id + 100"
                        + " | ALTER TABLE $ DROP id, ADD PRIMARY KEY (next); ALTER TABLE $ RENAME next TO id",
                "ALTER TABLE $ DROP id, ADD id uuid PRIMARY KEY DEFAULT md5(random()::text)::uuid",
                "ALTER TABLE $ ALTER id TYPE int USING id + 100; DELETE FROM $",
                "ALTER TABLE $ ALTER id TYPE text; DELETE FROM $ | VACUUM FULL $");
        migrate(PLAIN, whileStopped, migrations);
        Map<String, String> outOfStep = source.outOfStep();
        IntStream.range(0, migrations.size())
                .forEach(i -> assertThat(outOfStep.get("public.t" + i))
                        .as(migrations.get(i))
                        .contains("column [id]", "earlier keys"));
    }

    @Test
    void theKeyOfAnEmptyTableMayBeRewritten() {
        assumeTrue(TestConnector.POSTGRES.majorVersion() >= 11);
        migrate(PLAIN, false, List.of("DELETE FROM $ | ALTER TABLE $ ALTER id TYPE bigint"));
        assertThat(source.outOfStep()).isEmpty();
    }

    @Test
    void aTableWithNoKeyIsOutOfStepUnlessItIsEmpty() {
        migrate(
                "CREATE TABLE $ (n int); ALTER TABLE $ REPLICA IDENTITY FULL; INSERT INTO $ VALUES (1)",
                false,
                List.of(
                        "ALTER TABLE $ ADD extra int DEFAULT 7",
                        "DELETE FROM $; ALTER TABLE $ ADD extra int DEFAULT 7"));
        assertThat(source.outOfStep()).containsOnlyKeys("public.t0");
        assertThat(source.outOfStep().get("public.t0")).contains("no key");
    }

    @Test
    void withAutomaticSnapshotsOffAChangedOrNewTableIsOutOfStep() {
        db.execute(PLAIN.replace("$", "t0"));
        capture.set("incremental.snapshot.automatic=false").start();
        db.execute(
                "CREATE TABLE unused (id int PRIMARY KEY)",
                PLAIN.replace("$", "t1"),
                "ALTER TABLE t0 ADD extra int DEFAULT 7");
        assertThat(capture.awaitOutOfStep("public.t0", "public.t1")).contains("[incremental.snapshot.automatic]");
        assertThat(source.reread("t0")).isEmpty();
    }

    @Test
    void aLockedTableDoesNotHoldUpTheStreamAndIsReadLater() throws SQLException {
        migrate(PLAIN, false, List.of("SELECT 1", "SELECT 1"));
        try (Connection locker = db.connect();
                Statement statement = locker.createStatement()) {
            // The stream waits for room, so that the lock is there before the migration is noticed.
            db.execute("INSERT INTO zz_witness VALUES (2)");
            capture.takeOnly(capture.drain().size());
            db.execute("INSERT INTO zz_witness VALUES (3)", "ALTER TABLE t0 ADD extra int DEFAULT 7");
            statement.execute("BEGIN; LOCK t0");
            capture.takeOnly(Integer.MAX_VALUE);
            // This is noticed no sooner than the migration, and with no lock on any table.
            db.execute("ALTER PUBLICATION dbz_publication DROP TABLE t1");
            capture.awaitOutOfStep("public.t1");
            db.execute("INSERT INTO zz_witness VALUES (4)");
            capture.drain();
            assertThat(source.replayed("zz_witness")).containsKey("{\"id\":4}");
            assertThat(source.reread("t0")).isEmpty();
        }
        source.settle();
        assertThat(source.replayed("t0")).isEqualTo(source.rows("t0"));
    }

    @Test
    void aTruncateThatThePublicationLeavesOutIsNoticed() {
        db.execute("CREATE PUBLICATION dbz_publication FOR ALL TABLES WITH (publish = 'insert, update, delete')");
        migrate(PLAIN, false, List.of("TRUNCATE $", "VACUUM FULL $"));
        assertThat(source.outOfStep()).containsOnlyKeys("public.t0");
    }

    @Test
    void tablesThatAreCreatedAndAlteredOrUnloggedWhileCaptureIsStoppedAreNoticed() {
        assumeTrue(TestConnector.POSTGRES.majorVersion() >= 11);
        db.execute("CREATE PUBLICATION dbz_publication FOR ALL TABLES");
        String create = "CREATE TABLE $_new (id int PRIMARY KEY, n int) | INSERT INTO $_new VALUES (1, 1) | ";
        migrate(
                PLAIN,
                true,
                List.of(
                        create + "ALTER TABLE $_new ADD extra int DEFAULT 7",
                        create + "ALTER TABLE $_new RENAME n TO amount",
                        create.replace("TABLE", "UNLOGGED TABLE") + "ALTER TABLE $_new SET LOGGED",
                        create + "TRUNCATE $_new; INSERT INTO $_new VALUES (2, 2)",
                        "ALTER TABLE $ SET UNLOGGED | DELETE FROM $ WHERE id = 1 | ALTER TABLE $ SET LOGGED"));
        IntStream.range(0, 4)
                .mapToObj(i -> "t" + i + "_new")
                .forEach(table -> assertThat(source.replayed(table)).as(table).isEqualTo(source.rows(table)));
        assertThat(source.outOfStep()).containsOnlyKeys("public.t4");
    }

    @Test
    void aChangedCompositeTypeOrMaskOrSchemaHasItsTableReadAgain() {
        db.execute("""
                CREATE TYPE pair AS (a int, b int); CREATE TABLE nested (id int PRIMARY KEY, v pair[]);
                INSERT INTO nested VALUES (1, ARRAY[(1, 2)::pair]);
                CREATE TABLE masked (id int PRIMARY KEY, v text); INSERT INTO masked VALUES (1, 'secret');
                CREATE SCHEMA old; CREATE TABLE old.moved (id int PRIMARY KEY); INSERT INTO old.moved VALUES (1)""");
        capture.set("column.truncate.to.3.chars=public.masked.v").start();
        source.settle();

        db.execute("ALTER TYPE pair ADD ATTRIBUTE c int", "ALTER SCHEMA old RENAME TO new");
        source.settle();
        assertThat(source.replayed("nested").get("{\"id\":1}").get("v")).contains("(1,2,)");
        assertThat(capture.records()).anyMatch(record -> record.topic().endsWith(".new.moved"));

        capture.set("column.truncate.to.2.chars=public.masked.v");
        source.restartAfter();
        source.settle();
        assertThat(source.replayed("masked").get("{\"id\":1}")).containsEntry("v", "\"se\"");
    }
}
