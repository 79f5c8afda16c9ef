package io.tailrace.core.kafka;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.TopicPartition;

/**
 * What each partition has accepted from one producer, and so whether a record may have others follow it unanswered.
 * A record that may not is sent alone, as a <em>probe</em>.
 *
 * <p>A broker that has no state for a producer accepts any sequence number. If the first batch is refused (the
 * partition is still being created, the record is too large) and the second is not, idempotence does not keep their
 * order. So the first record is a probe. One larger than any before it is too, since only the broker knows the topic's
 * limit, and a probe can fail without costing the lane.
 */
final class PartitionTrust {
    /** Well below the day after which a broker forgets an idle producer by default. */
    private static final long LIFETIME_NANOS = Duration.ofMinutes(10).toNanos();

    private static final int ALWAYS_TRUSTED_BYTES = 8192;

    private final Map<TopicPartition, Entry> entries = new ConcurrentHashMap<>();

    Entry of(String topic, int partition) {
        return entries.computeIfAbsent(new TopicPartition(topic, partition), unused -> new Entry());
    }

    /** Written only by the producer's I/O thread. */
    static final class Entry {
        private volatile long acceptedAtNanos;
        private volatile int trustedBytes = -1;

        boolean covers(int recordBytes, long nowNanos) {
            return recordBytes <= trustedBytes && nowNanos - acceptedAtNanos < LIFETIME_NANOS;
        }

        void accepted(int recordBytes, long sentAtNanos) {
            acceptedAtNanos = sentAtNanos;
            if (recordBytes > trustedBytes) {
                trustedBytes = Math.max(recordBytes, ALWAYS_TRUSTED_BYTES);
            }
        }
    }
}
