package io.tailrace.core.kafka;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** {@link Brokers} through Kafka's clients. One thread uses it. */
final class KafkaBrokers implements Brokers {
    private static final Duration ASK_TIMEOUT = Duration.ofSeconds(10);

    /** Longer than a dead producer's open transaction can hold a reader back, with the brokers' default checks. */
    private static final Duration SCAN_TIMEOUT = Duration.ofSeconds(90);

    /** Only closed segments are compacted, and each new owner reads the rest. */
    private static final Map<String, String> POSITIONS_SETTINGS =
            Map.of("cleanup.policy", "compact", "segment.bytes", "4194304", "delete.retention.ms", "3600000");

    private final Map<String, Object> producerSettings;
    private final Map<String, Object> connection = new HashMap<>();
    private final String positionsTopic;
    private final TopicPartition positions;
    private final Map<IsolationLevel, KafkaConsumer<String, byte[]>> consumers = new HashMap<>();
    private final Admin admin;
    private @Nullable Producer<byte[], byte[]> producer;

    KafkaBrokers(Map<String, String> settings, String positionsTopic) {
        this.producerSettings = new HashMap<>(settings);
        this.positionsTopic = positionsTopic;
        this.positions = new TopicPartition(positionsTopic, 0);
        producerSettings.putIfAbsent("client.id", settings.get("transactional.id"));
        // A name that the producer does not know belongs to a plug-in, which the other clients load too.
        producerSettings.forEach((name, value) -> {
            if (AdminClientConfig.configNames().contains(name)
                    || !ProducerConfig.configNames().contains(name)) {
                connection.put(name, value);
            }
        });
        connection.put("request.timeout.ms", (int) ASK_TIMEOUT.toMillis());
        connection.put("default.api.timeout.ms", (int) ASK_TIMEOUT.toMillis());
        admin = Admin.create(connection);
    }

    @Override
    public void ensurePositionsTopic() {
        try {
            String policy = settingOf(positionsTopic, "cleanup.policy");
            if (!policy.equals("compact")) {
                throw new Diagnosis.Misconfiguration("topic [" + positionsTopic + "] has [cleanup.policy] [" + policy
                        + "], which would delete the positions that it holds; set that to [compact]");
            }
            // Without the right to read, each try would leave a claim behind.
            KafkaConsumer<String, byte[]> probe = consumer(IsolationLevel.READ_UNCOMMITTED);
            probe.assign(List.of(positions));
            probe.seekToEnd(List.of(positions));
            long end = probe.position(positions);
            probe.seek(positions, Math.max(0, end - 1));
            readTo(probe, end - 1, record -> {});
        } catch (UnknownTopicOrPartitionException missing) {
            NewTopic topic = new NewTopic(positionsTopic, Optional.of(1), Optional.empty()).configs(POSITIONS_SETTINGS);
            try {
                await(admin.createTopics(List.of(topic)).all());
            } catch (TopicExistsException e) {
                throw new TimeoutException("another client is creating the topic", e);
            }
        }
    }

    @Override
    public Producer<byte[], byte[]> producer() {
        if (producer == null) {
            producer = new KafkaProducer<>(producerSettings, new ByteArraySerializer(), new ByteArraySerializer());
        }
        return producer;
    }

    @Override
    public int limitBytesOf(String topic) {
        // Unlike the admin client's, a consumer's question makes the brokers create the topic.
        if (consumer(IsolationLevel.READ_UNCOMMITTED).partitionsFor(topic).isEmpty()) {
            throw new UnknownTopicOrPartitionException(topic);
        }
        return Integer.parseInt(settingOf(topic, "max.message.bytes"));
    }

    private String settingOf(String topic, String name) {
        ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
        return requireNonNull(
                        await(admin.describeConfigs(List.of(resource)).all()).get(resource))
                .get(name)
                .value();
    }

    @Override
    public void fence(Collection<String> transactionalIds) {
        await(admin.fenceProducers(transactionalIds).all());
    }

    @Override
    public void scan(IsolationLevel isolation, long lastOffset, Consumer<ConsumerRecord<String, byte[]>> reader) {
        KafkaConsumer<String, byte[]> consumer = consumer(isolation);
        consumer.assign(List.of(positions));
        consumer.seekToBeginning(List.of(positions));
        readTo(consumer, lastOffset, reader);
    }

    private void readTo(
            KafkaConsumer<String, byte[]> consumer, long lastOffset, Consumer<ConsumerRecord<String, byte[]>> reader) {
        long startNanos = System.nanoTime();
        while (consumer.position(positions) <= lastOffset) {
            if (System.nanoTime() - startNanos > SCAN_TIMEOUT.toNanos()) {
                throw new TimeoutException("an open transaction holds back topic [" + positionsTopic + "]");
            }
            for (ConsumerRecord<String, byte[]> record : consumer.poll(Duration.ofMillis(20))) {
                if (record.offset() <= lastOffset) {
                    reader.accept(record);
                }
            }
        }
        consumer.unsubscribe();
    }

    private KafkaConsumer<String, byte[]> consumer(IsolationLevel isolation) {
        return consumers.computeIfAbsent(isolation, level -> {
            Map<String, Object> settings = new HashMap<>(connection);
            settings.put("client.id", connection.get("client.id") + "-" + level);
            settings.put("isolation.level", level.toString());
            settings.put("auto.offset.reset", "none");
            settings.put("fetch.max.wait.ms", 20);
            return new KafkaConsumer<>(settings, new StringDeserializer(), new ByteArrayDeserializer());
        });
    }

    /** The result, or the failure as the blocking clients would throw it. */
    static <T> T await(Future<T> result) {
        try {
            return result.get();
        } catch (InterruptedException e) {
            throw new InterruptException(e);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof KafkaException cause ? cause : new KafkaException(e.getCause());
        }
    }

    @Override
    public void close() {
        Utils.closeAllQuietly(
                new AtomicReference<>(),
                "a Kafka client",
                Stream.concat(
                                Stream.<AutoCloseable>of(() -> admin.close(Duration.ZERO), () -> {
                                    if (producer != null) {
                                        producer.close(Duration.ZERO);
                                    }
                                }),
                                consumers.values().stream())
                        .toArray(AutoCloseable[]::new));
    }
}
