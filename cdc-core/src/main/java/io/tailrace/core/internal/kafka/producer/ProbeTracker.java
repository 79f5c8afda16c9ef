package io.tailrace.core.internal.kafka.producer;

import static java.util.stream.Collectors.toSet;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.TopicPartition;

/**
 * Decides which records must be sent as a <em>probe</em>. A probe is a record that its stream sends alone: nothing
 * follows it until it is acknowledged, so it can fail without closing the lane.
 *
 * <p>A broker that has no state for a producer accepts any sequence number. If it refuses the first batch (the
 * partition is still being created, or the record is too large) and accepts the second, idempotence does not keep their
 * order. So a producer's first record for each partition is a probe. So is a record that is larger than any that the
 * partition has accepted, because only the broker knows the topic's size limit.
 *
 * <p>A stream that meets many partitions would wait for a round trip at each. So once its probes have gone well, it keeps a
 * small first record alone only within its partition, which is all that order needs.
 */
final class ProbeTracker {
    /** Well below the day after which a broker forgets an idle producer by default. */
    private static final long LIFETIME_NANOS = Duration.ofMinutes(10).toNanos();

    private static final long PAUSE_NANOS = Duration.ofSeconds(1).toNanos();

    private static final int MIN_ACCEPTED_BYTES = 8192;

    private final Map<TopicPartition, PartitionState> entries = new ConcurrentHashMap<>();

    /** Whether a record is too small to be worth a probe for its size alone. */
    static boolean isSmall(int recordBytes) {
        return recordBytes <= MIN_ACCEPTED_BYTES;
    }

    PartitionState of(String topic, int partition) {
        return entries.computeIfAbsent(new TopicPartition(topic, partition), unused -> new PartitionState());
    }

    /** The topics that have a partition whose latest record has not been accepted. */
    Set<String> topicsInFlight() {
        return entries.entrySet().stream()
                .filter(entry -> entry.getValue().isInFlight())
                .map(entry -> entry.getKey().topic())
                .collect(toSet());
    }

    /** Whether a topic has records in flight, and has accepted none lately. */
    boolean waitsAfterPause(String topic, long nowNanos) {
        List<PartitionState> partitions = entries.entrySet().stream()
                .filter(entry -> entry.getKey().topic().equals(topic))
                .map(Map.Entry::getValue)
                .toList();
        return partitions.stream().anyMatch(PartitionState::isInFlight)
                && partitions.stream()
                        .noneMatch(partition ->
                                partition.acceptedBytes >= 0 && nowNanos - partition.answeredAtNanos < PAUSE_NANOS);
    }

    /** How many partitions have been sent a record since this time. */
    long partitionsUsedSince(long nanos) {
        return entries.values().stream()
                .filter(partition -> partition.lastSentAtNanos - nanos >= 0)
                .count();
    }

    /** What one partition has been sent by this producer, and what it has accepted. */
    static final class PartitionState {
        private volatile long lastSentAtNanos;
        private volatile long acceptedAtNanos;
        private volatile long answeredAtNanos;
        private volatile int acceptedBytes = -1;

        private boolean isInFlight() {
            return lastSentAtNanos != acceptedAtNanos;
        }

        boolean needsNoProbe(int recordBytes, long nowNanos) {
            return recordBytes <= acceptedBytes && nowNanos - acceptedAtNanos < LIFETIME_NANOS;
        }

        void sending(long sentAtNanos) {
            lastSentAtNanos = sentAtNanos;
        }

        /** Only the producer's I/O thread calls this. */
        void accepted(int recordBytes, long sentAtNanos, long nowNanos) {
            answeredAtNanos = nowNanos;
            acceptedAtNanos = sentAtNanos;
            if (recordBytes > acceptedBytes) {
                acceptedBytes = Math.max(recordBytes, MIN_ACCEPTED_BYTES);
            }
        }
    }
}
