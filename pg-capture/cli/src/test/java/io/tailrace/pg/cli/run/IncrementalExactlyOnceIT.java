package io.tailrace.pg.cli.run;

import static io.tailrace.pg.cli.Servers.KAFKA;
import static io.tailrace.pg.cli.Servers.POSTGRES;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.testkit.GatedLoad;
import io.tailrace.testkit.PgCapture;
import io.tailrace.testkit.PostgresDatabase;
import io.tailrace.testkit.Received;
import io.tailrace.testkit.TopicReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("long")
class IncrementalExactlyOnceIT {
    @Test
    void aMachineWithNoStateFinishesTheSnapshotOnceTheSignalFileIsEmpty(@TempDir Path folder) {
        PostgresDatabase db = POSTGRES.createDatabase();
        Path file = folder.resolve("signals");
        GatedLoad load = new GatedLoad(db, file);
        Map<String, String> settings = load.settings();
        settings.putAll(Map.of("exactly.once", "true", "slot.retry.delay.ms", "20000"));

        try (PgCapture first = new PgCapture();
                PgCapture second = new PgCapture();
                TopicReader reader = KAFKA.reader(load.topic())) {
            first.connector(settings).start(KAFKA);
            first.awaitStreaming();
            load.signal();
            reader.await("the rows before the gate", records -> records.size() >= GatedLoad.ROWS_BEFORE_GATE);
            first.process().awaitThat("the signal is erased", () -> {
                load.change();
                return Files.readString(file).isBlank();
            });
            first.process().kill();

            load.openGate();
            second.connector(settings).start(KAFKA);
            second.process().awaitThat("the snapshot is complete", () -> {
                load.change();
                return second.process().log().contains("snapshot of [public.t] is complete");
            });
            db.awaitCaughtUp(db.name());

            List<Received> records = reader.readSettled();
            assertThat(GatedLoad.replay(records)).isEqualTo(load.rows());
            assertThat(records.stream()
                            .filter(record -> !record.headers().containsKey("cdc.snapshot"))
                            .count())
                    .isEqualTo(load.changes());
        }
    }
}
