package io.tailrace.bench.measure;

import io.tailrace.testkit.ChildProcess;
import io.tailrace.testkit.Kafka;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** New topics of one partition each, whose records are counted by their end offsets. Closing deletes them. */
public final class Topics implements AutoCloseable {
    private static final Duration STALL = Duration.ofMinutes(2);

    /** The controller refuses a request for many more topics. */
    private static final int BATCH = 1000;

    private final Kafka kafka;
    private final List<String> names;
    private final List<TopicPartition> partitions;
    private final Consumer<byte[], byte[]> consumer;

    /** A count, and when it was seen. */
    public record Reading(long records, long nanos) {
        public double perSecondSince(Reading earlier) {
            return (records - earlier.records) * 1e9 / (nanos - earlier.nanos);
        }
    }

    public Topics(Kafka kafka, List<String> names) {
        this.kafka = kafka;
        this.names = names;
        for (List<String> batch : batches()) {
            kafka.admin(admin -> admin.createTopics(batch.stream()
                            .map(name -> new NewTopic(name, 1, (short) 1))
                            .toList())
                    .all());
        }
        partitions = names.stream().map(name -> new TopicPartition(name, 0)).toList();
        consumer = new KafkaConsumer<>(
                Map.of(
                        "bootstrap.servers",
                        kafka.address(),
                        "isolation.level",
                        "read_committed",
                        "allow.auto.create.topics",
                        false),
                new ByteArrayDeserializer(),
                new ByteArrayDeserializer());
        consumer.assign(partitions);
        consumer.seekToBeginning(partitions);
        read();
    }

    private List<List<String>> batches() {
        return IntStream.iterate(0, from -> from < names.size(), from -> from + BATCH)
                .mapToObj(from -> names.subList(from, Math.min(names.size(), from + BATCH)))
                .toList();
    }

    /** Under exactly-once each commit counts as one more record. */
    public Reading read() {
        long records = consumer.endOffsets(partitions).values().stream()
                .mapToLong(Long::longValue)
                .sum();
        return new Reading(records, System.nanoTime());
    }

    /** Waits until {@code sender} has sent this many. It asks seldom enough to take little from the run. */
    public Reading await(long records, ChildProcess sender) {
        Reading progress = read();
        for (Reading now = progress; ; now = read()) {
            if (now.records >= records) {
                return now;
            }
            progress = now.records > progress.records ? now : progress;
            if (!sender.isAlive() || now.nanos - progress.nanos > STALL.toNanos()) {
                throw new IllegalStateException(
                        "only " + now.records + " of " + records + " records came:\n" + sender.log());
            }
            LockSupport.parkNanos(Duration.ofMillis(25 + names.size() / 8).toNanos());
        }
    }

    /** Fails if records go on coming, since repeats would then have counted as progress. */
    public void requireExactly(long records) {
        LockSupport.parkNanos(Duration.ofMillis(300).toNanos());
        long found = read().records;
        if (found != records) {
            throw new IllegalStateException(found + " records came instead of " + records);
        }
    }

    /** Reads the first topic from where it was last read. */
    Consumer<byte[], byte[]> consumer() {
        return consumer;
    }

    @Override
    public void close() {
        consumer.close();
        batches()
                .forEach(batch -> kafka.admin(admin -> admin.deleteTopics(batch).all()));
    }
}
