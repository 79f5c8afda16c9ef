package io.tailrace.core.internal.kafka.producer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.tailrace.core.Obstacle;
import io.tailrace.core.Operation;
import io.tailrace.core.Position;
import io.tailrace.core.TestChange;
import io.tailrace.core.format.CdcHeaders;
import io.tailrace.core.internal.kafka.LaneSettings;
import io.tailrace.core.internal.kafka.PoolSettings;
import io.tailrace.core.internal.kafka.TestSource;
import io.tailrace.core.kafka.PoolConfig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AtLeastOncePoolTest extends FakeKafkaFixture {
    @Test
    void aRecordOverTheTopicsLimitStopsOnlyItsStreamUntilTheLimitIsRaised() {
        kafka.topicLimitBytes = 10_000;
        TestSource large = source("a", "x".repeat(20_000), "b");
        TestSource other = source(Collections.nCopies(200, "c").toArray(String[]::new));
        runFor(Duration.ofSeconds(30));

        assertThat(large.sink.acknowledged().offset()).isEqualTo(1);
        assertThat(large.sink.obstacle().orElseThrow().kind()).isEqualTo(Obstacle.Kind.TOO_LARGE);
        assertThat(large.sink.obstacle().orElseThrow().message()).contains("max.message.bytes", "[200");
        assertThat(other.isDone()).isTrue();
        assertThat(kafka.producers).as("the lane was never given up").hasSize(1);

        kafka.topicLimitBytes = 30_000;
        runFor(Duration.ofSeconds(5));
        assertThat(large.isDone()).isTrue();
        assertThat(large.sink.obstacle()).isEmpty();
    }

    @Test
    void aRecordOverTheClientsLimitNamesTheSettingAndGoesOnWhenThatIsRaised() {
        pool.reconfigure(config(1, "max.request.size", "100"));
        TestSource source = source("x".repeat(200));
        runFor(Duration.ofSeconds(1));
        assertThat(source.sink.obstacle().orElseThrow().message()).contains("[my.max.request.size]", "[100]");

        pool.reconfigure(config(1, "max.request.size", "1000"));
        runFor(Duration.ofMillis(500));
        assertThat(source.isDone()).isTrue();
    }

    @Test
    void aStubTakesTheRecordsPlaceWithItsKeyAndPosition() {
        kafka.topicLimitBytes = 100;
        source("a", "x".repeat(200), "b").stubs = true;
        runFor(Duration.ofSeconds(1));

        assertThat(kafka.log.stream().map(record -> new String(record.value(), UTF_8)))
                .containsExactly("a", "{\"cdc.oversize\":257}", "b");
        assertThat(FakeKafka.header(kafka.log.get(1), CdcHeaders.OVERSIZE)).isEqualTo("257");
        assertThat(FakeKafka.header(kafka.log.get(1), CdcHeaders.POSITION))
                .isEqualTo("stream0/" + new Position(2, 0) + "/0");
    }

    @Test
    void aMissingTopicIsReportedOnlyOnceItHasLasted() {
        kafka.metadataFailure = () -> new TimeoutException("none", new UnknownTopicOrPartitionException());
        TestSource source = source("a");
        runFor(Duration.ofSeconds(2));
        assertThat(source.sink.obstacle()).isEmpty();
        runFor(Duration.ofSeconds(5));
        assertThat(source.sink.obstacle())
                .contains(new Obstacle(Obstacle.Kind.TOPIC_MISSING, "topic [topic] does not exist; create it"));
    }

    @Test
    void aTopicThatTheBrokersAreSlowToCreateIsNotReportedAsMissing() {
        pool = new AtLeastOncePool(config(1), producersOfBrokers(true, Set.of()), scheduler);
        kafka.metadataFailure = () -> new TimeoutException("none", new UnknownTopicOrPartitionException());
        TestSource source = source("a");
        runFor(Duration.ofSeconds(7));
        assertThat(source.sink.obstacle().orElseThrow().message())
                .startsWith("the brokers are still creating topic [topic]");

        kafka.metadataFailure = () -> null;
        runFor(Duration.ofSeconds(3));
        assertThat(source.isDone()).isTrue();
    }

    /** A source that has written to every partition, and whose next record is for the last, which never answers. */
    private TestSource stuckOnTheLastPartition() {
        TestSource source = new TestSource(pool, "stream", new ArrayList<>());
        sources.add(source);
        IntStream.range(0, FakeKafka.PARTITIONS).forEach(partition -> append(source, partition));
        runFor(Duration.ofSeconds(1));
        kafka.silentPartition = FakeKafka.PARTITIONS - 1;
        append(source, kafka.silentPartition);
        return source;
    }

    private static void append(TestSource source, int partition) {
        source.append(keyFor(partition), "x");
    }

    private static String keyFor(int partition) {
        return IntStream.range(0, 100)
                .mapToObj(Integer::toString)
                .filter(key -> Utils.toPositive(Utils.murmur2(key.getBytes(UTF_8))) % FakeKafka.PARTITIONS == partition)
                .findFirst()
                .orElseThrow();
    }

    @Test
    void theFirstRecordsOfManyPartitionsAreSentTogetherAndEachIsAloneInItsOwn() {
        kafka.partitions = 100_000;
        TestSource source = new TestSource(pool, "stream", new ArrayList<>());
        sources.add(source);
        IntStream.range(0, 8).forEach(key -> source.append("early" + key, "x"));
        runFor(Duration.ofSeconds(1));
        IntStream.range(0, 20).forEach(key -> source.append("key" + key, "x"));
        source.append("key0", "x");
        IntStream.range(0, 30).forEach(step -> source.step());

        assertThat(kafka.producers.get(0).queuedBytes()).isEqualTo(20);
        runFor(Duration.ofSeconds(1));
        assertThat(source.isDone()).isTrue();
    }

    @Test
    void ofTheExpectedTopicsOnlyThoseThatExistAreLookedUpAhead() {
        Set<String> expected =
                IntStream.range(0, 30).mapToObj(number -> "t" + number).collect(toSet());
        pool = new AtLeastOncePool(config(1), producersOfBrokers(false, Set.of("t20", "t21", "unrelated")), scheduler);
        TestSource source = new TestSource(pool, "stream", new ArrayList<>());
        sources.add(source);
        source.expectedTopics = expected;
        kafka.metadataFailure = () -> kafka.lookUps.indexOf(source.topic) == kafka.lookUps.size() - 1
                ? new TimeoutException("not yet")
                : null;
        for (int number = 0; number < 10; number++) {
            source.topic = "t" + number;
            source.append("key", "x");
            runFor(Duration.ofSeconds(1));
        }

        assertThat(source.isDone()).isTrue();
        assertThat(kafka.lookUps).filteredOn(topic -> topic.length() > 2).containsExactlyInAnyOrder("t20", "t21");
    }

    @Test
    void answersToLaterRecordsDoNotHideOneThatIsStuck() {
        TestSource source = stuckOnTheLastPartition();
        for (int second = 0; second < 20; second++) {
            append(source, 0);
            runFor(Duration.ofSeconds(1));
        }
        assertThat(source.sink.obstacle().orElseThrow().message()).contains("topic [topic]");
        assertThat(kafka.log).as("it has stopped taking records").hasSizeLessThan(20);

        kafka.silentPartition = -1;
        runFor(Duration.ofSeconds(1));
        assertThat(source.isDone()).isTrue();
        assertThat(source.sink.obstacle()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"true", "false"})
    void aTopicThatIsMadeAnewWithFewerPartitionsGetsTheRecordsThatWaitedFirst(boolean busy) {
        TestSource source = stuckOnTheLastPartition();
        runFor(Duration.ofSeconds(1));
        kafka.partitions = 1;
        kafka.log.clear();
        if (busy) {
            append(source, kafka.silentPartition);
        } else {
            kafka.updateMetadata();
        }
        runFor(Duration.ofSeconds(2));

        assertThat(source.isDone()).isTrue();
        assertThat(kafka.log)
                .hasSize(busy ? 2 : 1)
                .map(record -> FakeKafka.header(record, CdcHeaders.POSITION))
                .isSorted();
    }

    @ParameterizedTest
    @CsvSource({"true, 2", "false, 1"})
    void morePartitionsMeanARewindOnlyIfTheTopicHasAcceptedNothingLately(boolean paused, int producers) {
        TestSource source = stuckOnTheLastPartition();
        runFor(Duration.ofSeconds(2));
        if (!paused) {
            append(source, 0);
            runFor(Duration.ofMillis(300));
        }
        kafka.partitions = 1000;
        kafka.updateMetadata();
        kafka.silentPartition = -1;
        runFor(Duration.ofSeconds(2));

        assertThat(source.isDone()).isTrue();
        assertThat(kafka.producers).hasSize(producers);
    }

    @Test
    void aLateAnswerAlsoShowsThatATopicWithMorePartitionsIsTheSameOne() {
        TestSource source = stuckOnTheLastPartition();
        append(source, kafka.silentPartition);
        runFor(Duration.ofSeconds(2));
        kafka.silentPartition = -1;
        assertThat(kafka.answerOne(null)).isTrue();
        kafka.partitions = 1000;
        kafka.updateMetadata();
        runFor(Duration.ofSeconds(2));

        assertThat(source.isDone()).isTrue();
        assertThat(kafka.producers).hasSize(1);
    }

    @Test
    void aRecordOnItsWayToAPartitionThatRemainsDoesNotOvertakeThem() {
        TestSource source = stuckOnTheLastPartition();
        runFor(Duration.ofSeconds(1));
        append(source, 0);
        source.step();
        kafka.partitions = 1;
        kafka.log.clear();
        kafka.updateMetadata();
        runFor(Duration.ofSeconds(2));

        assertThat(source.isDone()).isTrue();
        assertThat(kafka.log)
                .hasSize(2)
                .map(record -> FakeKafka.header(record, CdcHeaders.POSITION))
                .isSorted();
    }

    @Test
    void streamsThatAreStuckDoNotStarveTheOthersOnTheirLane() {
        pool.reconfigure(config(1, "buffer.memory", "100000", "max.request.size", "1000"));
        String[] many = Collections.nCopies(500, "x".repeat(100)).toArray(String[]::new);
        List<TestSource> stuck = List.of(source(many), source(many));
        runFor(Duration.ofMillis(100));
        kafka.silentPartition = kafka.log.get(0).partition();
        runFor(Duration.ofSeconds(5));

        TestSource healthy = keyedSource(keyFor((kafka.silentPartition + 1) % FakeKafka.PARTITIONS), "a", "b", "c");
        runFor(Duration.ofSeconds(1));
        assertThat(stuck).noneMatch(TestSource::isDone);
        assertThat(healthy.isDone()).isTrue();
    }

    @Test
    void aSourceCannotMoveOnFromAnEventThatIsPartlySent() {
        TestSource source = source("a");
        source.step();
        scheduler.advance(Duration.ZERO);
        source.step();
        assertThatIllegalStateException().isThrownBy(() -> source.sink.offer(TestChange.update(2, "key", "b")));
        assertThatIllegalStateException().isThrownBy(() -> source.sink.mark(new Position(2, 0)));
    }

    @Test
    void aSilentBrokerIsReported() {
        TestSource source = source("a");
        source.step();
        scheduler.advance(Duration.ZERO);
        source.step();
        scheduler.advance(Duration.ofSeconds(11));
        assertThat(source.sink.obstacle().orElseThrow().kind()).isEqualTo(Obstacle.Kind.UNAVAILABLE);
        assertThat(source.sink.isDrained()).isFalse();
    }

    @Test
    void aProducerThatCannotStartIsTriedAgain() {
        List<String> failures = new ArrayList<>(List.of("no such host", "no such host"));
        pool = new AtLeastOncePool(
                config(1),
                (settings, onMetadata) -> {
                    if (!failures.isEmpty()) {
                        throw new ConfigException(failures.remove(0));
                    }
                    return kafka.newProducer(settings, onMetadata);
                },
                scheduler);
        TestSource source = source("a");
        runFor(Duration.ofSeconds(1));
        assertThat(source.sink.obstacle().orElseThrow().message()).contains("no such host", "[my.bootstrap.servers]");
        runFor(Duration.ofSeconds(5));
        assertThat(source.isDone()).isTrue();
    }

    @Test
    void lanesStartWhenNeededAndShareTheMemory() {
        pool.reconfigure(config(4, "buffer.memory", "16000000"));
        source("a");
        source("b");
        source();
        runFor(Duration.ofSeconds(1));
        assertThat(kafka.open())
                .hasSize(2)
                .allMatch(producer -> producer.settings.get("buffer.memory").equals("4000000"));

        sources.forEach(source -> source.sink.close());
        scheduler.advance(Duration.ZERO);
        assertThat(kafka.open()).isEmpty();
    }

    @Test
    void aStreamThatLeavesWithRecordsUnderWayTakesThemAlong() {
        TestSource leaving = source("a");
        TestSource staying = source("b");
        sources.forEach(TestSource::step);
        scheduler.advance(Duration.ZERO);
        sources.forEach(TestSource::step);
        leaving.sink.close();
        scheduler.advance(Duration.ZERO);
        runFor(Duration.ofSeconds(1));

        assertThat(staying.isDone()).isTrue();
        assertThat(kafka.log.stream().map(record -> new String(record.value(), UTF_8)))
                .containsExactly("b");
    }

    @Test
    void aSnapshotRowHasNoPositionAndMovesNoBookmark() {
        TestSource source = new TestSource(pool, "s", List.of(new TestChange(Operation.READ, null, "key", "a")));
        sources.add(source);
        runFor(Duration.ofSeconds(1));

        assertThat(kafka.log.get(0).headers()).containsExactly(CdcHeaders.text(CdcHeaders.SNAPSHOT, "true"));
        assertThat(source.sink.isDrained()).isTrue();
        assertThat(source.sink.acknowledged()).isEqualTo(Position.ZERO);
    }

    @Test
    void aSnapshotRowThatIsRejectedInFlightIsReportedWithTheRewind() {
        TestChange row = new TestChange(Operation.READ, null, "key", "a");
        TestSource source = new TestSource(pool, "s", List.of(row));
        sources.add(source);
        runFor(Duration.ofSeconds(1));
        assertThat(source.sink.offer(row)).isTrue();
        kafka.answerOne(new InvalidRecordException("a compacted topic needs a key"));

        assertThat(source.sink.takeRewind()).isPresent();
        assertThat(source.sink.obstacle().orElseThrow().kind()).isEqualTo(Obstacle.Kind.REJECTED);
    }

    @Test
    void noSettingButAcksWeakensDelivery() {
        PoolSettings careless = config(
                1,
                "retries",
                "0",
                "max.in.flight.requests.per.connection",
                "10",
                "max.block.ms",
                "86400000",
                "enable.idempotence",
                "false");
        assertThat(new LaneSettings(careless).producer())
                .containsEntry("enable.idempotence", "true")
                .containsEntry("retries", "2147483647")
                .containsEntry("max.in.flight.requests.per.connection", "5")
                .containsEntry("max.block.ms", "0");
        assertThat(new LaneSettings(config(1, "acks", "1")).producer())
                .containsEntry("enable.idempotence", "false")
                .containsEntry("max.in.flight.requests.per.connection", "1");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new PoolConfig(1, Map.of("partitioner.class", "RoundRobin"), "my."))
                .withMessageContaining("[my.partitioner.class]");
    }

    @Test
    void settingsDoNotPrintPasswords() {
        assertThat(config(1, "ssl.key.password", "hunter2").toString()).doesNotContain("hunter2");
    }

    private ProducerFactory producersOfBrokers(boolean createsTopics, Set<String> existingTopics) {
        return new ProducerFactory() {
            @Override
            public Producer<byte[], byte[]> start(Map<String, String> settings, Runnable onMetadata) {
                return kafka.newProducer(settings, onMetadata);
            }

            @Override
            public CompletableFuture<Boolean> createsTopics(Map<String, String> settings) {
                return CompletableFuture.completedFuture(createsTopics);
            }

            @Override
            public CompletableFuture<Set<String>> existingTopics(Map<String, String> settings) {
                return CompletableFuture.completedFuture(existingTopics);
            }
        };
    }
}
