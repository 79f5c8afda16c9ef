package io.tailrace.es.internal.checkpoint;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.es.internal.settings.IndexOptions;
import io.tailrace.es.internal.settings.RecordOptions;
import io.tailrace.testkit.Fuzz;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class CheckpointFuzzTest {
    /** No shard gets near a sequence number of 19 digits. */
    static long seqNo(Fuzz fuzz) {
        return fuzz.number() >> 5;
    }

    /** The settings refuse a path that is empty or has a comma. */
    static List<String> paths(Fuzz fuzz) {
        return Stream.generate(() -> "p" + fuzz.text().replace(",", ""))
                .limit(fuzz.random().nextInt(3))
                .toList();
    }

    static Checkpoint checkpoint(Fuzz fuzz) {
        Random random = fuzz.random();
        ShardProgress progress =
                new ShardProgress(0, seqNo(fuzz), fuzz.pick(List.of(ShardProgress.Gap.values())), BackfillRange.NONE);
        long from = seqNo(fuzz);
        return new Checkpoint(
                random.nextBoolean() ? progress : progress.withBackfill(new BackfillRange(from, from + seqNo(fuzz))),
                seqNo(fuzz),
                new Checkpoint.Metadata(
                        fuzz.pick(List.of(Checkpoint.OPEN_ENDED, -1L, seqNo(fuzz))),
                        "topic." + fuzz.number(),
                        new RecordOptions(
                                paths(fuzz),
                                paths(fuzz),
                                paths(fuzz),
                                paths(fuzz),
                                random.nextBoolean(),
                                fuzz.text(),
                                random.nextBoolean(),
                                random.nextBoolean(),
                                new RecordOptions.Shape(
                                        fuzz.pick(List.of(RecordOptions.Format.values())),
                                        random.nextBoolean(),
                                        random.nextBoolean())),
                        new IndexOptions.Requests(
                                fuzz.pick(List.of("", "a-1")),
                                fuzz.pick(List.of("", "b_2")),
                                fuzz.pick(List.of("", "c"))),
                        new Checkpoint.KeptVersions(
                                fuzz.pick(List.of(Checkpoint.OPEN_ENDED, seqNo(fuzz))),
                                fuzz.pick(List.of(Checkpoint.OPEN_ENDED, seqNo(fuzz))),
                                fuzz.pick(List.of(Checkpoint.OPEN_ENDED, seqNo(fuzz))),
                                random.nextBoolean()),
                        random.nextBoolean(),
                        random.nextBoolean(),
                        new OutOfStepState(
                                fuzz.pick(List.of(OutOfStepState.Cause.values())),
                                fuzz.text(),
                                fuzz.text(),
                                fuzz.text()),
                        new HeldCopy(paths(fuzz), fuzz.text(), random.nextBoolean()),
                        new Announced(
                                fuzz.text(),
                                fuzz.text(),
                                fuzz.pick(List.of(Announced.Backfill.values())),
                                random.nextBoolean())));
    }

    @Test
    void aBrokenEscapeIsRefusedAsAnyOtherDamageIs() {
        assertThatThrownBy(() -> CheckpointFormat.read(
                        0,
                        "tailrace v1 next=7 last=none gap=none backfill=none own-versions=false"
                                + " topic=books records=%z;;;;false;false snapshot= skip="))
                .hasMessageContaining("is in a format that this version");
    }

    @Test
    void aCheckpointIsReadBackAndADamagedOneIsReadAsWrittenOrRefused() {
        Fuzz.run("lease checkpoints", 1000, fuzz -> {
            Checkpoint checkpoint = checkpoint(fuzz);
            assertThat(CheckpointFormat.read(0, CheckpointFormat.write(checkpoint)))
                    .isEqualTo(checkpoint);

            String damaged = fuzz.mutate(CheckpointFormat.write(checkpoint));
            try {
                assertThat(damaged)
                        .containsPattern("^tailrace v2 (.* )?next=0*"
                                + CheckpointFormat.read(0, damaged).progress().nextSeqNo() + "( |$)");
            } catch (IllegalStateException e) {
                assertThat(e.getMessage()).contains("is in a format that this version");
            }
        });
    }
}
