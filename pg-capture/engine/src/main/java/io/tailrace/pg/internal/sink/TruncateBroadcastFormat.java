package io.tailrace.pg.internal.sink;

import io.tailrace.core.Event;
import io.tailrace.core.Operation;
import io.tailrace.core.format.Format;
import io.tailrace.core.format.OutboundRecord;
import io.tailrace.core.internal.Failure;
import io.tailrace.core.internal.format.CachingFormat;
import io.tailrace.pg.internal.event.RowChange;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Gives each partition of a topic its own copy of a truncate, so that it is in order with all of the table's rows. Where
 * the topic takes it, the copy has no key, as Debezium's has none.
 */
final class TruncateBroadcastFormat implements Format<Event> {
    private final Format<Event> format;
    private final TopicLayouts layouts;
    private final Supplier<Set<String>> expectedTopics;
    /** Encoding a truncate asks the brokers, and must give as many records each time. */
    private final Format<Event> truncates = new CachingFormat(this::toEveryPartition);

    private final Set<String> usedTopics = new HashSet<>();
    private String lastTopic = "";

    TruncateBroadcastFormat(Format<Event> format, TopicLayouts layouts, Supplier<Set<String>> expectedTopics) {
        this.expectedTopics = expectedTopics;
        this.format = format;
        this.layouts = layouts;
    }

    @Override
    public List<OutboundRecord> encode(Event event) {
        if (event instanceof RowChange change && change.operation() == Operation.TRUNCATE) {
            return truncates.encode(event);
        }
        List<OutboundRecord> records = format.encode(event);
        if (!records.isEmpty() && !records.get(0).topic().equals(lastTopic)) {
            lastTopic = records.get(0).topic();
            usedTopics.add(lastTopic);
        }
        return records;
    }

    private List<OutboundRecord> toEveryPartition(Event truncate) {
        List<OutboundRecord> copies = new ArrayList<>();
        for (OutboundRecord record : format.encode(truncate)) {
            TopicLayouts.Layout layout = layoutOf(record.topic());
            for (int partition = 0; partition < layout.partitions(); partition++) {
                copies.add(new OutboundRecord(
                        record.topic(),
                        partition,
                        layout.needsKeys() ? record.key() : null,
                        record.value(),
                        record.headers(),
                        record.timestamp()));
            }
        }
        return copies;
    }

    /**
     * A topic that does not exist has no rows to truncate, so one copy is enough. But if rows were sent to it, the
     * broker that answered may not yet know of the topic, so that is an outage.
     */
    private TopicLayouts.Layout layoutOf(String topic) {
        Optional<TopicLayouts.Layout> layout = layouts.of(topic);
        if (layout.isEmpty() && usedTopics.remove(topic)) {
            throw new Failure(
                    Failure.Kind.KAFKA_UNAVAILABLE,
                    "Kafka does not know topic [" + topic + "], to which rows were sent; create it if it was deleted",
                    null);
        }
        return layout.orElse(new TopicLayouts.Layout(1, true));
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
        return expectedTopics.get();
    }
}
