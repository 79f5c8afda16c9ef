package io.tailrace.es.internal.lease;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CheckpointTest {
    /** Clusters hold these strings, so every later release must read them. */
    @Test
    void readsAndWritesVersionOne() {
        assertStoredAs(
                new Checkpoint(5, 7, Checkpoint.OPEN_ENDED, false, "books"),
                "tailrace v1 next=7 last=none own-versions=false topic=books");
        assertStoredAs(new Checkpoint(0, 0, -1, true, "a.b"), "tailrace v1 next=0 last=-1 own-versions=true topic=a.b");
    }

    private static void assertStoredAs(Checkpoint checkpoint, String source) {
        assertThat(checkpoint.source()).isEqualTo(source);
        assertThat(Checkpoint.parse(checkpoint.retainedSeqNo(), source)).isEqualTo(checkpoint);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "tailrace v2 next=7", "tailrace v1 next=-7 last=none own-versions=false topic=books"})
    void refusesAnythingElse(String source) {
        assertThatIllegalStateException()
                .isThrownBy(() -> Checkpoint.parse(0, source))
                .withMessageContaining("format");
    }
}
