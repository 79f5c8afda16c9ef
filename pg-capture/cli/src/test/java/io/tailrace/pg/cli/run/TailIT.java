package io.tailrace.pg.cli.run;

import static io.tailrace.pg.cli.Servers.KAFKA;
import static io.tailrace.pg.cli.Servers.POSTGRES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tailrace.pg.cli.Servers;
import io.tailrace.testkit.ChildProcess;
import io.tailrace.testkit.PgCapture;
import io.tailrace.testkit.PostgresDatabase;
import io.tailrace.testkit.PostgresServer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("long")
class TailIT {
    static final String OBJECTS = """
            SELECT slot_name::text FROM pg_replication_slots WHERE database = current_database()
            UNION ALL SELECT pubname || '.' || tablename FROM pg_publication_tables ORDER BY 1""";

    @AutoClose
    final PgCapture capture = new PgCapture();

    final PostgresDatabase db = POSTGRES.createDatabase();
    final String file = "connectors/" + db.name() + ".json";

    @Test
    void itPrintsWhatTheConnectorSendsAndLeavesNothingAfterAKill() {
        db.execute(
                "CREATE TABLE t (id int PRIMARY KEY, v text, card text); INSERT INTO t VALUES (1, 'before', 'secret')");
        Map<String, String> settings = db.connectorSettings();
        settings.putAll(Map.of("column.mask.with.3.chars", "public.t.card", "events.topic", db.name() + "-events"));
        capture.connector(settings);
        assertThat(capture.run("tail", file).output()).contains("tail creates nothing");
        assertThat(db.rows(OBJECTS)).isEmpty();

        try (ChildProcess connector = capture.start(KAFKA)) {
            capture.awaitStreaming();
            List<String> objects = db.rows(OBJECTS);
            ChildProcess tail = capture.start("tail", file);
            capture.awaitLog("printing the changes");
            db.execute("INSERT INTO t VALUES (2, 'after', 'secret')");
            capture.awaitLog("\"v\":\"after\",\"card\":\"***\"");
            assertThat(tail.log()).doesNotContain("secret", "\"v\":\"before\"");

            tail.kill();
            connector.awaitThat(
                    "the temporary slot is gone", () -> db.rows(OBJECTS).equals(objects));
            db.awaitCaughtUp(db.name());
            assertThat(Servers.read(db.name() + ".public.t")).hasSize(2);
        }
    }

    @Test
    void itReleasesNoCommitThatWaitsForASynchronousStandby() {
        try (PostgresServer server =
                new PostgresServer("synchronous_commit = local", "synchronous_standby_names = '*'")) {
            PostgresDatabase own = server.createDatabase();
            own.execute(
                    "CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE uncaptured (id int)",
                    "CREATE PUBLICATION dbz_publication FOR TABLE t");
            ChildProcess tail =
                    capture.connector(own.connectorSettings()).start("tail", "connectors/" + own.name() + ".json");
            capture.awaitLog("printing the changes");

            CompletableFuture<Void> commit = CompletableFuture.runAsync(
                    () -> own.execute("SET synchronous_commit = on", "INSERT INTO uncaptured VALUES (1)"));
            String waiting = " FROM pg_stat_activity WHERE wait_event = 'SyncRep'";
            tail.awaitThat("the commit is made", () -> commit.isDone() || own.number("SELECT count(*)" + waiting) == 1);
            // Each status update says how far the stream has been read.
            for (int id = 1; id <= 3; id++) {
                own.execute("INSERT INTO t VALUES (" + id + ")");
                own.await("SELECT write_lsn >= '" + own.text("SELECT pg_current_wal_flush_lsn()")
                        + "' FROM pg_stat_replication");
            }
            assertThat(commit).isNotDone();

            own.execute("SELECT pg_cancel_backend(pid)" + waiting);
            own.awaitCaughtUp(own.text("SELECT slot_name FROM pg_replication_slots"));
        }
    }

    @Test
    void itHidesWhatTheConnectorHidesThroughRenames() {
        assumeTrue(POSTGRES.majorVersion() >= 13);
        db.execute("""
                CREATE TABLE t (id int PRIMARY KEY, card text); CREATE TABLE parted (id int PRIMARY KEY, v text) PARTITION BY RANGE (id);
                CREATE TABLE part PARTITION OF parted DEFAULT; CREATE TABLE other (id int PRIMARY KEY, n int, card text)""");
        Map<String, String> settings = db.connectorSettings();
        settings.putAll(Map.of("column.mask.with.3.chars", ".*\\.card", "table.exclude.list", "public.hidden"));
        capture.connector(settings);
        try (ChildProcess connector = capture.start(KAFKA)) {
            capture.awaitStreaming();
            db.awaitCaughtUp(db.name());
            connector.kill();
        }
        db.execute("ALTER TABLE t RENAME card TO pan");
        PgCapture.Result refused = capture.run("tail", "--state-dir", "elsewhere", file);
        assertThat(refused.exitCode()).isNotZero();
        assertThat(refused.output()).contains("has been renamed", "--state-dir", "--no-offset");

        ChildProcess tail = capture.start("tail", file);
        capture.awaitLog("printing the changes");
        db.execute("INSERT INTO parted VALUES (1, 'plain')");
        capture.awaitLog("plain");
        db.execute(
                "ALTER TABLE parted RENAME TO hidden",
                "INSERT INTO hidden VALUES (2, 'secret')",
                "INSERT INTO t VALUES (3, 'secret')");
        capture.awaitLog("\"pan\":\"***\"");
        assertThat(tail.log()).doesNotContain("secret");
    }
}
