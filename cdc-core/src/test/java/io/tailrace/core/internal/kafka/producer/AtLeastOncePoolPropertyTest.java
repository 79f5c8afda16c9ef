package io.tailrace.core.internal.kafka.producer;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.TestChange;
import io.tailrace.core.format.CdcHeaders;
import io.tailrace.core.internal.kafka.ManualScheduler;
import io.tailrace.core.internal.kafka.PoolSettings;
import io.tailrace.core.internal.kafka.TestSource;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.BufferExhaustedException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.junit.jupiter.api.Test;

/** Random schedules of sends, acks, failures, back-pressure, new settings and departures, held to the promise. */
class AtLeastOncePoolPropertyTest {
    private static final int MEMORY_BYTES = 24_000;

    @Test
    void everyRecordArrivesInOrderAndNoBookmarkRunsAhead() {
        int rewinds = 0;
        for (int seed = 0; seed < 400; seed++) {
            try {
                rewinds += new Run(seed).play();
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("seed " + seed, e);
            }
        }
        assertThat(rewinds).as("rewinds, which show that the faults bite").isGreaterThan(1000);
    }

    private static final class Run {
        private final Random random;
        private final FakeKafka kafka;
        private final ManualScheduler scheduler = new ManualScheduler();
        private final AtLeastOncePool pool;
        private final List<TestSource> sources = new ArrayList<>();
        private final Set<String> arrived = new HashSet<>();
        private final Map<String, String> highestByStreamAndPartition = new HashMap<>();
        private final Map<TestSource, Long> bookmarks = new HashMap<>();
        private int recordsChecked;

        Run(int seed) {
            random = new Random(seed);
            kafka = new FakeKafka(random);
            kafka.topicLimitBytes = 1500;
            // With many partitions, first records are sent side by side.
            kafka.partitions = seed % 2 == 0 ? FakeKafka.PARTITIONS : 40;
            pool = new AtLeastOncePool(randomConfig(), kafka::newProducer, scheduler);
            for (int count = 1 + random.nextInt(6); count > 0; count--) {
                TestSource source = new TestSource(pool, "stream" + count, randomChanges());
                source.stubs = true;
                sources.add(source);
            }
        }

        private PoolSettings randomConfig() {
            return new PoolSettings(
                    1 + random.nextInt(4),
                    Map.of(
                            "bootstrap.servers", "broker:1",
                            "buffer.memory", Integer.toString(MEMORY_BYTES),
                            "batch.size", "100",
                            "max.request.size", "2500",
                            "linger.ms", Integer.toString(random.nextInt(100))));
        }

        private List<TestChange> randomChanges() {
            return IntStream.rangeClosed(1, 80)
                    .mapToObj(offset -> {
                        int wordBytes = random.nextInt(25) == 0 ? random.nextInt(3000) : 1 + random.nextInt(50);
                        String text = ("x".repeat(wordBytes) + " ").repeat(random.nextInt(3));
                        return TestChange.update(offset, "key" + random.nextInt(kafka.partitions * 3 - 1), text);
                    })
                    .toList();
        }

        int play() {
            kafka.metadataFailure = () -> random.nextInt(100) == 0 ? new TimeoutException("no metadata") : null;
            kafka.sendFailure = () -> switch (random.nextInt(200)) {
                case 0 -> new BufferExhaustedException("full");
                case 1 -> new KafkaException("broken");
                default -> null;
            };
            for (int step = 0; step < 1500; step++) {
                takeRandomStep();
                check();
            }

            kafka.metadataFailure = () -> null;
            kafka.sendFailure = () -> null;
            for (int round = 0; round < 3000 && !sources.stream().allMatch(TestSource::isDone); round++) {
                sources.forEach(TestSource::step);
                if (!kafka.answerOne(null)) {
                    scheduler.advance(Duration.ofSeconds(1));
                }
                check();
            }
            assertThat(sources).as("once the faults end, every stream finishes").allMatch(TestSource::isDone);
            assertThat(sources).allMatch(source -> source.sink.obstacle().isEmpty());
            pool.close();
            assertThat(kafka.open()).isEmpty();
            return sources.stream().mapToInt(source -> source.rewinds).sum();
        }

        private void takeRandomStep() {
            TestSource source = sources.get(random.nextInt(sources.size()));
            int dice = random.nextInt(400);
            if (dice < 230) {
                source.step();
            } else if (dice < 340) {
                kafka.answerOne(null);
            } else if (dice < 370) {
                scheduler.runOne();
            } else if (dice < 394) {
                scheduler.advance(Duration.ofMillis(random.nextInt(2000)));
            } else if (dice < 396) {
                kafka.answerOne(new TimeoutException("expired"));
            } else if (dice < 397) {
                kafka.answerOne(new TopicAuthorizationException("denied"));
            } else if (dice < 399) {
                pool.reconfigure(randomConfig());
            } else {
                source.reopen();
            }
        }

        private void check() {
            while (recordsChecked < kafka.log.size()) {
                var record = kafka.log.get(recordsChecked++);
                String position = FakeKafka.header(record, CdcHeaders.POSITION);
                if (arrived.add(position)) {
                    String lineage = position.substring(0, position.indexOf('/')) + record.partition();
                    String highest = highestByStreamAndPartition.put(lineage, position);
                    assertThat(position)
                            .as("first deliveries are in order")
                            .isGreaterThan(highest == null ? "" : highest);
                }
            }
            sources.forEach(this::checkBookmark);
            long reservedBytes = kafka.open().stream()
                    .mapToLong(producer -> Long.parseLong(producer.settings.get("buffer.memory")))
                    .sum();
            long queuedBytes = kafka.producers.stream()
                    .mapToLong(FakeKafka.FakeProducer::queuedBytes)
                    .sum();
            if (Math.max(reservedBytes, queuedBytes) > MEMORY_BYTES) {
                throw new AssertionError(reservedBytes + " bytes are reserved and " + queuedBytes + " queued");
            }
        }

        private void checkBookmark(TestSource source) {
            long before = bookmarks.getOrDefault(source, 0L);
            long now = source.sink.acknowledged().offset();
            if (now != before) {
                assertThat(now).as("a bookmark never goes back").isGreaterThan(before);
                for (TestChange change : source.changes.subList((int) before, (int) now)) {
                    for (int number = 0; number < TestSource.wordsOf(change).size(); number++) {
                        assertThat(arrived.contains(source.name + "/" + change.position() + "/" + number))
                                .as("%s is acknowledged, so it has arrived", change.position())
                                .isTrue();
                    }
                }
                bookmarks.put(source, now);
            }
        }
    }
}
