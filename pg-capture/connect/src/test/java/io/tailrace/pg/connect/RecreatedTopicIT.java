package io.tailrace.pg.connect;

import static io.tailrace.pg.connect.Servers.POSTGRES;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.testkit.ConnectWorker;
import io.tailrace.testkit.KafkaBroker;
import io.tailrace.testkit.PostgresDatabase;
import io.tailrace.testkit.Project;
import io.tailrace.testkit.Received;
import io.tailrace.testkit.TopicReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Topics are created again under running tasks, whose producers go by the four partitions that they had. */
@Tag("long")
class RecreatedTopicIT {
    @ParameterizedTest
    @CsvSource({"newest, disabled", "newest, enabled", "oldest, disabled", "oldest, enabled"})
    void theTaskIsRestartedUnaidedAndNothingOvertakes(String release, String exactlyOnce) {
        String version = release.equals("oldest") ? KafkaBroker.V3_6 : Project.version("kafka");
        try (KafkaBroker kafka = new KafkaBroker(version, Map.of());
                ConnectWorker worker =
                        new ConnectWorker(kafka, version, Map.of("exactly.once.source.support", exactlyOnce))) {
            Feed hanging = new Feed(kafka, worker, Map.of());
            Feed arriving = new Feed(kafka, worker, Map.of());
            Feed informed = new Feed(kafka, worker, Map.of("producer.override.bootstrap.servers", kafka.address()));
            List<Feed> feeds = List.of(hanging, arriving, informed);
            feeds.forEach(Feed::fill);

            hanging.recreateAndUpdate(1, 3);
            arriving.recreateAndUpdate(1, 0);
            // With four partitions or three, most keys belong in different ones.
            informed.recreateAndUpdate(3, 1);

            feeds.forEach(feed -> feed.assertDelivered(exactlyOnce.equals("enabled")));
            assertThat(worker.process().log())
                    .contains(
                            "a record for topic [" + hanging.topic + "] does not arrive",
                            "topic [" + arriving.topic + "] has been created again",
                            "topic [" + informed.topic + "] had [4] partitions, and now has [3]");
        }
    }

    static final class Feed {
        final PostgresDatabase db = POSTGRES.createDatabase();
        final String topic = db.name() + ".public.t";
        final KafkaBroker kafka;
        final ConnectWorker worker;
        final List<Received> before = new ArrayList<>();

        Feed(KafkaBroker kafka, ConnectWorker worker, Map<String, String> more) {
            this.kafka = kafka;
            this.worker = worker;
            db.execute(
                    "CREATE TABLE t (id int PRIMARY KEY, v int DEFAULT 0); CREATE TABLE other (id serial PRIMARY KEY)");
            kafka.createTopic(topic, 4);
            Map<String, String> settings = db.connectorSettings();
            settings.putAll(more);
            worker.put(settings);
            worker.awaitStreaming(db.name());
        }

        void fill() {
            db.execute("INSERT INTO t SELECT generate_series(1, 40); INSERT INTO other DEFAULT VALUES");
            db.awaitCaughtUp(db.name());
            before.addAll(read());
        }

        /** Updates each row twice, beginning with one that was in partition {@code first}. */
        void recreateAndUpdate(int partitions, int first) {
            kafka.admin(admin -> admin.deleteTopics(List.of(topic)).all());
            worker.await(
                    "the topic is gone",
                    () -> !kafka.admin(admin -> admin.listTopics().names()).contains(topic));
            kafka.createTopic(topic, partitions);
            int id = before.stream()
                    .filter(record -> record.partition() == first)
                    .map(record -> record.json().at("/after/id").asInt())
                    .findFirst()
                    .orElseThrow();
            // The offset of the second of these is read back from the worker's store while an update hangs.
            try (TopicReader other = kafka.reader(db.name() + ".public.other")) {
                for (int count = 2; count <= 3; count++) {
                    db.execute("INSERT INTO other DEFAULT VALUES");
                    other.awaitDistinct(count);
                }
            }
            db.execute("UPDATE t SET v = 1 WHERE id = " + id + "; UPDATE t SET v = 1 WHERE id <> " + id);
            db.execute("UPDATE t SET v = 2");
        }

        void assertDelivered(boolean exactlyOnce) {
            db.awaitCaughtUp(db.name());
            List<Received> all = read();
            // A record that another has overtaken in its partition would be dropped as a repeat.
            List<Received> kept = exactlyOnce ? all : Received.withoutRepeats(all);
            assertThat(kept).hasSize(80);
            for (Received row : before) {
                List<Received> changes = kept.stream()
                        .filter(record -> record.key().equals(row.key()))
                        .toList();
                assertThat(changes)
                        .map(record -> record.json().at("/after/v").asInt())
                        .containsExactly(1, 2);
                assertThat(changes)
                        .map(Received::partition)
                        .containsOnly(changes.get(0).partition());
            }
            assertThat(worker.task(db.name()).path("state").asText()).isEqualTo("RUNNING");
        }

        List<Received> read() {
            try (TopicReader reader = kafka.reader(topic)) {
                return reader.readSettled();
            }
        }
    }
}
