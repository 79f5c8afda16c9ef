package io.tailrace.core.internal.kafka.producer;

import io.tailrace.core.internal.kafka.LanePolicy;
import io.tailrace.core.internal.kafka.ThreadScheduler;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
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
 * Under heavy load on very many topics, that thread also hands the records over, through a {@link BurstQueue}.
 */
final class AdaptiveProducer extends KafkaProducer<byte[], byte[]> {
    private static final int MANY_TOPICS = 256;

    private static final Future<RecordMetadata> NO_RESULT =
            CompletableFuture.failedFuture(new IllegalStateException("only the callback gets this record's result"));

    private final AdaptiveLinger linger = new AdaptiveLinger(new SystemClock(), this::flush, new Bursts());
    private final BurstQueue bursts = new BurstQueue(
            this::sendNow, () -> LockSupport.parkNanos(Duration.ofMillis(1).toNanos()));
    private final Thread lingerThread = ThreadScheduler.newThread("tailrace-linger", this::runLinger);

    /** Up to {@link #MANY_TOPICS} of the topics that it has sent to. */
    private final Set<String> topics = ConcurrentHashMap.newKeySet();

    /** Larger batches must still be seen to run out, which is what makes them shrink. */
    private final boolean hasSmallestBatches;

    private volatile boolean closed;

    private AdaptiveProducer(Map<String, Object> settings, Runnable onMetadata) {
        super(settings, new MetadataListener(onMetadata), new ByteArraySerializer());
        hasSmallestBatches =
                Long.parseLong(settings.getOrDefault("batch.size", 0).toString()) <= LanePolicy.DEFAULT_BATCH_BYTES;
    }

    static AdaptiveProducer start(Map<String, Object> settings, Runnable onMetadata) {
        Map<String, Object> lingering = new HashMap<>(settings);
        lingering.put("linger.ms", AdaptiveLinger.LONG_MILLIS);
        AdaptiveProducer producer = new AdaptiveProducer(lingering, onMetadata);
        producer.lingerThread.start();
        return producer;
    }

    @Override
    public Future<RecordMetadata> send(ProducerRecord<byte[], byte[]> record, @Nullable Callback callback) {
        if (hasSmallestBatches && topics.size() < MANY_TOPICS) {
            topics.add(record.topic());
        }
        Future<RecordMetadata> result =
                callback != null && bursts.offer(record, callback) ? NO_RESULT : super.send(record, callback);
        if (linger.onRecord()) {
            LockSupport.unpark(lingerThread);
        }
        return result;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The callback gets the result.
    private void sendNow(ProducerRecord<byte[], byte[]> record, Callback callback) {
        super.send(record, callback);
    }

    private void runLinger() {
        try {
            while (!closed) {
                linger.step();
            }
        } catch (InterruptedException | InterruptException closing) {
            Thread.currentThread().interrupt();
        } finally {
            // Records that were held back must be sent or fail, whatever has ended this thread.
            bursts.stop();
        }
    }

    @Override
    public void close(Duration timeout) {
        closed = true;
        // A record that fails in a burst closes its lane from that thread.
        if (!lingerThread.equals(Thread.currentThread())) {
            lingerThread.interrupt();
        }
        super.close(timeout);
    }

    private final class Bursts implements AdaptiveLinger.HeavyLoad {
        private int lingers;

        /** The producer's own linger then sends each burst before the next. */
        @Override
        public void lasts() {
            if (topics.size() >= MANY_TOPICS && lingers++ % 2 == 0) {
                bursts.release();
            }
        }

        @Override
        public void ends() {
            bursts.stop();
        }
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
