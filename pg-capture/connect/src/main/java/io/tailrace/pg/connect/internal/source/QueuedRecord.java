package io.tailrace.pg.connect.internal.source;

import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.Map;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * A record on its way through the worker. It equals only itself: an exactly-once worker acknowledges equal records
 * once, and a table with no key can have equal rows.
 */
final class QueuedRecord extends SourceRecord {
    /** The heap that a record's offset and headers take, and that each of its values takes besides its contents. */
    private static final int RECORD_BYTES = 800;

    private static final int VALUE_BYTES = 24;

    private final Kind kind;
    private final long bytes;
    private final Runnable guard;
    private final long queuedAtNanos = System.nanoTime();

    enum Kind {
        HEARTBEAT,
        /** A heartbeat that must arrive before anything behind it is sent. */
        MARKER,
        OTHER
    }

    /** {@code guard} throws if no more offsets may be stored. */
    QueuedRecord(SourceRecord record, Kind kind, Runnable guard) {
        super(
                record.sourcePartition(),
                record.sourceOffset(),
                record.topic(),
                record.kafkaPartition(),
                record.keySchema(),
                record.key(),
                record.valueSchema(),
                record.value(),
                record.timestamp(),
                record.headers());
        bytes = RECORD_BYTES + bytesOf(record.key()) + bytesOf(record.value());
        this.kind = kind;
        this.guard = guard;
    }

    Kind kind() {
        return kind;
    }

    /** The worker asks this of each record that it sends, before it stores any offset from there on. */
    @Override
    public Map<String, ?> sourceOffset() {
        guard.run();
        return super.sourceOffset();
    }

    /** About how large it is, on the heap and on the wire. */
    long bytes() {
        return bytes;
    }

    long queuedAtNanos() {
        return queuedAtNanos;
    }

    private static long bytesOf(@Nullable Object value) {
        long bytes = VALUE_BYTES;
        if (value == null || value instanceof Number) {
            // Most values are these, and it is slow to find that one has none of the interfaces below.
            return bytes;
        } else if (value instanceof String text) {
            bytes += Utils.utf8Length(text);
        } else if (value instanceof Struct struct) {
            for (Field field : struct.schema().fields()) {
                bytes += bytesOf(struct.get(field));
            }
        } else if (value instanceof byte[] binary) {
            bytes += binary.length;
        } else if (value instanceof ByteBuffer binary) {
            bytes += binary.remaining();
        } else if (value instanceof Collection<?> items) {
            bytes += items.stream().mapToLong(QueuedRecord::bytesOf).sum();
        } else if (value instanceof Map<?, ?> map) {
            bytes += bytesOf(map.keySet()) + bytesOf(map.values());
        }
        return bytes;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other;
    }

    @Override
    public int hashCode() {
        return System.identityHashCode(this);
    }
}
