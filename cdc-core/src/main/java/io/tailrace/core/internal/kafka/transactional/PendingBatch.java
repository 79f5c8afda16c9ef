package io.tailrace.core.internal.kafka.transactional;

import static java.util.stream.Collectors.groupingBy;

import io.tailrace.core.Position;
import io.tailrace.core.format.OutboundRecord;
import io.tailrace.core.internal.kafka.RecordSizes;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Consecutive whole events of one stream, which go into the same Kafka transaction. Not thread-safe. */
final class PendingBatch {
    private List<OutboundRecord> records = new ArrayList<>();
    private long heldBytes;
    private @Nullable Position reached;

    void add(List<OutboundRecord> more, @Nullable Position position) {
        for (OutboundRecord record : more) {
            records.add(record);
            heldBytes += RecordSizes.sizeOf(record) + RecordSizes.OVERHEAD_BYTES;
        }
        reached = position != null ? position : reached;
    }

    /** Takes all that {@code later} has, and leaves it empty. */
    void takeAllFrom(PendingBatch later) {
        if (records.isEmpty()) {
            records = later.records;
            later.records = new ArrayList<>();
        } else {
            records.addAll(later.records);
            later.records.clear();
        }
        heldBytes += later.heldBytes;
        reached = later.reached != null ? later.reached : reached;
        later.heldBytes = 0;
        later.reached = null;
    }

    /**
     * The records grouped by topic, in order within each. A producer has memory for only a few batches, so records that
     * alternate among many topics would each be sent in a batch of their own.
     */
    List<List<OutboundRecord>> recordsByTopic() {
        return List.copyOf(new TreeMap<>(records.stream().collect(groupingBy(OutboundRecord::topic))).values());
    }

    long heldBytes() {
        return heldBytes;
    }

    /** The position that the records complete, if any. */
    @Nullable
    Position reached() {
        return reached;
    }

    boolean isEmpty() {
        return records.isEmpty() && reached == null;
    }
}
