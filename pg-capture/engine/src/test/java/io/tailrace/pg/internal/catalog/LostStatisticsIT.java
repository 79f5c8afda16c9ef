package io.tailrace.pg.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tailrace.pg.MigratedDatabase;
import io.tailrace.pg.TestConnector;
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

    private static void awaitCount(MigratedDatabase source, String kind, String count) {
        await().until(() -> source.db
                .text("SELECT pg_stat_get_tuples_" + kind + "('log'::regclass)")
                .equals(count));
    }
}
