package io.tailrace.es.internal.retention;

import static org.assertj.core.api.Assertions.assertThat;

import org.elasticsearch.common.lucene.Lucene;
import org.elasticsearch.index.seqno.RetentionLeases;
import org.junit.jupiter.api.Test;

class DeletionStampsTest {
    private static final long ENGINES_OWN =
            Lucene.newSoftDeletesField().numericValue().longValue();

    @Test
    void aShardWithoutCaptureMarksDeadDocumentsAsTheEngineDoes() {
        DeletionStamps stamps = new DeletionStamps(() -> RetentionLeases.EMPTY);
        assertThat(stamps.valueFor(() -> 7)).isEqualTo(ENGINES_OWN);

        stamps.startAt(() -> 8);
        stamps.stopUnless(() -> true);
        assertThat(DeletionStamps.stampOf(stamps.valueFor(() -> 8))).isEqualTo(8);

        stamps.stopUnless(() -> false);
        assertThat(stamps.valueFor(() -> 9)).isEqualTo(ENGINES_OWN);
    }
}
