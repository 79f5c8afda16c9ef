package io.tailrace.core.kafka;

import io.tailrace.core.ChangeEvent;
import io.tailrace.core.format.CdcHeaders;
import io.tailrace.core.format.Format;
import io.tailrace.core.format.OutboundRecord;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.header.Header;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;
import org.jspecify.annotations.Nullable;

/** Gives a stream's records the headers of {@link CdcHeaders}. The thread that offers events uses it. */
final class Stamps<E extends ChangeEvent> {
    private static final Logger log = LogManager.getLogger(ProducerPool.class);

    private final String stream;
    private final Format<? super E> format;
    private boolean warnedOfStub;

    Stamps(String stream, Format<? super E> format) {
        if (stream.contains("/")) {
            throw new IllegalArgumentException("the stream name [" + stream + "] must not contain a slash");
        }
        this.stream = stream;
        this.format = format;
    }

    /** Record {@code number} of an event, with its provenance. */
    OutboundRecord stamp(E event, OutboundRecord record, int number) {
        return with(record, record.value(), CdcHeaders.provenance(stream, event.position(), number));
    }

    /** What stands for a stamped record that is too large. */
    OutboundRecord stub(E event, OutboundRecord record) {
        int bytes = sizeOf(record);
        if (!warnedOfStub) {
            warnedOfStub = true;
            log.warn(
                    "a record of [{}] bytes from [{}] at position [{}] is too large for Kafka; sending a stub",
                    bytes,
                    event.origin(),
                    event.position());
        }
        return with(
                record, format.stubValue(event, bytes), CdcHeaders.text(CdcHeaders.OVERSIZE, Integer.toString(bytes)));
    }

    /** An event may be offered many times, and is warned of once. */
    void eventTaken() {
        warnedOfStub = false;
    }

    private static OutboundRecord with(OutboundRecord record, byte @Nullable [] value, Header header) {
        List<Header> headers = new ArrayList<>(record.headers().size() + 1);
        headers.addAll(record.headers());
        headers.add(header);
        return new OutboundRecord(record.topic(), record.partition(), record.key(), value, headers, record.timestamp());
    }

    static int sizeOf(OutboundRecord record) {
        int bytes = lengthOf(record.key()) + lengthOf(record.value());
        for (Header header : record.headers()) {
            bytes += header.key().length() + lengthOf(header.value());
        }
        return bytes;
    }

    private static int lengthOf(byte @Nullable [] bytes) {
        return bytes == null ? 0 : bytes.length;
    }
}
