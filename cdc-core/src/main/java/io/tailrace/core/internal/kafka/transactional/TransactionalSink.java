package io.tailrace.core.internal.kafka.transactional;

import io.tailrace.core.BufferUsage;
import io.tailrace.core.DeliveryGuarantee;
import io.tailrace.core.Event;
import io.tailrace.core.Obstacle;
import io.tailrace.core.Position;
import io.tailrace.core.Sink;
import io.tailrace.core.format.Format;
import io.tailrace.core.format.OutboundRecord;
import io.tailrace.core.internal.kafka.CdcHeaderWriter;
import io.tailrace.core.internal.kafka.ErrorClassifier;
import io.tailrace.core.internal.kafka.RecordSizes;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Turns a stream's events into records for its {@link TransactionalStream}, each event whole or not at all.
 *
 * <p>A record that fails aborts its lane's whole transaction. So its topic and its size are checked here, where the
 * event can still be declined or replaced by a stub.
 */
final class TransactionalSink<E extends Event> implements Sink<E> {
    /** The most that Kafka's encoding adds to a lone record, and to each of its headers. */
    private static final int FRAMING_BYTES = 100;

    private static final int HEADER_FRAMING_BYTES = 10;

    private final Format<? super E> format;
    private final CdcHeaderWriter<E> headerWriter;
    private final DeliveryGuarantee.ExactlyOnce<E> guarantee;
    private final TransactionalStream stream;

    TransactionalSink(
            String name,
            Format<? super E> format,
            DeliveryGuarantee.ExactlyOnce<E> guarantee,
            TransactionalStream stream) {
        this.format = format;
        this.headerWriter = new CdcHeaderWriter<>(name, format);
        this.guarantee = guarantee;
        this.stream = stream;
    }

    @Override
    public boolean offer(E event) {
        TransactionalStream.Grant grant = stream.tryAcquire();
        if (grant == null) {
            return false;
        }
        List<OutboundRecord> encoded = format.encode(event);
        List<OutboundRecord> records = new ArrayList<>(encoded.size());
        for (OutboundRecord record : encoded) {
            OutboundRecord sendable =
                    fitToLimit(grant.lane(), event, headerWriter.withPositionHeader(event, record, records.size()));
            if (sendable == null) {
                return false;
            }
            records.add(sendable);
        }
        headerWriter.eventTaken();
        return stream.add(
                grant, records, event.position(), guarantee.opensGroup().test(event));
    }

    /** The record, or its stub, or null if the stream must wait. */
    private @Nullable OutboundRecord fitToLimit(TransactionalLane lane, E event, OutboundRecord record) {
        Integer topicLimitBytes = lane.limitBytesOf(record.topic(), stream);
        if (topicLimitBytes == null) {
            lane.expect(format.expectedTopics());
            return null;
        }
        long limitBytes = Math.min(topicLimitBytes, lane.settings().maxRecordBytes());
        OutboundRecord chosen =
                framedSizeOf(record) > limitBytes && format.sendsStubs() ? headerWriter.stub(event, record) : record;
        if (framedSizeOf(chosen) <= limitBytes) {
            return chosen;
        }
        // The limit is looked up again at the next try, because the user may have raised it.
        lane.evictLimit(record.topic());
        stream.backOff(ErrorClassifier.tooLarge(
                lane.settings(),
                record.topic(),
                RecordSizes.sizeOf(chosen),
                framedSizeOf(chosen) <= lane.settings().maxRecordBytes()));
        return null;
    }

    private static long framedSizeOf(OutboundRecord record) {
        return RecordSizes.sizeOf(record)
                + FRAMING_BYTES
                + (long) HEADER_FRAMING_BYTES * record.headers().size();
    }

    @Override
    public void mark(Position position) {
        stream.mark(position);
    }

    @Override
    public Position acknowledged() {
        return stream.acknowledged();
    }

    @Override
    public boolean isDrained() {
        return stream.isDrained();
    }

    @Override
    public Optional<Position> takeRewind() {
        return stream.takeRewind();
    }

    @Override
    public Optional<Obstacle> obstacle() {
        return stream.obstacle();
    }

    @Override
    public BufferUsage bufferUsage() {
        return stream.bufferUsage();
    }

    @Override
    public void close() {
        stream.close();
    }
}
