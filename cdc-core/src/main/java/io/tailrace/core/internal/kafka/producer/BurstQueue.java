package io.tailrace.core.internal.kafka.producer;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/**
 * Holds records back, so that they reach a producer in bursts. A producer's I/O thread wakes for each new batch and then
 * looks at every topic, so records that trickle to a thousand topics keep it busy and leave in batches of one or two.
 *
 * <p>Any thread may call {@link #offer}, and one thread calls the rest. The records that wait here count against their
 * streams' memory like any that are in flight.
 */
final class BurstQueue {
    /** A record that is refused this often fails, so that it does not hold up those of other topics for ever. */
    static final int MAX_TRIES = 5000;

    private final BiConsumer<ProducerRecord<byte[], byte[]>, Callback> producer;
    private final Runnable awaitRoom;

    // Guarded by this.
    private List<Queued> queued = new ArrayList<>();

    /** It turns false only while nothing is queued or being released, so that no record overtakes another. */
    private volatile boolean holding;

    /** {@code awaitRoom} runs after the producer has refused a record for now. */
    BurstQueue(BiConsumer<ProducerRecord<byte[], byte[]>, Callback> producer, Runnable awaitRoom) {
        this.producer = producer;
        this.awaitRoom = awaitRoom;
    }

    /** Queues a record, or returns false if the caller is to send it. */
    boolean offer(ProducerRecord<byte[], byte[]> record, Callback callback) {
        if (!holding) {
            return false;
        }
        synchronized (this) {
            return holding && queued.add(new Queued(record, callback));
        }
    }

    /** Sends what is queued, and holds back what comes next. */
    void release() {
        List<Queued> burst;
        synchronized (this) {
            holding = true;
            burst = queued;
            queued = new ArrayList<>();
        }
        burst.forEach(this::send);
    }

    /** Sends what is queued, and holds nothing back any more. */
    void stop() {
        while (holding) {
            release();
            synchronized (this) {
                holding = !queued.isEmpty();
            }
        }
    }

    private void send(Queued next) {
        for (int tries = 1; !new Attempt(next.callback, tries < MAX_TRIES).send(next.record); tries++) {
            awaitRoom.run();
        }
    }

    private record Queued(ProducerRecord<byte[], byte[]> record, Callback callback) {}

    /** Keeps from a record's callback that the producer had no room for it, or lacked its topic's partitions. */
    private final class Attempt implements Callback {
        private final Thread sendingThread = Thread.currentThread();
        private final Callback callback;
        private final boolean mayTryAgain;
        private boolean refused;

        Attempt(Callback callback, boolean mayTryAgain) {
            this.mayTryAgain = mayTryAgain;
            this.callback = callback;
        }

        boolean send(ProducerRecord<byte[], byte[]> record) {
            try {
                producer.accept(record, this);
            } catch (RuntimeException e) {
                callback.onCompletion(null, e);
            }
            return !refused;
        }

        @Override
        public void onCompletion(@Nullable RecordMetadata metadata, @Nullable Exception failure) {
            if (mayTryAgain
                    && failure instanceof RetriableException
                    && Thread.currentThread().equals(sendingThread)) {
                refused = true;
            } else {
                callback.onCompletion(metadata, failure);
            }
        }
    }
}
