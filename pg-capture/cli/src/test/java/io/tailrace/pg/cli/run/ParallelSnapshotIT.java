package io.tailrace.pg.cli.run;

import static io.tailrace.pg.cli.Servers.KAFKA;
import static io.tailrace.pg.cli.Servers.POSTGRES;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.pg.cli.Servers;
import io.tailrace.testkit.KafkaBroker;
import io.tailrace.testkit.PgCapture;
import io.tailrace.testkit.PostgresDatabase;
import io.tailrace.testkit.Received;
import io.tailrace.testkit.SlowSnapshot;
import io.tailrace.testkit.TableRows;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.ProducerState;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A snapshot whose threads each send through a producer of their own. */
class ParallelSnapshotIT {
    @AutoClose
    final PgCapture capture = new PgCapture();

    final PostgresDatabase db = POSTGRES.createDatabase();

    static Map<String, String> inParallel(Map<String, String> settings) {
        settings.put("snapshot.max.threads", "3");
        return settings;
    }

    void createTable() {
        db.execute(
                "CREATE TABLE t (id int PRIMARY KEY, pad text); INSERT INTO t SELECT i, repeat('p', 300) FROM generate_series(1, 12000) i");
    }

    @Test
    void eachRowIsSentOnceBetweenTheFirstAndTheLast() {
        createTable();
        capture.connector(inParallel(db.connectorSettings())).start(KAFKA);
        capture.awaitStreaming();
        db.awaitCaughtUp(db.name());

        List<Received> records = Servers.read(db.name() + ".public.t");
        assertThat(records.stream().map(Received::key).distinct()).hasSize(12_000);
        assertThat(records.stream()
                        .map(record -> record.json().at("/source/snapshot").asText()))
                .hasSize(12_000)
                .startsWith("first")
                .endsWith("last")
                .filteredOn(mark -> !mark.equals("true"))
                .hasSize(2);
        assertThat(capture.process().log()).contains("has read [12000] rows");
        Set<Long> producers = KAFKA
                .admin(admin -> admin.describeProducers(List.of(new TopicPartition(db.name() + ".public.t", 0)))
                        .all())
                .values()
                .stream()
                .flatMap(partition -> partition.activeProducers().stream())
                .map(ProducerState::producerId)
                .collect(toSet());
        assertThat(producers).hasSizeGreaterThan(2);
    }

    @Test
    @Tag("long")
    void aRowThatIsTooLargeStopsItWithTheRemedy() {
        createTable();
        db.execute("INSERT INTO t VALUES (0, repeat('x', 2000000)), (-1, 'after')");
        capture.connector(inParallel(db.connectorSettings())).start(KAFKA);

        assertThat(capture.process().awaitExit()).isNotZero();
        assertThat(capture.process().log())
                .contains("cannot deliver a row of [public.t] in the snapshot", "max.request.size");
    }

    @Test
    @Tag("long")
    void itGoesOnAfterAKillAndGivesUpItsLocksWhileKafkaIsAway() {
        try (KafkaBroker kafka = new KafkaBroker();
                SlowSnapshot snapshot = new SlowSnapshot(db, kafka)) {
            capture.connector(inParallel(snapshot.settings())).start(kafka);
            snapshot.awaitProgress();
            capture.process().kill();
            snapshot.change();

            capture.start(kafka);
            snapshot.awaitProgress();
            kafka.process().kill();
            db.execute("ALTER TABLE t ADD later int");
            capture.process().kill();
            kafka.restart();
            snapshot.change();

            capture.start(kafka);
            assertThat(TableRows.replayed(db, "t", snapshot.finish()).equals(TableRows.of(db, "t")))
                    .isTrue();
        }
    }
}
