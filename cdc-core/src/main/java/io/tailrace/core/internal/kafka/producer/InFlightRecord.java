package io.tailrace.core.internal.kafka.producer;

import io.tailrace.core.Obstacle;
import io.tailrace.core.Position;
import io.tailrace.core.Watermark;
import io.tailrace.core.internal.kafka.ErrorClassifier;
import io.tailrace.core.internal.kafka.RecordSizes;
import org.apache.kafka.clients.producer.BufferExhaustedException;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.jspecify.annotations.Nullable;

/** Tracks one record from {@code send} until its callback. It holds none of the record's bytes. */
final class InFlightRecord implements Callback {

    /**
     * What is known of a record before it is sent.
     *
     * @param mayStub whether a stub will take its place should it be too large
     */
    record Info(
            ProducerLane lane,
            ProbeTracker.PartitionState partition,
            String topic,
            @Nullable Position position,
            int bytes,
            boolean mayStub) {}

    final Info info;
    final Watermark watermark;
    final Watermark.Ticket ticket;
    final boolean probe;

    /** Whether it is alone in its partition, while other partitions go on. */
    final boolean opensPartition;

    private final AtLeastOnceStream stream;
    private final long sentAtNanos;
    private @Nullable Thread sendingThread;
    private @Nullable Throwable immediateFailure;

    InFlightRecord(
            AtLeastOnceStream stream,
            Info info,
            Watermark watermark,
            boolean probe,
            boolean opensPartition,
            long sentAtNanos) {
        this.stream = stream;
        this.info = info;
        this.watermark = watermark;
        this.ticket = watermark.ticket();
        this.probe = probe;
        this.opensPartition = opensPartition;
        this.sentAtNanos = sentAtNanos;
    }

    int heldBytes() {
        return info.bytes() + RecordSizes.OVERHEAD_BYTES;
    }

    /** Sends the record, and returns false if the producer refused it without queueing it. */
    @SuppressWarnings("FutureReturnValueIgnored") // The callback gets the result.
    boolean send(Producer<byte[], byte[]> producer, ProducerRecord<byte[], byte[]> record) {
        ProducerLane lane = info.lane();
        lane.addUnackedBytes(heldBytes());
        info.partition().sending(sentAtNanos);
        sendingThread = Thread.currentThread();
        try {
            producer.send(record, this);
        } catch (RuntimeException | LinkageError e) {
            // The producer is closed or broken, and may or may not have queued the record.
            stream.onProducerThrew(this, diagnose(e, false));
            return false;
        } finally {
            sendingThread = null;
        }
        if (immediateFailure == null) {
            return true;
        }
        lane.releaseUnackedBytes(heldBytes());
        if (immediateFailure instanceof BufferExhaustedException) {
            stream.onBufferExhausted();
        }
        stream.onRefused(this, diagnose(immediateFailure, false));
        return false;
    }

    @Override
    public void onCompletion(@Nullable RecordMetadata metadata, @Nullable Exception failure) {
        if (failure != null && Thread.currentThread().equals(sendingThread)) {
            immediateFailure = failure;
            return;
        }
        ProducerLane lane = info.lane();
        if (failure == null) {
            info.partition().accepted(info.bytes(), sentAtNanos, lane.nanoTime());
            stream.onAcknowledged(this);
        } else {
            // Closing a lane fails all its records, so the exception then says nothing about this one.
            Obstacle cause = lane.isRetired() ? ErrorClassifier.unavailable(lane.settings()) : diagnose(failure, true);
            if (probe) {
                stream.onRefused(this, cause);
            } else {
                lane.abort(failure);
                stream.onLost(this, cause);
            }
        }
        lane.releaseUnackedBytes(heldBytes());
    }

    private Obstacle diagnose(Throwable failure, boolean sent) {
        return ErrorClassifier.ofRecord(info.lane().settings(), info.topic(), info.bytes(), sent, failure);
    }
}
