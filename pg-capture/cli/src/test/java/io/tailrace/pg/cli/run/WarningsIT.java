package io.tailrace.pg.cli.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tailrace.testkit.PgCapture;
import io.tailrace.testkit.PostgresDatabase;
import io.tailrace.testkit.PostgresServer;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What PostgreSQL does not send, or sends under another name, is never passed over in silence. */
class WarningsIT {
    @Test
    void eachWayThatRecordsCanFallShortIsLogged() {
        try (PostgresServer server = new PostgresServer();
                PgCapture capture = new PgCapture()) {
            PostgresDatabase db = server.createDatabase("warnings");
            assumeTrue(
                    Integer.parseInt(db.rows("SHOW server_version_num").get(0)) >= 130_000,
                    "partitions go through their root from 13");
            db.execute("""
                    CREATE TABLE large (id int PRIMARY KEY, body text);
                    ALTER TABLE large ALTER body SET STORAGE EXTERNAL;
                    CREATE TABLE parted (id int PRIMARY KEY) PARTITION BY RANGE (id);
                    CREATE TABLE part PARTITION OF parted DEFAULT;
                    ALTER TABLE parted REPLICA IDENTITY FULL;
                    CREATE PUBLICATION p FOR TABLE large, parted
                        WITH (publish = 'insert, update, delete', publish_via_partition_root = true)""");
            Map<String, String> settings = db.connectorSettings();
            settings.putAll(Map.of(
                    "publication.name",
                    "p",
                    "topic.name",
                    "all",
                    "skipped.operations",
                    "none",
                    "table.include.list",
                    "public.large,public.parted"));
            settings.put("column.mask.hash.v2.MD5.with.salt.pepper", "public.large.Body, .*\\.bodi");
            settings.put("column.exclude.list", "public.later.body");
            capture.connector(settings).start("run", "--stdout");
            capture.awaitStreaming();

            db.execute(
                    "INSERT INTO large VALUES (1, repeat('x', 10000)); UPDATE large SET id = 2; INSERT INTO parted VALUES (1)");
            // No value is read from a table whose present name is not captured.
            capture.awaitLog("\"after\":{\"id\":2,");
            db.execute("ALTER TABLE large RENAME TO other; INSERT INTO other VALUES (3)");
            capture.awaitLog("it is now [public.other]");
            assertThat(capture.process().log())
                    .contains(
                            "does not publish [TRUNCATE]",
                            "share topic [all]",
                            "with.salt.<salt>] has [.*\\.bodi], which matches no column",
                            "[column.exclude.list] has [public.later.body], which matches no column")
                    // The row that changed its key needs no warning, since its large value is read again.
                    .containsPattern("\"after\":\\{\"id\":2,\"body\":\"\\p{XDigit}{32}\"")
                    .doesNotContain("public.large.Body", "pepper");
        }
    }
}
