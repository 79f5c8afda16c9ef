package io.tailrace.core.internal.kafka.transactional;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.DeliveryGuarantee;
import io.tailrace.core.Obstacle;
import io.tailrace.core.Position;
import io.tailrace.core.Sink;
import io.tailrace.core.StoredPosition;
import io.tailrace.core.TestChange;
import io.tailrace.core.format.CdcHeaders;
import io.tailrace.core.format.Format;
import io.tailrace.core.format.OutboundRecord;
import io.tailrace.core.internal.kafka.PoolSettings;
import io.tailrace.core.internal.kafka.TestSource;
import io.tailrace.core.internal.kafka.producer.FakeKafka;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TransactionalPoolTest {
    private static final PoolSettings CONFIG = new PoolSettings(
            1, Map.of("bootstrap.servers", "broker:1", "buffer.memory", "40000", "max.request.size", "5000"));

    final FakeTransactions kafka = new FakeTransactions(new Random(1));
    final TestProcess process = new TestProcess(kafka, CONFIG);

    private static List<TestChange> changes(int count, String text) {
        return IntStream.rangeClosed(1, count)
                .mapToObj(offset -> TestChange.update(offset, "key", text))
                .toList();
    }

    private void run(int ticks, TestSource... sources) {
        for (int tick = 0; tick < ticks; tick++) {
            List.of(sources).forEach(TestSource::step);
            process.tick();
        }
    }

    private Sink<TestChange> openGrouped(Position start, Position floor) {
        return process.pool.open(
                "s",
                start,
                change ->
                        List.of(new OutboundRecord("topic", null, change.text().getBytes(UTF_8))),
                () -> {},
                new DeliveryGuarantee.ExactlyOnce<>(
                        "key/1", floor, position -> "at " + position.offset(), change -> true));
    }

    private void offer(Sink<TestChange> sink, List<TestChange> changes) {
        for (TestChange change : changes) {
            for (int tries = 0; !sink.offer(change); tries++) {
                assertThat(tries).isLessThan(5);
                process.tick();
            }
            process.tick();
        }
        process.tick();
    }

    @Test
    void aGroupBecomesVisibleAtOnceWithItsPosition() {
        Sink<TestChange> sink = openGrouped(Position.ZERO, Position.ZERO);
        offer(sink, changes(20, "x"));
        assertThat(kafka.committed()).isEmpty();
        assertThat(sink.isDrained()).isFalse();

        sink.mark(new Position(21, 0));
        run(2);
        assertThat(kafka.transactions())
                .singleElement()
                .satisfies(records -> assertThat(records).hasSize(20).allMatch(record -> record.partition() == 0));
        assertThat(sink.isDrained()).isTrue();

        TestProcess next = new TestProcess(kafka, CONFIG);
        var stored = next.pool.takeOver("key/1");
        next.tick();
        assertThat(stored.getNow(null)).contains(new StoredPosition("s", new Position(21, 0), "at 21"));
    }

    @Test
    void recordsThatTakeTurnsAmongTopicsAreSentTogetherAndInOrder() {
        Sink<TestChange> sink = process.pool.open(
                "s",
                Position.ZERO,
                change -> List.of(
                        new OutboundRecord(change.id(), null, change.text().getBytes(UTF_8))),
                () -> {},
                new DeliveryGuarantee.ExactlyOnce<>("key/1", Position.ZERO, position -> "", change -> true));
        offer(
                sink,
                IntStream.rangeClosed(1, 7)
                        .mapToObj(n -> TestChange.update(n, "t" + n % 3, "" + (10 - n)))
                        .toList());
        sink.mark(new Position(8, 0));
        run(2);

        assertThat(kafka.committed())
                .map(record -> record.topic() + "=" + new String(record.value(), UTF_8))
                .containsExactly("t0=7", "t0=4", "t1=9", "t1=6", "t1=3", "t2=8", "t2=5");
    }

    @Test
    void manyBusyTopicsAreLookedUpTogetherAndGetSmallerBatchesWithNoRewind() {
        Set<String> topics = IntStream.range(0, 200).mapToObj(n -> "t" + n).collect(toSet());
        TestProcess wide = new TestProcess(
                kafka, new PoolSettings(1, Map.of("bootstrap.servers", "broker:1", "batch.size", "262144")));
        Sink<TestChange> sink = wide.pool.open(
                "s",
                Position.ZERO,
                new Format<TestChange>() {
                    @Override
                    public List<OutboundRecord> encode(TestChange change) {
                        return topics.stream()
                                .map(topic -> new OutboundRecord(
                                        topic, null, change.text().getBytes(UTF_8)))
                                .toList();
                    }

                    @Override
                    public Set<String> expectedTopics() {
                        return topics;
                    }
                },
                () -> {},
                new DeliveryGuarantee.ExactlyOnce<>("key/1", Position.ZERO, position -> "", change -> false));

        for (TestChange change : changes(20, "x")) {
            for (int tries = 0; !sink.offer(change); tries++) {
                assertThat(sink.takeRewind()).isEmpty();
                assertThat(tries).isLessThan(topics.size() + 20);
                wide.tick();
            }
            wide.tick();
        }
        IntStream.range(0, 5).forEach(unused -> wide.tick());

        assertThat(kafka.batchSizes).containsExactly("262144", "65536");
        assertThat(kafka.prefetches).containsExactly(topics, topics);
        assertThat(kafka.committed()).hasSize(20 * topics.size());
        assertThat(sink.acknowledged().offset()).isEqualTo(20);
    }

    @Test
    void aGroupOverTheLimitSpansTransactionsAndResumesInTheMiddle() {
        Sink<TestChange> sink = openGrouped(Position.ZERO, Position.ZERO);
        offer(sink, changes(25, "x".repeat(800)));
        assertThat(process.pool.groupLimitBytes()).isEqualTo(10_000);
        assertThat(kafka.transactions()).map(List::size).containsExactly(10, 10);
        sink.close();

        Sink<TestChange> next = openGrouped(Position.ZERO, Position.ZERO);
        assertThat(next.offer(changes(1, "x").get(0))).isFalse();
        run(1);
        assertThat(next.takeRewind()).contains(new Position(20, 0));
    }

    @ParameterizedTest
    @CsvSource({"s, 8, 9", "s, 9, 0", "other, 0, 0"})
    void aStoredPositionCountsOnlyForItsStreamAndAboveTheFloor(String stream, long floor, long expected) {
        kafka.storeRaw("position/key/1", "v1 " + stream + "/00000000000000090000000000000000 a note");
        Sink<TestChange> sink = openGrouped(Position.ZERO, new Position(floor, 0));
        sink.offer(changes(1, "x").get(0));
        run(1);
        assertThat(sink.acknowledged().offset()).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({"v2 anything, has version [2]", "v1 bad/12 , is damaged"})
    void aPositionThatCannotBeReadStopsItsStreamAlone(String value, String message) {
        kafka.storeRaw("position/bad", value);
        TestSource bad = new TestSource(process.pool, "bad", changes(3, "x"));
        TestSource good = new TestSource(process.pool, "good", changes(3, "x"));
        run(20, bad, good);
        assertThat(good.isDone()).isTrue();
        assertThat(kafka.committed()).hasSize(3);
        assertThat(bad.sink.obstacle().orElseThrow().message()).contains("[position/bad]", message);
    }

    @Test
    void aRecordThatIsTooLargeWaitsUntilTheTopicAllowsIt() {
        kafka.topicLimitBytes = 1000;
        TestSource source = new TestSource(process.pool, "s", changes(1, "small " + "x".repeat(2000)));
        run(10, source);
        assertThat(kafka.committed()).as("no part of the event").isEmpty();
        assertThat(source.sink.obstacle().orElseThrow().kind()).isEqualTo(Obstacle.Kind.TOO_LARGE);
        assertThat(source.sink.obstacle().orElseThrow().message()).contains("[max.message.bytes]");

        kafka.topicLimitBytes = 3000;
        run(50, source);
        assertThat(kafka.committed())
                .hasSize(2)
                .allMatch(record -> FakeKafka.header(record, CdcHeaders.OVERSIZE) == null);
        assertThat(source.sink.obstacle()).isEmpty();
    }

    @Test
    void aStreamWhoseTopicIsMissingOrDeniedLetsItsLaneGoOn() {
        kafka.missingTopics.add("missing");
        kafka.refusals.put("denied", new TopicAuthorizationException(Set.of("denied")));
        TestSource missing = new TestSource(process.pool, "missing", changes(3, "x"));
        TestSource denied = new TestSource(process.pool, "denied", changes(3, "x"));
        TestSource good = new TestSource(process.pool, "good", changes(30, "x"));
        missing.topic = "missing";
        denied.topic = "denied";
        run(100, missing, denied, good);
        assertThat(good.isDone()).isTrue();
        assertThat(good.sink.obstacle()).isEmpty();
        assertThat(missing.sink.obstacle().orElseThrow().kind()).isEqualTo(Obstacle.Kind.TOPIC_MISSING);
        assertThat(denied.sink.obstacle().orElseThrow().kind()).isEqualTo(Obstacle.Kind.DENIED);

        kafka.missingTopics.clear();
        kafka.refusals.clear();
        run(100, missing, denied);
        assertThat(kafka.committed()).hasSize(36);
        assertThat(denied.sink.obstacle()).isEmpty();
    }

    @Test
    void aSourceWaitsOnceAQuarterOfTheMemoryIsQueued() {
        TestSource source = new TestSource(process.pool, "s", changes(100, "x".repeat(800)));
        run(2, source);
        int taken = 0;
        while (source.step()) {
            taken++;
        }
        assertThat(taken).isEqualTo(10);
    }
}
