package io.tailrace.core.internal.kafka.producer;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

/** Seeded arrivals of records on a simulated clock, whose unit is the microsecond. */
class AdaptiveLingerTest {
    private static final int SEEDS = 200;
    private static final long SHORT = AdaptiveLinger.SHORT_MILLIS * 1000L;
    private static final long LONG = AdaptiveLinger.LONG_MILLIS * 1000L;

    /** The least and the most time between two records. */
    private enum Load {
        LIGHT(200, 20_000),
        /** Too little to begin heavy load, but enough to keep it going. */
        MEDIUM(30, 100),
        HEAVY(1, 15);

        final int minGap;
        final int maxGap;

        Load(int minGap, int maxGap) {
            this.minGap = minGap;
            this.maxGap = maxGap;
        }
    }

    @Test
    void withoutHeavyLoadEveryRecordIsFlushedWithinTheShortLinger() throws InterruptedException {
        for (int seed = 0; seed < SEEDS; seed++) {
            Simulation run = new Simulation(seed);
            for (int phase = 0; phase < 4; phase++) {
                run.add(run.random.nextBoolean() ? Load.LIGHT : Load.MEDIUM);
            }
            run.play();
            run.assertFlushedPromptlyFrom(0);
            assertThat(run.emptyFlushes).as("seed %d", seed).isZero();
        }
    }

    @Test
    void heavyLoadIsNotFlushedUntilTheLoadIsLightAgain() throws InterruptedException {
        for (int seed = 0; seed < SEEDS; seed++) {
            Simulation run = new Simulation(seed);
            long heavyFrom = run.add(Load.LIGHT);
            run.add(Load.HEAVY);
            long lightFrom = run.add(Load.MEDIUM);
            run.add(Load.LIGHT);
            run.play();
            assertThat(run.flushes.subSet(heavyFrom + 2 * SHORT, lightFrom))
                    .as("seed %d", seed)
                    .isEmpty();
            run.assertFlushedPromptlyFrom(lightFrom + 2 * LONG);
        }
    }

    @Test
    void theLastRecordsOfAHeavyLoadAreFlushedWhenItEnds() throws InterruptedException {
        Simulation run = new Simulation(0);
        long end = run.add(Load.HEAVY);
        run.play();

        assertThat(run.flushes).singleElement().satisfies(at -> assertThat(at).isBetween(end, end + 2 * LONG));
    }

    @Test
    void fewerRecordsAreHeavyLoadIfTheyAreLarge() throws InterruptedException {
        Simulation run = new Simulation(0);
        run.recordBytes = 8192;
        long end = run.add(Load.MEDIUM);
        run.play();

        assertThat(run.flushes.headSet(end)).isEmpty();
    }

    @Test
    void anIdleProducerNeitherPollsNorFlushes() throws InterruptedException {
        Simulation run = new Simulation(0);
        run.play();
        assertThat(run.now).isZero();
        assertThat(run.flushes).isEmpty();
    }

    private static final class Simulation implements AdaptiveLinger.Clock {
        final int seed;
        final Random random;
        final TreeSet<Long> flushes = new TreeSet<>();
        final List<Long> arrivals = new ArrayList<>();
        final AdaptiveLinger linger = new AdaptiveLinger(this, this::flush);
        int recordBytes = 300;
        long now;
        int sent;
        int flushed;
        int emptyFlushes;
        boolean woken;
        boolean parkedForGood;

        Simulation(int seed) {
            this.seed = seed;
            this.random = new Random(seed);
        }

        /** Appends 100 to 200 ms of a load, and returns when its last record comes. */
        long add(Load load) {
            long at = arrivals.isEmpty() ? 0 : arrivals.get(arrivals.size() - 1);
            long end = at + 100_000 + random.nextInt(100_000);
            while (at < end) {
                at += random.nextInt(load.minGap, load.maxGap + 1);
                arrivals.add(at);
            }
            return at;
        }

        void play() throws InterruptedException {
            for (int steps = 0; !parkedForGood; steps++) {
                if (steps > 10_000) {
                    throw new AssertionError("seed " + seed + ": the thread never comes to rest");
                }
                linger.step();
            }
        }

        void assertFlushedPromptlyFrom(long from) {
            assertThat(arrivals.stream().filter(at -> at > from))
                    .as("seed %d", seed)
                    .isNotEmpty()
                    .allMatch(at -> !flushes.subSet(at, true, at + SHORT, true).isEmpty());
        }

        private void flush() {
            flushes.add(now);
            emptyFlushes += flushed == sent ? 1 : 0;
            flushed = sent;
        }

        @Override
        public void sleep(int millis) {
            now += millis * 1000L;
            while (sent < arrivals.size() && arrivals.get(sent) <= now) {
                sendNext();
            }
        }

        /** As with a parked thread, an earlier wake-up ends the wait at once, and a record without one does not. */
        @Override
        public void awaitRecord() {
            while (!woken && sent < arrivals.size()) {
                now = arrivals.get(sent);
                sendNext();
            }
            parkedForGood = !woken;
            woken = false;
        }

        private void sendNext() {
            sent++;
            woken |= linger.onRecord(recordBytes);
        }
    }
}
