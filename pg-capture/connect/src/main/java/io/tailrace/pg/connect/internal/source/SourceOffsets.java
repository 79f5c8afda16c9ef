package io.tailrace.pg.connect.internal.source;

import io.tailrace.core.internal.Failure;
import io.tailrace.pg.internal.dialect.DebeziumOffset;
import io.tailrace.pg.internal.offset.Offset;
import io.tailrace.pg.internal.offset.OffsetFields;
import java.util.AbstractMap;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/**
 * An offset as Kafka Connect stores it: the engine's fields, a {@link PartialChange} if there is one, and, if it trails the
 * records, the id of its {@link SentCommits} and its number in the {@link HeartbeatSequence}.
 */
public final class SourceOffsets {
    /** It names no setting, so that a changed slot or prefix cannot pass for a first start. */
    static final Map<String, String> PARTITION = Map.of("source", "tailrace");

    private static final String SPLIT = "split";
    private static final String SENT_COMMITS = "sent.commits";
    private static final String HEARTBEAT = "heartbeat";

    private SourceOffsets() {}

    /** Throws unless the task could start from this offset. A null one is a deletion. */
    public static void check(Map<String, ?> partition, @Nullable Map<String, ?> fields) {
        if (fields == null || DebeziumOffset.isPartition(partition)) {
            return;
        }
        if (!PARTITION.equals(partition)) {
            throw new ConnectException("the partition is " + partition + ", but must be " + PARTITION);
        }
        try {
            OffsetFields.parse(fields, "the new offset");
            split(fields);
            heartbeat(fields);
        } catch (Failure e) {
            throw new ConnectException(e.getMessage(), e);
        }
    }

    static Map<String, String> fields(
            Offset offset, @Nullable PartialChange split, @Nullable String sentCommits, OptionalLong heartbeat) {
        return new Fields(offset, split, sentCommits, heartbeat);
    }

    /** Every record has an offset, and the worker stores few of them, so the texts are made only when they are read. */
    private static final class Fields extends AbstractMap<String, String> {
        private final Offset offset;
        private final @Nullable PartialChange split;
        private final @Nullable String sentCommits;
        private final OptionalLong heartbeat;

        Fields(Offset offset, @Nullable PartialChange split, @Nullable String sentCommits, OptionalLong heartbeat) {
            this.heartbeat = heartbeat;
            this.offset = offset;
            this.split = split;
            this.sentCommits = sentCommits;
        }

        @Override
        public Set<Entry<String, String>> entrySet() {
            Map<String, String> fields = OffsetFields.of(offset);
            if (split != null) {
                fields.put(SPLIT, split.toString());
            }
            if (sentCommits != null) {
                fields.put(SENT_COMMITS, sentCommits);
            }
            heartbeat.ifPresent(number -> fields.put(HEARTBEAT, Long.toString(number)));
            return Collections.unmodifiableMap(fields).entrySet();
        }
    }

    static Optional<String> sentCommits(Map<String, ?> fields) {
        return Optional.ofNullable(fields.get(SENT_COMMITS)).map(Object::toString);
    }

    static OptionalLong heartbeat(Map<String, ?> fields) {
        Object number = fields.get(HEARTBEAT);
        if (number == null) {
            return OptionalLong.empty();
        }
        if (!number.toString().matches("-?[0-9]{1,18}")) {
            throw Failure.fatal("the offset's [" + HEARTBEAT + "] is not a whole number; correct it, or leave it out");
        }
        return OptionalLong.of(Long.parseLong(number.toString()));
    }

    static @Nullable PartialChange split(Map<String, ?> fields) {
        Object text = fields.get(SPLIT);
        return text == null ? null : PartialChange.parse(text.toString());
    }
}
