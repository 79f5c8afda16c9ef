package io.tailrace.core.kafka;

import java.util.List;
import java.util.Map;

/**
 * The settings of a {@link ProducerPool}.
 *
 * <p>No producer setting can weaken delivery, except {@code acks} below {@code all}. The pool decides
 * {@code enable.idempotence}, {@code retries}, {@code max.block.ms} and the serializers itself, and caps requests in
 * flight at 5. Unless they are given, {@code delivery.timeout.ms} is unlimited, and {@code compression.type} is lz4 for
 * batches of 64 kB or more. At-least-once streams then go without it for as long as their records do not shrink.
 *
 * @param lanes the most producers to run. There are fewer where a lane's share of memory would not hold two requests.
 * @param producer Kafka producer settings, where {@code buffer.memory} is the total for all lanes. Without
 *     {@code bootstrap.servers}, streams wait.
 * @param settingPrefix what users write before a producer setting's name, so that messages can name it
 * @param positionsTopic the compacted topic that holds the positions of exactly-once streams. It is created if it is
 *     missing, and transactional ids start with its name.
 */
public record PoolConfig(int lanes, Map<String, String> producer, String settingPrefix, String positionsTopic) {
    /** The usual name for the topic of positions. */
    public static final String DEFAULT_POSITIONS_TOPIC = "tailrace-positions";

    /** Refuses, with {@link IllegalArgumentException}, a setting that the pool cannot honour. */
    public PoolConfig {
        if (lanes < 1) {
            throw new IllegalArgumentException("a pool needs at least one lane, not [" + lanes + "]");
        }
        producer = Map.copyOf(producer);
        for (String name : List.of("transactional.id", "partitioner.class", "partitioner.ignore.keys")) {
            if (producer.containsKey(name)) {
                throw new IllegalArgumentException(
                        "[" + settingPrefix + name + "] would break the order of a key's changes; remove it");
            }
        }
    }

    /** Settings with the {@link #DEFAULT_POSITIONS_TOPIC}. */
    public PoolConfig(int lanes, Map<String, String> producer, String settingPrefix) {
        this(lanes, producer, settingPrefix, DEFAULT_POSITIONS_TOPIC);
    }

    /** Settings that messages name as Kafka does. */
    public PoolConfig(int lanes, Map<String, String> producer) {
        this(lanes, producer, "");
    }

    /** Leaves out the values, which may be passwords. */
    @Override
    public String toString() {
        return "PoolConfig[lanes=" + lanes + ", producer=" + producer.keySet() + "]";
    }
}
