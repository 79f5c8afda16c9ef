package io.tailrace.pg.connect;

import static io.tailrace.pg.connect.Servers.POSTGRES;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.testkit.ConnectWorker;
import io.tailrace.testkit.KafkaBroker;
import io.tailrace.testkit.KeyChanges;
import io.tailrace.testkit.PostgresDatabase;
import io.tailrace.testkit.Project;
import io.tailrace.testkit.Received;
import io.tailrace.testkit.TopicReader;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Two workers, of which the one with the task is killed while the database is written to. */
@Tag("long")
class ClusterIT {
    @ParameterizedTest
    @CsvSource({"newest, false", "newest, true", "oldest, true"})
    void theOtherWorkerCarriesOn(String release, boolean exactlyOnce) {
        String version = release.equals("oldest") ? KafkaBroker.V3_6 : Project.version("kafka");
        Map<String, String> cluster = Map.of(
                "exactly.once.source.support", exactlyOnce ? "enabled" : "disabled",
                "offset.flush.interval.ms", "2000",
                "session.timeout.ms", "6000");
        PostgresDatabase db = POSTGRES.createDatabase();
        db.execute(KeyChanges.TABLE);
        Map<String, String> settings = db.connectorSettings();
        settings.put("exactly.once.support", exactlyOnce ? "required" : "requested");

        try (KafkaBroker kafka = new KafkaBroker(version, Map.of());
                ConnectWorker one = new ConnectWorker(kafka, version, cluster);
                ConnectWorker two = new ConnectWorker(kafka, version, cluster);
                TopicReader topic = kafka.reader(db.name() + ".public.t")) {
            one.put(settings);
            db.await("SELECT count(*) = 1 FROM pg_stat_replication WHERE state = 'streaming' AND pid IN"
                    + " (SELECT active_pid FROM pg_replication_slots WHERE database = current_database())");
            db.awaitCaughtUp(db.name());
            List<String> expected;
            try (KeyChanges workload = new KeyChanges(db)) {
                for (int kill = 0; kill < 2; kill++) {
                    one.restart();
                    two.restart();
                    awaitMore(topic);
                    db.rows("SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots"
                            + " WHERE database = current_database()");
                    awaitMore(topic);
                    one.awaitTask(db.name(), "RUNNING");
                    boolean first =
                            one.task(db.name()).get("worker_id").asText().equals(one.id());
                    ConnectWorker survivor = first ? two : one;
                    (first ? one : two).process().kill();
                    survivor.await(
                            "it has the task",
                            () -> survivor.task(db.name())
                                    .get("worker_id")
                                    .asText()
                                    .equals(survivor.id()));
                }
                awaitMore(topic);
                expected = workload.finish();
            }
            db.awaitCaughtUp(db.name());
            List<Received> all = topic.readSettled();
            assertThat((exactlyOnce ? all : Received.withoutRepeats(all))
                            .stream().map(KeyChanges::summary).toList())
                    .isEqualTo(expected);
        }
    }

    static void awaitMore(TopicReader topic) {
        int seen = topic.readAll().size();
        topic.await("more records", records -> records.size() > seen + 2000);
    }
}
