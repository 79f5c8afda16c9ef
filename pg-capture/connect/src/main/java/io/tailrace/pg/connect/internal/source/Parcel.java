package io.tailrace.pg.connect.internal.source;

import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.Map;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * A record on its way through the worker. It equals only itself: an exactly-once worker acknowledges equal records
 * once, and a table with no key can have equal rows.
 */
final class Parcel extends SourceRecord {
    /** The heap that a record's offset and headers take, and that each of its values takes besides its contents. */
    private static final int RECORD_BYTES = 800;

    private static final int VALUE_BYTES = 24;

    private final long bytes;

    Parcel(SourceRecord record) {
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
    }

    /** About how much heap it holds. */
    long bytes() {
        return bytes;
    }

    private static long bytesOf(@Nullable Object value) {
        long bytes = VALUE_BYTES;
        if (value instanceof String text) {
            bytes += text.length();
        } else if (value instanceof Struct struct) {
            for (Field field : struct.schema().fields()) {
                bytes += bytesOf(struct.get(field));
            }
        } else if (value instanceof byte[] binary) {
            bytes += binary.length;
        } else if (value instanceof ByteBuffer binary) {
            bytes += binary.remaining();
        } else if (value instanceof Collection<?> items) {
            bytes += items.stream().mapToLong(Parcel::bytesOf).sum();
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
