package io.tailrace.pg.cli.monitor;

import static io.tailrace.pg.cli.Servers.KAFKA;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tailrace.testkit.PostgresDatabase;
import io.tailrace.testkit.PostgresServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("long")
class RetainedWalIT {
    @Test
    void aLongTransactionIsNamedAndHealthTurnsBeforeTheSlotIsLost() throws SQLException {
        try (PostgresServer server = new PostgresServer();
                Monitored jar = new Monitored()) {
            assumeTrue(server.majorVersion() >= 13);
            PostgresDatabase db = jar.add(server, "shop", "topic.prefix=retained");
            db.execute("ALTER SYSTEM SET max_slot_wal_keep_size = '160MB'", "SELECT pg_reload_conf()");
            jar.start(KAFKA);
            jar.awaitHealthy();
            jar.capture.awaitStreaming();
            try (Connection open = db.connect();
                    Statement statement = open.createStatement()) {
                statement.execute("BEGIN; INSERT INTO t VALUES (1)");
                String holder = "a transaction of PID ["
                        + db.text(
                                "SELECT pid FROM pg_stat_activity WHERE state = 'idle in transaction' AND backend_xid IS NOT NULL")
                        + "]";

                writeSegments(db, 3);
                assertThat(jar.awaitStatus(
                                        "shop",
                                        status -> status.at("/slot/held_by")
                                                .asText()
                                                .contains(holder))
                                .at("/slot/held_by")
                                .asText())
                        .containsPattern("open for \\[00:00:\\d\\d]");
                assertThat(jar.health()).isEqualTo(200);
                assertThat(jar.capture.run("status", "--no-tables").output()).contains("WAL is held back by " + holder);

                writeSegments(db, 6);
                assertThat(jar.awaitProblem("shop")).contains("three quarters of [max_slot_wal_keep_size]");
                assertThat(jar.get("/ready").status()).isEqualTo(200);
                assertThat(db.text("SELECT wal_status FROM pg_replication_slots"))
                        .isIn("reserved", "extended");
            }
            jar.capture.process().awaitThat("it is healthy again", () -> {
                db.execute("UPDATE t SET v = v", "CHECKPOINT");
                return jar.health() == 200;
            });
        }
    }

    static void writeSegments(PostgresDatabase db, int count) {
        for (int written = 0; written < count; written++) {
            db.execute("UPDATE t SET v = v", "SELECT pg_switch_wal()");
        }
    }
}
