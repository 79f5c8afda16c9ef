package io.tailrace.core.format;

import java.util.List;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * A record that is ready for Kafka. The arrays are shared, not copied.
 *
 * @param topic where it goes
 * @param partition a partition, or null to choose by key as Kafka's clients do. With neither it goes to partition 0,
 *     so that keyless records stay in order and a repeat meets its original.
 * @param key the key, if any
 * @param value the value, or null for a tombstone
 * @param headers the format's own headers, to which the sink adds those in {@link CdcHeaders}
 * @param timestamp the record's time in Kafka, in milliseconds since the epoch, or null for when it is sent
 */
@SuppressWarnings("ArrayRecordComponent") // A carrier for the producer's byte arrays; never compared.
public record OutboundRecord(
        String topic,
        @Nullable Integer partition,
        byte @Nullable [] key,
        byte @Nullable [] value,
        List<Header> headers,
        @Nullable Long timestamp) {

    /** A record whose time is when it is sent. */
    public OutboundRecord(
            String topic,
            @Nullable Integer partition,
            byte @Nullable [] key,
            byte @Nullable [] value,
            List<Header> headers) {
        this(topic, partition, key, value, headers, null);
    }

    /** A record with no headers of its own, partitioned by key. */
    public OutboundRecord(String topic, byte @Nullable [] key, byte @Nullable [] value) {
        this(topic, null, key, value, List.of());
    }
}
