package io.tailrace.core.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.core.Event;
import java.util.List;
import java.util.Set;

/**
 * Turns an event into records. A sink calls it on the thread that offers the event.
 *
 * @param <E> the events that it understands
 */
@FunctionalInterface
public interface Format<E extends Event> {
    /**
     * The event's records, in order; none if it is filtered out. It is called again for an event that the sink
     * declined, and must then give as many records. What it throws reaches the caller of {@code offer}.
     */
    List<OutboundRecord> encode(E event);

    /** Whether a record that is too large for Kafka is replaced by a stub. If not, the stream stops there. */
    default boolean sendsStubs() {
        return false;
    }

    /**
     * The topics that records are likely to go to. A sink may look up together those that exist, which is much quicker than
     * meeting them one by one. It creates none of them for that.
     */
    default Set<String> expectedTopics() {
        return Set.of();
    }

    /** The value of a stub, which keeps the record's key and headers and gains {@link CdcHeaders#OVERSIZE}. */
    default byte[] stubValue(E event, int recordBytes) {
        return ("{\"" + CdcHeaders.OVERSIZE + "\":" + recordBytes + "}").getBytes(UTF_8);
    }
}
