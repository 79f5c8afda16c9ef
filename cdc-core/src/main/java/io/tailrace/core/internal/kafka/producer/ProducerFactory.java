package io.tailrace.core.internal.kafka.producer;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.producer.Producer;

/** Starts a lane's producer. */
@FunctionalInterface
interface ProducerFactory {
    /** The producer runs {@code onMetadata} on its I/O thread when it has new metadata, before it sends anything more. */
    Producer<byte[], byte[]> start(Map<String, String> settings, Runnable onMetadata);

    /** The topics that exist, as far as the brokers tell. */
    default CompletableFuture<Set<String>> existingTopics(Map<String, String> settings) {
        return CompletableFuture.completedFuture(Set.of());
    }

    /** Whether the brokers say that they create a topic at its first use. */
    default CompletableFuture<Boolean> createsTopics(Map<String, String> settings) {
        return CompletableFuture.completedFuture(false);
    }
}
