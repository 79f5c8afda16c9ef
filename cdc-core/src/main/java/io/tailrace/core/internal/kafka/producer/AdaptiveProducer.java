package io.tailrace.core.internal.kafka.producer;

import io.tailrace.core.internal.kafka.LanePolicy;
import io.tailrace.core.internal.kafka.ThreadScheduler;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/**
 * A producer with a long {@code linger.ms}, and a thread that flushes it early when the {@link AdaptiveLinger} says so.
 * Only latency depends on that thread: without it, every record is still sent.
 */
final class AdaptiveProducer extends KafkaProducer<byte[], byte[]> {
    private final AdaptiveLinger linger = new AdaptiveLinger(new SystemClock(), this::flush);
    private final Thread lingerThread = ThreadScheduler.newThread("tailrace-linger", this::runLinger);

    private AdaptiveProducer(Map<String, Object> settings, Runnable onMetadata) {
        super(settings, new MetadataListener(onMetadata), new ByteArraySerializer());
    }

    static AdaptiveProducer start(Map<String, Object> settings, Runnable onMetadata) {
        Map<String, Object> lingering = new HashMap<>(settings);
        Object batchBytes = settings.getOrDefault("batch.size", LanePolicy.DEFAULT_BATCH_BYTES);
        lingering.put("linger.ms", LanePolicy.heavyLoadLingerMillis(Long.parseLong(batchBytes.toString())));
        AdaptiveProducer producer = new AdaptiveProducer(lingering, onMetadata);
        producer.lingerThread.start();
        return producer;
    }

    @Override
    public Future<RecordMetadata> send(ProducerRecord<byte[], byte[]> record, @Nullable Callback callback) {
        Future<RecordMetadata> result = super.send(record, callback);
        byte[] value = record.value();
        if (linger.onRecord(value == null ? 0 : value.length)) {
            LockSupport.unpark(lingerThread);
        }
        return result;
    }

    private void runLinger() {
        try {
            while (!lingerThread.isInterrupted()) {
                linger.step();
            }
        } catch (InterruptedException | InterruptException closing) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public void close(Duration timeout) {
        lingerThread.interrupt();
        super.close(timeout);
    }

    private static final class SystemClock implements AdaptiveLinger.Clock {
        @Override
        public void sleep(int millis) throws InterruptedException {
            Thread.sleep(millis);
        }

        @Override
        public void awaitRecord() {
            LockSupport.park();
        }
    }
}
