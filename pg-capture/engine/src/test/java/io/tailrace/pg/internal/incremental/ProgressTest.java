package io.tailrace.pg.internal.incremental;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ProgressTest {
    @Test
    void manyTablesAreStoredCompactlyAndComeBack() {
        Progress progress = new Progress();
        Job.Cursor cursor = new Job.Cursor("1 k text 100", List.of("k"), new RowKey(List.of("é\n=")));
        for (int i = 0; i < 1000; i++) {
            progress.jobs.add(new Job(new Job.Target("public.t" + i, "(placed > now())", ""), cursor));
        }
        String stored = progress.encode();

        assertThat(stored).matches("v1\\.[\\w-]+").hasSizeLessThan(6000);
        assertThat(Progress.decode(stored).jobs).hasSize(1000).last().satisfies(job -> {
            assertThat(job.target().table()).isEqualTo("public.t999");
            assertThat(job.safeCursor()).isEqualTo(cursor);
        });
        for (String bad : List.of(stored.substring(0, stored.length() - 4), "v2" + stored.substring(2))) {
            assertThatThrownBy(() -> Progress.decode(bad)).hasMessageContaining("[incremental] is damaged");
        }
    }

    @Test
    void transactionIdsAreComparedAcrossAWrapAround() {
        Horizon horizon = new Horizon((3L << 32) + 10, Set.of(-5), false, 0, 0);

        assertThat(List.of(0xFFFF_FFF0L, 9L)).allMatch(horizon::hadEnded);
        assertThat(List.of(0xFFFF_FFFBL, 10L, 11L)).noneMatch(horizon::hadEnded);
    }

    @Test
    void anInsertPositionJustPastAHeaderIsTheEndOfThePageBefore() {
        assertThat(Horizon.endOfRecords(8192 + 24, 8192, 1 << 24)).isEqualTo(8192);
        assertThat(Horizon.endOfRecords(8192 + 40, 8192, 1 << 24)).isEqualTo(8192 + 40);
        assertThat(Horizon.endOfRecords((1 << 24) + 40, 8192, 1 << 24)).isEqualTo(1 << 24);
    }
}
