package io.tailrace.pg.internal.sink;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.internal.kafka.admin.EndOffsets;
import io.tailrace.core.internal.kafka.admin.KafkaAdmin;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;

/**
 * Asks the brokers for a topic's partitions and cleanup policy. It connects at the first call, and a call blocks
 * unless it returns a future.
 */
public final class TopicLayouts implements AutoCloseable {
    private static final Logger log = LogManager.getLogger(TopicLayouts.class);
    private static final Duration COUNT_TIMEOUT = Duration.ofSeconds(2);

    private final KafkaAdmin kafka;

    /** With {@code needsKeys} the topic is compacted, or may be, and so refuses a record with no key. */
    public record Layout(int partitions, boolean needsKeys) {}

    /** {@code producer} has the settings by which a producer reaches the brokers. */
    public TopicLayouts(Map<String, String> producer) {
        this.kafka = new KafkaAdmin(producer);
    }

    /** The topic's layout, or nothing if it does not exist. It throws if the brokers do not answer. */
    public Optional<Layout> of(String topic) {
        return kafka.call("count the partitions of topic [" + topic + "]", "DESCRIBE on it", () -> {
            try {
                TopicDescription found = requireNonNull(kafka.await(
                                kafka.client().describeTopics(List.of(topic)).allTopicNames())
                        .get(topic));
                return Optional.of(new Layout(found.partitions().size(), mayBeCompacted(topic)));
            } catch (UnknownTopicOrPartitionException missing) {
                return Optional.empty();
            }
        });
    }

    /**
     * The number of partitions of each topic, which is 0 if it does not exist. It leaves out those of which the brokers
     * do not tell within two seconds.
     */
    public Map<String, Integer> partitionCounts(Set<String> topics) {
        Map<String, Integer> counts = new HashMap<>();
        long endNanos = System.nanoTime() + COUNT_TIMEOUT.toNanos();
        try {
            kafka.client()
                    .describeTopics(topics)
                    .topicNameValues()
                    .forEach((topic, answer) -> count(answer, Duration.ofNanos(endNanos - System.nanoTime()))
                            .ifPresent(count -> counts.put(topic, count)));
        } catch (KafkaException e) {
            log.debug("cannot ask the brokers for the partitions of {}", topics, e);
        }
        return counts;
    }

    private static OptionalInt count(Future<TopicDescription> answer, Duration timeout) {
        try {
            return OptionalInt.of(
                    KafkaAdmin.resultOf(answer, timeout).partitions().size());
        } catch (UnknownTopicOrPartitionException missing) {
            return OptionalInt.of(0);
        } catch (KafkaException untold) {
            return OptionalInt.empty();
        }
    }

    private boolean mayBeCompacted(String topic) {
        try {
            return !TopicConfig.CLEANUP_POLICY_DELETE.equals(
                    kafka.topicSetting(topic, TopicConfig.CLEANUP_POLICY_CONFIG));
        } catch (AuthorizationException notOurs) {
            // A record with a key suits either policy, so this right is not demanded.
            return true;
        }
    }

    /** See {@link EndOffsets}. */
    CompletableFuture<Map<String, List<Long>>> endOffsets(Set<String> topics) {
        return EndOffsets.of(kafka.client(), topics);
    }

    /** Throws an outage unless the brokers answer. */
    void checkReachable(String task) {
        try {
            kafka.call(
                    task,
                    "access",
                    () -> kafka.await(kafka.client().describeCluster().nodes()));
        } finally {
            close();
        }
    }

    @Override
    public void close() {
        kafka.close();
    }
}
