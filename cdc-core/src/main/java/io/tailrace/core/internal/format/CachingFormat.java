package io.tailrace.core.internal.format;

import io.tailrace.core.Event;
import io.tailrace.core.format.Format;
import io.tailrace.core.format.OutboundRecord;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Encodes an event once, however often a sink declines it and asks again. */
public final class CachingFormat implements Format<Event> {
    private final Format<Event> format;
    private @Nullable Event last;
    private List<OutboundRecord> records = List.of();

    public CachingFormat(Format<Event> format) {
        this.format = format;
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // A declined event is offered again as the same object.
    public List<OutboundRecord> encode(Event event) {
        if (event != last) {
            records = format.encode(event);
            last = event;
        }
        return records;
    }

    @Override
    public boolean sendsStubs() {
        return format.sendsStubs();
    }

    @Override
    public byte[] stubValue(Event event, int recordBytes) {
        return format.stubValue(event, recordBytes);
    }

    @Override
    public Set<String> expectedTopics() {
        return format.expectedTopics();
    }
}
