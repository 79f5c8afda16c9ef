package io.tailrace.pg.cli;

import static io.tailrace.pg.cli.Servers.KAFKA;
import static io.tailrace.pg.cli.Servers.POSTGRES;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.testkit.ConnectWorker;
import io.tailrace.testkit.MavenArtifacts;
import io.tailrace.testkit.PostgresDatabase;
import io.tailrace.testkit.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Groovy in the connector's folder on a worker, where the command line's test has it under its plug-in path. */
@Tag("long")
class WorkerFilterIT {
    @Test
    void aConditionFiltersAndItsFailureNeitherQuotesNorLosesTheRow(@TempDir Path home) throws IOException {
        Path groovy = Files.createSymbolicLink(
                home.resolve("tailrace"), MavenArtifacts.libraries("org.apache.groovy:groovy-jsr223:4.0.28"));
        PostgresDatabase db = POSTGRES.createDatabase();
        db.execute("CREATE TABLE t (id int PRIMARY KEY, n text)");
        Map<String, String> settings = db.connectorSettings();
        settings.put("transforms", "filter");
        settings.put("transforms.filter.type", "io.tailrace.pg.transforms.Filter");
        settings.put("transforms.filter.language", "jsr223.groovy");
        settings.put("transforms.filter.condition", "Integer.parseInt(value.after.n) > 10");

        try (ConnectWorker worker =
                new ConnectWorker(KAFKA, Project.version("kafka"), Map.of("group.id", "filter"), groovy)) {
            worker.put(settings);
            worker.awaitStreaming(db.name());
            db.execute("INSERT INTO t VALUES (1, '5'), (2, '20'), (3, 'hunter2'), (4, '5'), (5, '50')");
            worker.awaitTask(db.name(), "FAILED");
            assertThat(worker.task(db.name()).get("trace").asText())
                    .contains("the condition threw java.lang.NumberFormatException")
                    .doesNotContain("hunter2");
            assertThat(worker.process().log()).doesNotContain("hunter2");

            settings.put("transforms.filter.condition", "value.after.n != '5'");
            worker.put(settings);
            db.awaitCaughtUp(db.name());
            assertThat(Servers.read(db.name() + ".public.t"))
                    .extracting(record -> record.json().at("/after/n").asText())
                    .containsExactly("20", "hunter2", "50");
        } finally {
            Files.delete(groovy);
        }
    }
}
