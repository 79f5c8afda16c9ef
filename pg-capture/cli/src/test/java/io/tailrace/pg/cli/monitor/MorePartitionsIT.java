package io.tailrace.pg.cli.monitor;

import static io.tailrace.pg.cli.Servers.POSTGRES;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tailrace.testkit.KafkaBroker;
import io.tailrace.testkit.PostgresDatabase;
import io.tailrace.testkit.Received;
import io.tailrace.testkit.TopicReader;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A topic that is made anew with more partitions, while the producer still knows the old ones. */
@Tag("long")
class MorePartitionsIT {
    @AutoClose
    final KafkaBroker kafka = new KafkaBroker(Map.of("auto.create.topics.enable", "false"));

    @AutoClose
    final Monitored monitored = new Monitored();

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void eachKeyStaysInOnePartition(boolean exactlyOnce) {
        PostgresDatabase db = monitored.add(
                POSTGRES,
                "shop",
                "snapshot.mode=no_data",
                "exactly.once=" + exactlyOnce,
                "producer.override.metadata.max.age.ms=300000");
        String topic = db.name() + ".public.t";
        kafka.createTopic(topic, 3);
        monitored.start(kafka);
        monitored.capture.awaitStreaming();
        db.execute("INSERT INTO t SELECT generate_series(1, 40)");
        db.awaitCaughtUp(db.name());
        kafka.admin(admin -> admin.deleteTopics(List.of(topic)).all());
        await().during(Duration.ofSeconds(1))
                .until(() -> !kafka.admin(admin -> admin.listTopics().names()).contains(topic));
        kafka.createTopic(topic, 4);
        for (String value : List.of("first", "second")) {
            db.execute("UPDATE t SET v = '" + value + "' WHERE id > 0");
            db.awaitCaughtUp(db.name());
        }

        try (TopicReader reader = kafka.reader(topic)) {
            assertThat(reader.readAll().stream()
                            .collect(groupingBy(Received::key, mapping(Received::partition, toSet())))
                            .values())
                    .hasSize(40)
                    .allSatisfy(partitions -> assertThat(partitions).hasSize(1));
        }
    }
}
