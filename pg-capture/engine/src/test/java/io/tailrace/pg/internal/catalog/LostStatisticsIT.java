package io.tailrace.pg.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tailrace.pg.MigratedDatabase;
import io.tailrace.pg.TestConnector;
import io.tailrace.testkit.PostgresDatabase;
import io.tailrace.testkit.PostgresServer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables with only their inserts published, whose other changes nothing but the server's statistics shows. */
class LostStatisticsIT {
    @Test
    void aTableWithOnlyItsInsertsPublishedIsOutOfStepOnceItsStatisticsAreLostButNotAtARestart() {
        try (PostgresServer server = new PostgresServer();
                MigratedDatabase source = new MigratedDatabase(new TestConnector(server.createDatabase()))) {
            source.db.execute("CREATE TABLE log (n int); INSERT INTO log VALUES (1), (2)");
            source.capture.start();
            source.settle();
            server.stop();
            server.restart();
            source.settle();
            assertThat(source.outOfStep()).isEmpty();

            source.stop();
            source.db.execute("DELETE FROM log WHERE n = 1");
            server.crash();
            server.restart();
            source.capture.start();
            source.settle();
            assertThat(source.outOfStep()).containsOnlyKeys("public.log");
            assertThat(source.outOfStep().get("public.log")).contains("lost the statistics");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"pg_stat_reset()", "pg_stat_reset_single_table_counters('log'::regclass)"})
    void soIsItAfterAResetButNotATableThatCameLater(String reset) {
        try (PostgresServer server = new PostgresServer();
                MigratedDatabase source = new MigratedDatabase(new TestConnector(server.createDatabase()))) {
            source.db.execute("CREATE TABLE log (n int); INSERT INTO log VALUES (1), (2)");
            awaitCount(source, "inserted", "2");
            source.capture.start();
            source.settle();
            source.stop();
            source.db.execute("DELETE FROM log WHERE n = 1");
            awaitCount(source, "deleted", "1");
            source.db.execute("SELECT " + reset, "CREATE TABLE later (n int)");
            awaitCount(source, "deleted", "0");
            source.capture.start();
            source.settle();

            assertThat(source.outOfStep()).containsOnlyKeys("public.log");
            assertThat(source.outOfStep().get("public.log")).contains("lost the statistics");
        }
    }

    @Test
    void soIsItOnAServerThatKeepsNoStatisticsAndAfterItBeginsTo() {
        try (PostgresServer server = new PostgresServer();
                MigratedDatabase source = new MigratedDatabase(new TestConnector(server.createDatabase()))) {
            source.db.execute("CREATE TABLE log (n int)");
            source.capture.start();
            source.settle();
            source.db.execute("ALTER SYSTEM SET track_counts = off", "SELECT pg_reload_conf()");
            await().untilAsserted(() ->
                    assertThat(source.outOfStep().get("public.log")).contains("no statistics show"));

            source.db.execute("ALTER SYSTEM SET track_counts = on", "SELECT pg_reload_conf()");
            await().untilAsserted(() -> assertThat(source.outOfStep().get("public.log"))
                    .contains("for a time the server kept no statistics")
                    .doesNotContain("no statistics show"));
        }
    }

    @Test
    void aResetWhileATableHadAnIdentityIsNoCause() {
        try (PostgresServer server = new PostgresServer();
                MigratedDatabase source = new MigratedDatabase(new TestConnector(server.createDatabase()))) {
            assumeTrue(server.majorVersion() >= 15);
            source.db.execute("CREATE TABLE log (n int); ALTER TABLE log REPLICA IDENTITY FULL");
            source.capture.start();
            source.settle();
            source.db.execute("SELECT pg_stat_reset()");
            source.settle();
            source.db.execute("ALTER TABLE log REPLICA IDENTITY DEFAULT");
            source.db.await("SELECT count(*) = 1 FROM pg_publication_tables WHERE pubname LIKE '%inserts'");
            source.settle();
            assertThat(source.outOfStep()).isEmpty();
        }
    }

    @Test
    void theTimeOnAStandbyIsReportedOnceAfterItsPromotion() {
        try (PostgresServer primary = new PostgresServer()) {
            assumeTrue(primary.majorVersion() >= 16);
            PostgresDatabase db = primary.createDatabase();
            db.execute("CREATE TABLE log (n int); INSERT INTO log VALUES (1)");
            try (MigratedDatabase first = new MigratedDatabase(new TestConnector(db))) {
                first.capture.set("publication.name=pub").start();
            }
            try (PostgresServer standby = primary.standby();
                    MigratedDatabase source = new MigratedDatabase(new TestConnector(standby.database(db.name())))) {
                source.capture.set("publication.name=pub").launch();
                await().until(() -> {
                    db.execute("SELECT pg_log_standby_snapshot(), txid_current()");
                    return !source.capture.records().isEmpty();
                });
                source.capture.awaitStreaming();
                await().untilAsserted(() ->
                        assertThat(source.outOfStep().get("public.log")).contains("no statistics show"));
                standby.promote();
                source.settle();
                assertThat(source.outOfStep().get("public.log")).contains("for a time the server kept no statistics");

                String id = source.capture.status().outOfStep().get(0).id();
                source.stop();
                source.capture.set("out.of.step.accepted=" + id).start();
                source.settle();
                assertThat(source.outOfStep()).isEmpty();
            }
        }
    }

    private static void awaitCount(MigratedDatabase source, String kind, String count) {
        await().until(() -> source.db
                .text("SELECT pg_stat_get_tuples_" + kind + "('log'::regclass)")
                .equals(count));
    }
}
