package io.tailrace.core.kafka;

import io.tailrace.core.ChangeEvent;
import io.tailrace.core.Obstacle;
import io.tailrace.core.Position;
import io.tailrace.core.Sink;
import io.tailrace.core.format.CdcHeaders;
import io.tailrace.core.format.Format;
import io.tailrace.core.format.OutboundRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.utils.Utils;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;
import org.jspecify.annotations.Nullable;

/** Turns a stream's events into producer records, and sends them as far as its {@link Flow} allows. */
final class KafkaSink<E extends ChangeEvent> implements Sink<E> {
    private static final Logger log = LogManager.getLogger(ProducerPool.class);

    private final String stream;
    private final Format<? super E> format;
    private final Flow flow;
    private boolean warnedOfStub;

    KafkaSink(String stream, Format<? super E> format, Flow flow) {
        this.stream = stream;
        this.format = format;
        this.flow = flow;
    }

    @Override
    public boolean offer(E event) {
        Flow.Turn turn = flow.turn(event.position());
        if (turn == null) {
            return false;
        }
        List<OutboundRecord> records = format.encode(event);
        for (int number = turn.recordNumber(); number < records.size(); number++) {
            boolean stub = turn.stub() && number == turn.recordNumber() && format.sendsStubs();
            if (!send(turn.lane(), event, records.get(number), number, stub)) {
                return false;
            }
            flow.recordTaken();
        }
        warnedOfStub = false;
        return flow.eventTaken(event.position());
    }

    /** Returns whether the stream may go on to its next record. */
    private boolean send(Lane lane, E event, OutboundRecord record, int number, boolean stub) {
        Producer<byte[], byte[]> producer = Objects.requireNonNull(lane.producer());
        List<Header> headers = new ArrayList<>(record.headers().size() + 1);
        headers.addAll(record.headers());
        headers.add(CdcHeaders.provenance(stream, event.position(), number));
        byte[] value = record.value();
        int bytes = sizeOf(record.key(), value, headers);

        int partition;
        try {
            partition = partitionOf(record, producer);
        } catch (KafkaException e) {
            flow.cannotRoute(
                    lane.isRetired()
                            ? Diagnosis.unavailable(lane.settings())
                            : Diagnosis.ofRecord(lane.settings(), record.topic(), bytes, false, e));
            return false;
        }
        if (stub) {
            warnOfStub(event, bytes);
            value = format.stubValue(event, bytes);
            headers.add(CdcHeaders.text(CdcHeaders.OVERSIZE, Integer.toString(bytes)));
            bytes = sizeOf(record.key(), value, headers);
        }

        PartitionTrust.Entry trust = lane.trust().of(record.topic(), partition);
        Delivery delivery = flow.begin(new Delivery.Parcel(
                lane, trust, record.topic(), event.position(), bytes, !stub && format.sendsStubs()));
        return delivery != null
                && delivery.send(
                        producer, new ProducerRecord<>(record.topic(), partition, record.key(), value, headers))
                && !delivery.probe;
    }

    private void warnOfStub(E event, int bytes) {
        if (!warnedOfStub) {
            warnedOfStub = true;
            log.warn(
                    "a record of [{}] bytes from [{}] at position [{}] is too large for Kafka; sending a stub",
                    bytes,
                    event.origin(),
                    event.position());
        }
    }

    /** Kafka's default choice, made here because the pool must know it before sending. */
    private static int partitionOf(OutboundRecord record, Producer<byte[], byte[]> producer) {
        int partitions = producer.partitionsFor(record.topic()).size();
        if (record.partition() != null) {
            return record.partition();
        }
        return record.key() == null ? 0 : Utils.toPositive(Utils.murmur2(record.key())) % partitions;
    }

    private static int sizeOf(byte @Nullable [] key, byte @Nullable [] value, List<Header> headers) {
        int bytes = lengthOf(key) + lengthOf(value);
        for (Header header : headers) {
            bytes += header.key().length() + lengthOf(header.value());
        }
        return bytes;
    }

    private static int lengthOf(byte @Nullable [] bytes) {
        return bytes == null ? 0 : bytes.length;
    }

    @Override
    public void mark(Position position) {
        flow.mark(position);
    }

    @Override
    public Position acknowledged() {
        return flow.acknowledged();
    }

    @Override
    public boolean isDrained() {
        return flow.isDrained();
    }

    @Override
    public Optional<Position> takeRewind() {
        return flow.takeRewind();
    }

    @Override
    public Optional<Obstacle> obstacle() {
        return flow.obstacle();
    }

    @Override
    public void close() {
        flow.close();
    }
}
