package io.tailrace.pg.connect.internal.source;

import static java.util.stream.Collectors.toSet;

import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * Notices that a topic is no longer what the worker's producer takes it for, after which the task must send nothing
 * more. An acknowledgement shows that when its offset has gone back. If the task can reach the brokers, it also counts
 * the partitions of a topic that has been quiet, before it sends anything there.
 */
final class TopicChanges {
    /** Deleting a topic and creating it again leaves at least about this long between two acknowledgements. */
    private static final Duration QUIET = Duration.ofMillis(500);

    private final @Nullable Function<Set<String>, Map<String, Integer>> partitionCounts;
    private final LongSupplier nanoTime;
    /** By the topic that records have before the transforms. */
    private final Map<String, Arrivals> arrivals = new ConcurrentHashMap<>();

    private final Map<TopicPartition, Long> lastOffsets = new ConcurrentHashMap<>();
    private final Set<String> uncounted = ConcurrentHashMap.newKeySet();
    /** Only the task's thread uses this. */
    private final Map<String, Integer> counted = new HashMap<>();

    private volatile @Nullable String change;

    private static final class Arrivals {
        final Set<String> topics = ConcurrentHashMap.newKeySet();
        volatile long lastNanos;
    }

    /** {@code partitionCounts} gives 0 for a missing topic, and leaves out one that the brokers do not tell of. */
    TopicChanges(@Nullable Function<Set<String>, Map<String, Integer>> partitionCounts, LongSupplier nanoTime) {
        this.partitionCounts = partitionCounts;
        this.nanoTime = nanoTime;
    }

    /** The worker reports the records of one partition in the order of their offsets. */
    void noteArrival(SourceRecord record, RecordMetadata metadata) {
        Arrivals known = arrivals.computeIfAbsent(record.topic(), unused -> new Arrivals());
        known.lastNanos = nanoTime.getAsLong();
        if (known.topics.add(metadata.topic())) {
            uncounted.add(metadata.topic());
        }
        if (metadata.hasOffset()) {
            Long last = lastOffsets.put(new TopicPartition(metadata.topic(), metadata.partition()), metadata.offset());
            if (last != null && metadata.offset() <= last) {
                change = "topic [" + metadata.topic() + "] has been created again, or has lost records";
            }
        }
    }

    /** Compares the partitions of the quiet topics that these records go to with what they were. It may block briefly. */
    void checkBeforeSending(List<SourceRecord> batch) {
        if (partitionCounts == null) {
            return;
        }
        Set<String> due = new HashSet<>(uncounted);
        uncounted.removeAll(due);
        for (String topic : batch.stream().map(SourceRecord::topic).collect(toSet())) {
            Arrivals known = arrivals.get(topic);
            if (known != null && isQuiet(topic)) {
                due.addAll(known.topics);
            }
        }
        if (!due.isEmpty()) {
            partitionCounts.apply(due).forEach(this::compare);
        }
    }

    private void compare(String topic, int partitions) {
        // A broker may hear of a new topic only after another has acknowledged a record in it.
        Integer earlier = partitions == 0 ? counted.get(topic) : counted.putIfAbsent(topic, partitions);
        if (earlier != null && earlier != partitions) {
            change = "topic [" + topic + "] "
                    + (partitions == 0
                            ? "is gone"
                            : "had [" + earlier + "] partitions, and now has [" + partitions + "]");
        }
    }

    /** Whether records for this topic have arrived, but none lately, so that it may be another topic by now. */
    boolean isQuiet(String topic) {
        Arrivals known = arrivals.get(topic);
        return known != null && nanoTime.getAsLong() - known.lastNanos > QUIET.toNanos();
    }

    boolean hasArrivals() {
        return !arrivals.isEmpty();
    }

    /** What has happened to a topic, if anything has. */
    Optional<String> change() {
        return Optional.ofNullable(change);
    }
}
