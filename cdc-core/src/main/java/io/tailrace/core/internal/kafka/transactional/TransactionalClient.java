package io.tailrace.core.internal.kafka.transactional;

import java.util.Collection;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.IsolationLevel;

/**
 * All that a {@link TransactionalSession} asks of Kafka. Each call blocks for a bounded time, and throws what Kafka's
 * clients do.
 */
interface TransactionalClient extends AutoCloseable {
    /** Creates the topic of positions if it is missing, and checks that it keeps its records and can be read. */
    void ensurePositionsTopic();

    /** The transactional producer, which is closed with this. */
    Producer<byte[], byte[]> producer();

    /** A topic's {@code max.message.bytes}. Asking creates the topic where the brokers do that. */
    int limitBytesOf(String topic);

    /** Makes the first {@link #limitBytesOf} quicker for each of these topics that exists. It creates none. */
    void prefetch(Set<String> topics);

    /** Returns once each producer's open transaction has ended and it can begin no other. */
    void fence(Collection<String> transactionalIds);

    /** Reads the topic of positions from its start up to and including an offset. */
    void scan(IsolationLevel isolation, long lastOffset, Consumer<ConsumerRecord<String, byte[]>> reader);

    @Override
    void close();
}
