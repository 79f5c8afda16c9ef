package io.tailrace.pg.cli.verify;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import io.tailrace.pg.internal.config.ConnectorConfig;
import io.tailrace.pg.internal.failure.Failure;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Reads committed records from the start of topics, in no consumer group. It creates and commits nothing. */
final class Topics implements AutoCloseable {
    private static final Duration POLL = Duration.ofMillis(100);

    private final String brokers;
    private final Duration timeout;
    private final Map<String, Object> settings = new HashMap<>();
    private final Admin admin;

    /** The offset after the last record of each partition that has been read. */
    private final Map<TopicPartition, Long> next = new HashMap<>();

    private final Set<String> withGaps = new HashSet<>();

    /** The connector's {@code producer.override.*} settings for TLS and SASL apply here too. */
    Topics(ConnectorConfig config, String brokers, Duration timeout) {
        this.brokers = config.producer().getOrDefault("bootstrap.servers", brokers);
        this.timeout = timeout;
        config.producer().forEach((name, value) -> {
            if (AdminClientConfig.configNames().contains(name)
                    || !ProducerConfig.configNames().contains(name)) {
                settings.put(name, value);
            }
        });
        settings.put("bootstrap.servers", this.brokers);
        settings.put("default.api.timeout.ms", (int) timeout.toMillis());
        settings.put("request.timeout.ms", (int) Math.min(30_000, timeout.toMillis()));
        this.admin = call(() -> Admin.create(settings));
    }

    /** Where each partition ends now, past any open Kafka transaction. A topic that does not exist has none. */
    Map<TopicPartition, Long> ends(Set<String> topics) {
        Map<TopicPartition, OffsetSpec> request = new HashMap<>();
        admin.describeTopics(topics).topicNameValues().forEach((topic, description) -> {
            try {
                join(description)
                        .partitions()
                        .forEach(found ->
                                request.put(new TopicPartition(topic, found.partition()), OffsetSpec.latest()));
            } catch (Failure e) {
                if (!(e.getCause() instanceof UnknownTopicOrPartitionException)) {
                    throw e;
                }
            }
        });
        return join(admin.listOffsets(request).all()).entrySet().stream()
                .collect(toMap(Map.Entry::getKey, end -> end.getValue().offset()));
    }

    /** Goes on from where the last call ended, or from offset 0, up to {@code ends}. {@code loss} gets a topic that cannot be read whole, and why. */
    void read(
            Map<TopicPartition, Long> ends,
            Consumer<ConsumerRecord<byte[], byte[]>> reader,
            BiConsumer<String, String> loss) {
        Map<String, Object> own = new HashMap<>(settings);
        own.putAll(Map.of(
                "isolation.level",
                "read_committed",
                "auto.offset.reset",
                "none",
                "enable.auto.commit",
                false,
                "allow.auto.create.topics",
                false,
                "fetch.max.bytes",
                4 << 20,
                "fetch.max.wait.ms",
                50));
        try (KafkaConsumer<byte[], byte[]> consumer =
                new KafkaConsumer<>(own, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            Set<TopicPartition> open = new HashSet<>(ends.keySet());
            consumer.assign(open);
            open.forEach(partition -> consumer.seek(partition, next.getOrDefault(partition, 0L)));
            Deadline deadline = new Deadline(timeout);
            while (!open.isEmpty()) {
                Set<TopicPartition> done = new HashSet<>();
                try {
                    for (ConsumerRecord<byte[], byte[]> record : consumer.poll(POLL)) {
                        deadline.renew();
                        if (take(record, ends)) {
                            reader.accept(record);
                        }
                    }
                } catch (OffsetOutOfRangeException e) {
                    done.addAll(e.partitions());
                    done.forEach(partition -> loss.accept(
                            partition.topic(),
                            "records at the start of [" + partition
                                    + "] have been deleted, so a replay cannot rebuild the table; verify covers only topics"
                                    + " that are compacted or keep everything"));
                }
                open.stream()
                        .filter(partition -> consumer.position(partition) >= ends.getOrDefault(partition, 0L))
                        .forEach(done::add);
                consumer.pause(done);
                if (!open.removeAll(done) && deadline.hasPassed()) {
                    throw Failure.fatal("Kafka has sent nothing from " + open + " for " + deadline
                            + "; check the brokers, and that no producer has left a transaction open");
                }
            }
        } catch (KafkaException e) {
            throw failure(e);
        }
    }

    private boolean take(ConsumerRecord<?, ?> record, Map<TopicPartition, Long> ends) {
        TopicPartition partition = new TopicPartition(record.topic(), record.partition());
        long end = ends.getOrDefault(partition, 0L);
        if (next.getOrDefault(partition, 0L) < Math.min(record.offset(), end)) {
            withGaps.add(record.topic());
        }
        if (record.offset() >= end) {
            return false;
        }
        next.put(partition, record.offset() + 1);
        return true;
    }

    /** The topics from which compaction may have taken records before they were read. */
    Set<String> compactedSoFar() {
        List<ConfigResource> topics = withGaps.stream()
                .map(topic -> new ConfigResource(ConfigResource.Type.TOPIC, topic))
                .toList();
        return join(admin.describeConfigs(topics).all()).entrySet().stream()
                .filter(topic -> topic.getValue().get("cleanup.policy").value().contains("compact"))
                .map(topic -> topic.getKey().name())
                .collect(toSet());
    }

    private <T> T join(KafkaFuture<T> answer) {
        return call(() -> answer.toCompletionStage().toCompletableFuture().join());
    }

    private <T> T call(Supplier<T> request) {
        try {
            return request.get();
        } catch (KafkaException | CompletionException e) {
            throw failure(e);
        }
    }

    private Failure failure(RuntimeException thrown) {
        Throwable cause = requireNonNullElse(thrown.getCause(), thrown);
        return Failure.fatal(
                "cannot read from Kafka at [" + brokers + "]: " + cause.getMessage() + "; check [--bootstrap-servers],"
                        + " and that [producer.override.*] logs in with the rights Read and DescribeConfigs",
                cause);
    }

    @Override
    public void close() {
        admin.close(Duration.ZERO);
    }
}
