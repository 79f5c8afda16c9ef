package io.tailrace.pg.connect.internal.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.Position;
import io.tailrace.pg.internal.offset.Offset;
import io.tailrace.pg.internal.offset.OffsetFields;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.Test;

/**
 * Seeded schedules of the engine, {@link RecordQueue} and {@link OffsetTracker} against a model of a worker, which
 * acknowledges in any order, stores offsets late and crashes.
 */
class WorkerPropertyTest {
    private static final int CHANGES = 25;
    private static final Offset START = Offset.of("1", 1, "slot", "publication", "stream", new Position(1, 0), false);

    @Test
    void everyRecordArrivesAndTheSlotNeverPassesOneThatHasNot() throws InterruptedException {
        for (long seed = 0; seed < 200; seed++) {
            try {
                new Run(new Random(seed)).run();
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("seed " + seed, e);
            }
        }
    }

    /** Change {@code number}, from 1, makes one to three records. */
    private static int recordsOf(int number) {
        return 1 + number % 3;
    }

    private static Position positionOf(int number) {
        return new Position(1 + number, 1);
    }

    private static final class Run {
        final Random random;
        final Set<String> arrived = new HashSet<>();

        /** The records that the worker's stored offset covers, which must never be sent again. */
        final Set<String> covered = new HashSet<>();

        Map<String, ?> workerStore;

        // The task, which a crash replaces.
        OffsetTracker offsets;
        RecordQueue queue;
        int nextChange;
        List<QueuedRecord> polled;
        List<QueuedRecord> unacknowledged;
        long largestBytes;
        QueuedRecord probe;

        Run(Random random) {
            this.random = random;
            startTask();
        }

        void run() throws InterruptedException {
            for (int step = 0; !offsets.durable().equals(positionOf(CHANGES)); step++) {
                assertThat(step).as("steps").isLessThan(100_000);
                switch (random.nextInt(12)) {
                    case 0, 1, 2 -> offer();
                    case 3, 4 -> poll();
                    case 5, 6, 7, 8 -> acknowledge();
                    case 9 -> flush();
                    case 10 -> readBack();
                    default -> {
                        if (random.nextInt(5) == 0) {
                            startTask();
                        }
                    }
                }
                checkSlot();
            }
            assertThat(queue.isDrained()).isTrue();
            assertThat(queue.bufferUsage().heldBytes()).isZero();
        }

        void startTask() {
            offsets = new OffsetTracker();
            queue = new RecordQueue(false, topic -> false);
            polled = new ArrayList<>();
            unacknowledged = new ArrayList<>();
            largestBytes = 4096;
            probe = null;
            if (workerStore != null) {
                offsets.restore(OffsetFields.parse(workerStore, "the store"), SourceOffsets.split(workerStore));
            }
            Offset start = offsets.resumption().orElse(START);
            offsets.save(start);
            offsets.begin();
            nextChange = (int) start.position().offset();
        }

        void offer() {
            if (nextChange > CHANGES || !queue.hasRoom()) {
                return;
            }
            Position position = positionOf(nextChange);
            int count = recordsOf(nextChange);
            for (int number = offsets.alreadySent(position, count); number < count; number++) {
                String key = nextChange + "/" + number;
                assertThat(covered).doesNotContain(key);
                byte[] value = new byte[random.nextInt(8) == 0 ? random.nextInt(20_000) : 10];
                Map<String, ?> offset = offsets.offset(position, number, count);
                queue.add(new QueuedRecord(
                        new SourceRecord(SourceOffsets.PARTITION, offset, "topic", null, key, null, value),
                        QueuedRecord.Kind.OTHER,
                        () -> {}));
            }
            offsets.take(position);
            nextChange++;
        }

        void poll() throws InterruptedException {
            // A poll that has nothing to give waits, so few of those are tried.
            if ((probe != null || !queue.hasQueued()) && random.nextInt(20) != 0) {
                return;
            }
            for (SourceRecord sent : queue.poll(Duration.ofMillis(1))) {
                QueuedRecord record = (QueuedRecord) sent;
                assertThat(probe)
                        .as("a record that the broker may refuse, with another behind it")
                        .isNull();
                if (record.bytes() > largestBytes) {
                    largestBytes = record.bytes();
                    probe = record;
                }
                polled.add(record);
                unacknowledged.add(record);
            }
        }

        void acknowledge() {
            if (!unacknowledged.isEmpty()) {
                QueuedRecord record = unacknowledged.remove(random.nextInt(unacknowledged.size()));
                arrived.add((String) record.key());
                probe = record.equals(probe) ? null : probe;
                queue.acknowledge(record, false);
            }
        }

        /** A worker stores the offset of the last record that has arrived with all before it. */
        void flush() {
            while (!polled.isEmpty() && !unacknowledged.contains(polled.get(0))) {
                QueuedRecord record = polled.remove(0);
                workerStore = record.sourceOffset();
                covered.add((String) record.key());
            }
        }

        void readBack() {
            if (workerStore != null) {
                offsets.onReadBack(OffsetFields.parse(workerStore, "the store"));
            }
        }

        void checkSlot() {
            for (int change = 1; change <= CHANGES && !positionOf(change).isAfter(offsets.durable()); change++) {
                for (int number = 0; number < recordsOf(change); number++) {
                    String key = change + "/" + number;
                    assertThat(arrived.contains(key) && covered.contains(key))
                            .as(key)
                            .isTrue();
                }
            }
        }
    }
}
