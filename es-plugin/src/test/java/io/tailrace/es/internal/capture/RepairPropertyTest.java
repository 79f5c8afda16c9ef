package io.tailrace.es.internal.capture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.es.internal.capture.FakeShard.Write;
import io.tailrace.es.internal.stats.StatField;
import io.tailrace.testkit.Received;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Repairs of random ids and keys, right or wrong, among the faults of a {@link CaptureRun}. */
class RepairPropertyTest {
    @Test
    void noRepairOvertakesAChangeOrDeletesADocumentThatIsThere() {
        int done = 0;
        for (int seed = 0; seed < 120; seed++) {
            try {
                RepairingRun run = new RepairingRun(seed);
                run.play().assertPromiseKept();
                assertThat(run.repairs).allMatch(CompletableFuture::isDone);
                done += (int) run.repairs.stream()
                        .filter(repair -> !repair.isCompletedExceptionally())
                        .count();
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("seed " + seed, e);
            }
        }
        assertThat(done).isGreaterThan(300);
    }

    @Test
    void aRepairIsAnsweredOnlyWhenKafkaHasTheDocumentThoughItsLatestUpdateChangedNothing() {
        for (int seed = 2; seed < 400; seed += 4) {
            CaptureRun run = new CaptureRun(seed);
            run.start();
            run.shard.write("x", null, "{}", 1);
            run.settle();
            run.node.topic.clear();
            run.node.declinesPerHundred = 30;
            run.shard.write("x", null, "{}", 1);

            CompletableFuture<Repair.Outcome> repair =
                    run.capture.repair(new Repair(Repair.Action.SEND_IDS, List.of(new Repair.Key("x", "x", null)), -1));
            for (int step = 0; step < 5000 && !repair.isDone(); step++) {
                run.step(22 + run.random.nextInt(58));
            }

            assertThat(repair).as("seed " + seed).isCompleted();
            assertThat(run.appliedTopic()).as("seed " + seed).containsKey("x");
        }
    }

    @Test
    void aRepairWaitsForItsOwnRecordsAndForWritesThatMayBeRolledBack() {
        CaptureRun run = new CaptureRun(0);
        run.start();
        run.shard.write("x", null, "{}", 1);
        run.settle();
        List<Repair.Key> keys = List.of(new Repair.Key("x", "x", null));
        CompletableFuture<Repair.Outcome> repair = run.capture.repair(new Repair(Repair.Action.SEND_IDS, keys, -1));
        run.runTasks();
        assertThat(repair).isNotDone();
        run.settle();
        assertThat(repair.join().records()).isOne();

        run.shard.write("x", null, null, 1);
        repair = run.capture.repair(new Repair(Repair.Action.RETIRE_KEYS, keys, -1));
        IntStream.range(0, 5).forEach(unused -> run.round());
        assertThat(repair).isNotDone();
        assertThat(run.appliedTopic()).containsKey("x");
    }

    @Test
    void aKeyIsKeptIfItsDocumentLiesBeyondOneStepOfTheScan() {
        CaptureRun run = new CaptureRun(0);
        run.settings.put("index.cdc.pk.column", "sku").put("index.cdc.snapshot.mode", "never");
        IntStream.range(0, 9000).forEach(n -> run.shard.write("d" + n % 3000, null, "{\"sku\":\"" + n + "\"}", 1));
        run.start();
        run.settle();

        CompletableFuture<Repair.Outcome> repair = run.capture.repair(new Repair(
                Repair.Action.RETIRE_KEYS,
                List.of(new Repair.Key("8999", "y", null), new Repair.Key("7", "x", null)),
                -1));
        run.settle();

        assertThat(repair.join().found()).containsExactly("8999");
        assertThat(run.node.topic)
                .filteredOn(record -> record.headers().get("cdc.op").equals("d"))
                .map(Received::key)
                .containsExactly("7");
    }

