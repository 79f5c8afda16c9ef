package io.tailrace.core.internal.kafka.transactional;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.internal.kafka.FailedLogins;
import io.tailrace.core.internal.kafka.Scheduler;
import io.tailrace.core.internal.kafka.admin.CompactedTopic;
import io.tailrace.core.internal.kafka.admin.KafkaAdmin;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** A {@link TransactionalClient} for a real cluster. One thread uses it. */
final class KafkaTransactionalClient implements TransactionalClient {
    private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(10);

    /** Longer than a dead producer's open transaction can hold a reader back, with the brokers' default checks. */
    private static final Duration SCAN_TIMEOUT = Duration.ofSeconds(90);

    /** Tombstones of claims are kept for only an hour, because each new owner reads the whole topic. */
    private static final Map<String, String> POSITIONS_SETTINGS = Map.of("delete.retention.ms", "3600000");

    private static final String LIMIT = "max.message.bytes";
    private static final Duration PREFETCH_LIFETIME = Duration.ofMinutes(1);

    private final Map<String, Object> producerSettings;
    private final String clientId;
    private final CompactedTopic positionsTopic;
    private final TopicPartition positions;
    private final Map<IsolationLevel, KafkaConsumer<String, byte[]>> consumers = new HashMap<>();
    private final KafkaAdmin admin;
    private final Scheduler scheduler;
    private @Nullable Producer<byte[], byte[]> producer;
    private final Map<String, String> prefetchedLimits = new HashMap<>();
    private long prefetchedAtNanos;
    private volatile boolean isClosed;

    KafkaTransactionalClient(Map<String, String> settings, String positionsTopic, Scheduler scheduler) {
        this.scheduler = scheduler;
        this.producerSettings = new HashMap<>(settings);

        this.positions = new TopicPartition(positionsTopic, 0);
        this.clientId = settings.getOrDefault("client.id", requireNonNull(settings.get("transactional.id")));
        producerSettings.put("client.id", clientId);
        this.admin = KafkaAdmin.forBackgroundThread(
                settings,
                REQUEST_TIMEOUT,
                Map.of(
                        "client.id",
                        clientId,
                        "enable.metrics.push",
                        settings.getOrDefault("enable.metrics.push", "false")));
        this.positionsTopic = new CompactedTopic(admin, positionsTopic);
        // Settings that no client can use must fail here, where they are reported as a producer that cannot start.
        admin.client();
    }

    @Override
    public void ensurePositionsTopic() {
        try {
            positionsTopic.requireCompacted();
            // Check the right to read before writing a claim. Otherwise each failed try would leave a claim behind.
            KafkaConsumer<String, byte[]> consumer = consumer(IsolationLevel.READ_UNCOMMITTED);
            consumer.assign(List.of(positions));
            consumer.seekToEnd(List.of(positions));
            long end = consumer.position(positions);
            consumer.seek(positions, Math.max(0, end - 1));
            readTo(consumer, end - 1, record -> {});
        } catch (UnknownTopicOrPartitionException missing) {

            try {
                positionsTopic.create(POSITIONS_SETTINGS);
            } catch (TopicExistsException e) {
                throw new TimeoutException("another client is creating the topic", e);
            }
        }
    }

    @Override
    public Producer<byte[], byte[]> producer() {
        if (producer == null) {
            producer = new KafkaProducer<>(producerSettings, new ByteArraySerializer(), new ByteArraySerializer());
            watchLogins(producer);
        }
        return producer;
    }

    /** A producer whose login is refused blocks its caller until its records expire. Closing it ends the session at once. */
    private void watchLogins(Producer<byte[], byte[]> watched) {
        if (isClosed) {
            return;
        }
        if (FailedLogins.areIn(watched.metrics())) {
            watched.close(Duration.ZERO);
        } else {
            scheduler.schedule(() -> watchLogins(watched), FailedLogins.CHECK_INTERVAL.toNanos());
        }
    }

    @Override
    public int limitBytesOf(String topic) {
        String prefetched = prefetchedLimits.remove(topic);
        boolean isKnown = prefetched != null && System.nanoTime() - prefetchedAtNanos < PREFETCH_LIFETIME.toNanos();
        // A consumer's metadata request makes the brokers create a missing topic, and the admin client's does not.
        if (!isKnown
                && consumer(IsolationLevel.READ_UNCOMMITTED)
                        .partitionsFor(topic)
                        .isEmpty()) {
            throw new UnknownTopicOrPartitionException(topic);
        }
        // Otherwise the first transaction would wait for each of its topics in turn, which may outlast its timeout.
        producer().partitionsFor(topic);
        return Integer.parseInt(isKnown ? requireNonNull(prefetched) : admin.topicSetting(topic, LIMIT));
    }

    @Override
    public void prefetch(Set<String> topics) {
        prefetchedAtNanos = System.nanoTime();
        prefetchedLimits.putAll(admin.topicSettings(topics, LIMIT));
    }

    @Override
    public void fence(Collection<String> transactionalIds) {
        admin.fence(transactionalIds);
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
                throw new TimeoutException("an open transaction holds back " + positionsTopic);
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
            Map<String, Object> settings = admin.settings(Map.of());
            settings.put("client.id", clientId + "-" + level);
            settings.put("isolation.level", level.toString());
            settings.put("auto.offset.reset", "none");
            settings.put("fetch.max.wait.ms", 20);
            return new KafkaConsumer<>(settings, new StringDeserializer(), new ByteArrayDeserializer());
        });
    }

    @Override
    public void close() {
        isClosed = true;
        Utils.closeAllQuietly(
                new AtomicReference<>(),
                "a Kafka client",
                Stream.concat(
                                Stream.<AutoCloseable>of(admin, () -> {
                                    if (producer != null) {
                                        producer.close(Duration.ZERO);
                                    }
                                }),
                                consumers.values().stream())
                        .toArray(AutoCloseable[]::new));
    }
}
