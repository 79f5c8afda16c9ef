package io.tailrace.pg.internal.incremental;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.Position;
import io.tailrace.pg.internal.failure.Failure;
import io.tailrace.testkit.Fuzz;
import java.util.List;
import org.junit.jupiter.api.Test;

class ProgressFuzzTest {
    @Test
    void theStateIsReadBackAndDamageNeverChangesIt() {
        Fuzz.run("incremental snapshots' state", 1000, fuzz -> {
            Progress progress = new Progress();
            progress.rowsRead = fuzz.number();
            progress.lastSignal = new Position(fuzz.random().nextLong(), fuzz.number());
            Job job = new Job(
                    new Job.Target(fuzz.text(), fuzz.text(), fuzz.text()),
                    new Job.Cursor(fuzz.text(), List.of(fuzz.text()), new RowKey(List.of(fuzz.text()))));
            progress.jobs.add(job);
            String stored = progress.encode();
            Job read = Progress.decode(stored).jobs.get(0);
            assertThat(List.of(read.target(), read.safeCursor())).isEqualTo(List.of(job.target(), job.safeCursor()));

            String damaged = fuzz.mutate(stored);
            try {
                assertThat(damaged.isEmpty() ? stored : Progress.decode(damaged).encode())
                        .isEqualTo(stored);
            } catch (Failure e) {
                assertThat(e.getMessage()).contains("is damaged");
            }
        });
    }
}