    @Test
    void theDeleteOfADocumentsFormerKeyHasALowerNumberThanTheDocument() {
        CaptureRun run = new CaptureRun(0);
        run.settings.put("index.cdc.pk.column", "sku");
        run.start();
        long moved = run.shard.write("x", null, "{\"sku\":\"new\"}", 1).seqNo();
        long last = run.shard.write("y", null, "{}", 1).seqNo();
        run.settle();
        run.node.topic.clear();

        List<Repair.Key> keys = List.of(new Repair.Key("old", "x", null), new Repair.Key("gone", "z", null));
        CompletableFuture<Repair.Outcome> repair = run.capture.repair(new Repair(Repair.Action.RETIRE_KEYS, keys, -1));
        run.settle();

        assertThat(repair).isCompleted();
        assertThat(run.node.topic)
                .map(record -> record.key() + " " + record.headers().get("cdc.seq_no"))
                .containsExactly("old " + (moved - 1), "gone " + last);
    }

    @Test
    void aRepairThatKafkaDoesNotTakeFailsAndTheStreamGoesOn() {
        CaptureRun run = new CaptureRun(0);
        run.start();
        run.settle();
        run.node.declinesPerHundred = 100;
        CompletableFuture<Repair.Outcome> repair =
                run.capture.repair(new Repair(Repair.Action.RETIRE_KEYS, List.of(new Repair.Key("x", "x", null)), -1));
        IntStream.range(0, 65).forEach(unused -> run.round());
        assertThatThrownBy(() -> repair.getNow(null)).hasMessageContaining("more than [60] seconds");

        run.node.declinesPerHundred = 0;
        run.write();
        run.settle();
        run.assertPromiseKept();
    }

    @Test
    void aSearchForKeysIsAnsweredOnlyWhenTheDeleteOfAFailedRepairHasArrived() {
        CaptureRun run = new CaptureRun(0);
        run.start();
        run.settle();
        List<Repair.Key> keys = List.of(new Repair.Key("x", "x", null));
        CompletableFuture<Repair.Outcome> failed = run.capture.repair(new Repair(Repair.Action.RETIRE_KEYS, keys, -1));
        run.runTasks();
        run.shard.nowMillis += 61_000;
        run.tick();
        run.runTasks();
        assertThat(failed).isCompletedExceptionally();

        CompletableFuture<Repair.Outcome> search = run.capture.repair(new Repair(Repair.Action.FIND_KEYS, keys, -1));
        run.runTasks();

        assertThat(search).isNotDone();
        run.settle();
        assertThat(search).isCompleted();
        assertThat(run.node.topic).map(Received::key).contains("x");
    }

    @Test
    void aLaterFaultIsNotEndedByTheIdOfAnEarlierOne() {
        CaptureRun run = new CaptureRun(0);
        run.start();
        run.shard.write("x", null, "{}", 1);
        run.settle();
        run.set("pk.column", "a");
        run.settle();
        String first = run.capture.stats().text(StatField.OUT_OF_STEP_ID);
        run.failOver();
        run.settle();
        assertThat(run.capture.stats().text(StatField.OUT_OF_STEP_ID))
                .isEqualTo(first)
                .isNotEmpty();

        run.set("pk.column", "b");
        run.settle();

        assertThat(run.capture.accept(List.of(first))).isEmpty();
        assertThat(run.capture.accept(List.of(run.capture.stats().text(StatField.OUT_OF_STEP_ID))))
                .isPresent();
        assertThat(run.capture.stats().text(StatField.STATE)).isEqualTo("streaming");
    }

    private static final class RepairingRun extends CaptureRun {
        final List<CompletableFuture<Repair.Outcome>> repairs = new ArrayList<>();

        RepairingRun(int seed) {
            super(seed);
        }

        @Override
        void step(int dice) {
            super.step(dice);
            if (random.nextInt(30) == 0 && !shard.writes.isEmpty()) {
                List<Repair.Key> keys = Stream.generate(() -> shard.writes.get(random.nextInt(shard.writes.size())))
                        .limit(4)
                        .filter(write -> write.source() != null)
                        .map(this::keyFor)
                        .distinct()
                        .toList();
                repairs.add(capture.repair(
                        new Repair(List.of(Repair.Action.values()).get(random.nextInt(4)), keys, -1)));
                // Without a spell that has no failover, few repairs would get to their end.
                for (int left = random.nextInt(80); left > 0; left--) {
                    super.step(random.nextInt(78));
                }
            }
        }

        private Repair.Key keyFor(Write write) {
            return new Repair.Key(keyOf(write), write.id(), write.routing());
        }

        @Override
        boolean isCaughtUp() {
            return super.isCaughtUp() && repairs.stream().allMatch(CompletableFuture::isDone);
        }
    }
}
