package io.tailrace.core.internal.kafka.producer;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.apache.kafka.clients.producer.BufferExhaustedException;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.MockProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.RecordTooLargeException;

/**
 * Producers and one topic, with the real ones' worst habits: a producer carries on after a failed record, a failed
 * record may have landed, and a partition that has never heard from a producer takes its records in any order.
 */
public final class FakeKafka {
    static final int PARTITIONS = 3;

    final List<ProducerRecord<byte[], byte[]>> log = new ArrayList<>();
    final List<FakeProducer> producers = new ArrayList<>();
    final List<String> lookUps = new ArrayList<>();
    private final List<Runnable> metadataListeners = new ArrayList<>();
    Supplier<RuntimeException> sendFailure = () -> null;
    Supplier<KafkaException> metadataFailure = () -> null;
    int topicLimitBytes = Integer.MAX_VALUE;
    int silentPartition = -1;
    int partitions = PARTITIONS;

    private final Random random;

    FakeKafka(Random random) {
        this.random = random;
    }

    /** Tells every producer how many partitions the topic has now. */
    void updateMetadata() {
        metadataListeners.forEach(Runnable::run);
    }

    Producer<byte[], byte[]> newProducer(Map<String, String> settings, Runnable onMetadata) {
        metadataListeners.add(onMetadata);
        FakeProducer producer = new FakeProducer(settings);
        producers.add(producer);
        return producer;
    }

    List<FakeProducer> open() {
        return producers.stream().filter(producer -> !producer.closing).toList();
    }

    /** Answers one record somewhere, with the failure if one is given. Returns false if none is under way. */
    boolean answerOne(Exception failure) {
        List<FakeProducer> busy = producers.stream()
                .filter(producer -> !producer.answerable().isEmpty())
                .toList();
        if (!busy.isEmpty()) {
            busy.get(random.nextInt(busy.size())).answerOne(failure);
        }
        return !busy.isEmpty();
    }

    public static String header(ProducerRecord<byte[], byte[]> record, String name) {
        var header = record.headers().lastHeader(name);
        return header == null ? null : new String(header.value(), UTF_8);
    }

    private record Pending(ProducerRecord<byte[], byte[]> record, Callback callback) {}

    final class FakeProducer extends MockProducer<byte[], byte[]> {
        final Map<String, String> settings;
        private final List<Pending> queue = new ArrayList<>();
        private final Set<Integer> knownTo = new HashSet<>();
        private boolean closing;
        private boolean inCallback;

        FakeProducer(Map<String, String> settings) {
            this.settings = settings;
        }

        long queuedBytes() {
            return queue.stream()
                    .mapToLong(pending -> pending.record.value().length)
                    .sum();
        }

        @Override
        public List<PartitionInfo> partitionsFor(String topic) {
            lookUps.add(topic);
            KafkaException failure = metadataFailure.get();
            if (failure != null) {
                throw failure;
            }
            return Collections.nCopies(partitions, null);
        }

        @Override
        public synchronized Future<RecordMetadata> send(ProducerRecord<byte[], byte[]> record, Callback callback) {
            RuntimeException failure = closing ? new IllegalStateException("closed") : sendFailure.get();
            if (failure == null && record.value().length > Integer.parseInt(settings.get("max.request.size"))) {
                failure = new RecordTooLargeException("over the client's limit");
            }
            if (failure == null
                    && queuedBytes() + record.value().length > Long.parseLong(settings.get("buffer.memory"))) {
                failure = new BufferExhaustedException("full");
            }
            if (failure instanceof ApiException) {
                callback.onCompletion(null, failure);
            } else if (failure != null) {
                throw failure;
            } else {
                queue.add(new Pending(record, callback));
            }
            return new CompletableFuture<>();
        }

        private List<Pending> answerable() {
            return queue.stream()
                    .filter(pending -> pending.record.partition() != silentPartition)
                    .toList();
        }

        private void answerOne(Exception failure) {
            List<Pending> answerable = answerable();
            Pending any = answerable.get(random.nextInt(answerable.size()));
            int partition = any.record.partition();
            Pending next = !knownTo.contains(partition)
                    ? any
                    : queue.stream()
                            .filter(pending -> pending.record.partition() == partition)
                            .findFirst()
                            .orElseThrow();
            queue.remove(next);
            boolean tooLarge = next.record.value().length > topicLimitBytes;
            if (!tooLarge && (failure == null || random.nextBoolean())) {
                log.add(next.record);
                knownTo.add(partition);
            }
            inCallback = true;
            next.callback.onCompletion(
                    null, tooLarge ? new RecordTooLargeException("over the topic's limit") : failure);
            inCallback = false;
            if (closing && forced) {
                abandon();
            }
        }

        private boolean forced;

        @Override
        public void close(Duration timeout) {
            closing = true;
            forced |= timeout.isZero();
            if (!inCallback) {
                // A drain may run out of time.
                while (!forced && !answerable().isEmpty() && random.nextInt(20) > 0) {
                    answerOne(null);
                }
                abandon();
            }
        }

        private void abandon() {
            inCallback = true;
            while (!queue.isEmpty()) {
                queue.remove(0).callback.onCompletion(null, new KafkaException("closed forcefully"));
            }
            inCallback = false;
        }
    }
}
