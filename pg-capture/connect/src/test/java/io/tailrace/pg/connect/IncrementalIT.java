package io.tailrace.pg.connect;

import static io.tailrace.pg.connect.Servers.Brokers.KAFKA;
import static io.tailrace.pg.connect.Servers.POSTGRES;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.testkit.ConnectWorker;
import io.tailrace.testkit.GatedLoad;
import io.tailrace.testkit.PostgresDatabase;
import io.tailrace.testkit.Project;
import io.tailrace.testkit.TopicReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("long")
class IncrementalIT {
    @Test
    void aFileSignalOutlivesAWorkerThatStoredNoOffsetAndItsSnapshotARestart(@TempDir Path folder) {
        PostgresDatabase db = POSTGRES.createDatabase();
        Path file = folder.resolve("signals");
        GatedLoad load = new GatedLoad(db, file);

        try (TopicReader reader = KAFKA.reader(load.topic())) {
            try (ConnectWorker killed = worker(db.name(), 3_600_000)) {
                killed.put(load.settings());
                killed.awaitStreaming(db.name());
                load.signal();
                reader.await("the rows before the gate", records -> records.size() >= GatedLoad.ROWS_BEFORE_GATE);
            }
            assertThat(file).content().isNotBlank();

            try (ConnectWorker worker = worker(db.name(), 200)) {
                worker.awaitLog("asks for incremental snapshots of [public.t]");
                worker.await("the signal is erased", () -> {
                    load.change();
                    return Files.readString(file).isBlank();
                });
                db.awaitCaughtUp(db.name());
                worker.request("POST", db.name() + "/tasks/0/restart", "");
                load.openGate();
                worker.await("the snapshot is complete", () -> {
                    load.change();
                    return worker.process().log().contains("snapshot of [public.t] is complete");
                });
                db.awaitCaughtUp(db.name());
            }
            assertThat(GatedLoad.replay(reader.readSettled())).isEqualTo(load.rows());
        }
    }

    static ConnectWorker worker(String group, int flushMillis) {
        return new ConnectWorker(
                KAFKA,
                Project.version("kafka"),
                Map.of(
                        "group.id",
                        group,
                        "offset.flush.interval.ms",
                        Integer.toString(flushMillis),
                        "session.timeout.ms",
                        "6000"));
    }
}
