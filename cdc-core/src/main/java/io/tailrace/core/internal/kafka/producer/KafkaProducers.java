package io.tailrace.core.internal.kafka.producer;

import io.tailrace.core.internal.kafka.admin.KafkaAdmin;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** The producers that reach real brokers. */
final class KafkaProducers implements ProducerFactory {
    private static final AtomicInteger CLIENT_NUMBERS = new AtomicInteger();

    @Override
    public Producer<byte[], byte[]> start(Map<String, String> settings, Runnable onMetadata) {
        Map<String, Object> named = new HashMap<>(settings);
        named.putIfAbsent("client.id", "tailrace-" + CLIENT_NUMBERS.incrementAndGet());
        return settings.containsKey("linger.ms")
                ? new KafkaProducer<>(named, new MetadataListener(onMetadata), new ByteArraySerializer())
                : AdaptiveProducer.start(named, onMetadata);
    }

    @Override
    public CompletableFuture<Boolean> createsTopics(Map<String, String> settings) {
        KafkaAdmin admin = new KafkaAdmin(settings);
        return admin.brokerSetting("auto.create.topics.enable")
                .thenApply(value -> value.map(Boolean::parseBoolean).orElse(false))
                .whenComplete((answer, failure) -> admin.close());
    }

    @Override
    public CompletableFuture<Set<String>> existingTopics(Map<String, String> settings) {
        KafkaAdmin admin = new KafkaAdmin(settings);
        return admin.client()
                .listTopics()
                .names()
                .toCompletionStage()
                .toCompletableFuture()
                .whenComplete((answer, failure) -> admin.close());
    }
}
