package io.tailrace.pg.connect;

import static io.tailrace.pg.connect.Servers.Brokers.KAFKA;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.testkit.ConnectWorker;
import io.tailrace.testkit.KafkaBroker;
import io.tailrace.testkit.PostgresDatabase;
import io.tailrace.testkit.PostgresServer;
import io.tailrace.testkit.Project;
import io.tailrace.testkit.TopicReader;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A worker in a container, which loses its files whenever it ends. It flushes offsets only when it is stopped. */
@Tag("long")
class ReplacedWorkerIT {
    static final String DOUBT = "and perhaps restored";

    @ParameterizedTest
    @ValueSource(strings = {"newest", "oldest"})
    void aRestartOfBothIsNoCauseButARestoreBehindACrashIs(String release) {
        String version = release.equals("oldest") ? KafkaBroker.V3_6 : Project.version("kafka");
        Map<String, String> cluster = Map.of(
                "group.id", "replaced-" + release, "offset.flush.interval.ms", "600000", "session.timeout.ms", "6000");
        try (PostgresServer server = new PostgresServer();
                ConnectWorker worker = new ConnectWorker(KAFKA, version, cluster);
                TopicReader topic = KAFKA.reader("replaced_" + release + ".public.t")) {
            PostgresDatabase db = server.createDatabase("replaced_" + release);
            db.execute("CREATE TABLE t (id int PRIMARY KEY)");
            worker.put(db.connectorSettings());
            worker.awaitStreaming(db.name());
            insert(db, topic, 1);
            insert(db, topic, 2);

            worker.process().stop();
            worker.deleteTemporaryFiles();
            Runnable restore = server.backUp();
            worker.restart();
            insert(db, topic, 3);
            assertThat(worker.process().log()).doesNotContain(DOUBT);

            worker.process().kill();
            worker.deleteTemporaryFiles();
            restore.run();
            worker.restart();
            insert(db, topic, 4);
            worker.awaitLog(DOUBT);
        }
    }

    static void insert(PostgresDatabase db, TopicReader topic, int id) {
        db.execute("INSERT INTO t VALUES (" + id + ")");
        topic.await("row " + id, records -> records.size() >= id);
    }
}
