package io.tailrace.pg.cli.verify;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.core.Operation;
import io.tailrace.core.Position;
import io.tailrace.core.format.CdcHeaders;
import io.tailrace.pg.cli.verify.Entry.Effect;
import io.tailrace.pg.internal.config.RecordConfig;
import io.tailrace.pg.internal.protocol.Lsn;
import java.util.Collection;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** Reads records as a consumer should, and spills what each does to a key and on which side of the cut it lies. */
final class Replay {
    private static final Pattern POSITION = Pattern.compile("(.*)/(\\p{XDigit}{16})(\\p{XDigit}{16})/(\\d{1,9})");
    private static final long[] NO_CELLS = {};

    private final RecordConfig records;
    private final Routes routes;
    private final Cut cut;
    private final Map<TopicPartition, Long> earlierEnds;
    private final Spill spill;
    private final Map<String, Integer> streams = new HashMap<>();
    private final Map<Lineage, Latest> latest = new HashMap<>();
    private boolean sawLateSnapshot;
    private boolean pastCut;

    private record Lineage(TopicPartition partition, int stream) {}

    /** The highest record of a lineage, and what a tombstone that follows it cannot tell of itself. */
    private static final class Latest {
        private final int stream;
        private Position position = Position.ZERO;
        private int number = -1;
        private @Nullable String table;
        private @Nullable Integer xid;

        Latest(int stream) {
            this.stream = stream;
        }

        /** Moves on to a record, unless it is a repeat. */
        boolean advance(Position next, int nextNumber) {
            int order = next.compareTo(position);
            if (order < 0 || (order == 0 && nextNumber <= number)) {
                return false;
            }
            if (order > 0) {
                table = null;
                xid = null;
            }
            position = next;
            number = nextNumber;
            return true;
        }
    }

    /** {@code earlierEnds} are the partitions' ends from before the cut was taken. */
    Replay(RecordConfig records, Routes routes, Cut cut, Map<TopicPartition, Long> earlierEnds, Spill spill) {
        this.records = records;
        this.cut = cut;
        this.earlierEnds = earlierEnds;
        this.spill = spill;
        this.routes = routes;
    }

    /** Whether the connector sent rows that it may have read after the cut. */
    boolean sawLateSnapshot() {
        return sawLateSnapshot;
    }

    /** Every record from now on is after the cut. */
    void passCut() {
        pastCut = true;
    }

    /** Debezium's keys do not name their table. */
    void noteCompaction(String topic) {
        if (records.format() == RecordConfig.FormatName.DEBEZIUM && routes.isMixed(topic)) {
            routes.refuse(
                    topic,
                    "topic [" + topic + "] is compacted and shared, so equal keys of different tables"
                            + " replace each other; give each table its own");
        }
    }

    void accept(ConsumerRecord<byte[], byte[]> record) {
        Collection<Subject> affected = routes.tablesOf(record.topic());
        try {
            Latest change = firstSight(record);
            if (change == null) {
                return;
            }
            Envelope envelope = record.value() == null ? null : Envelope.parse(records.format(), record.value());
            if (envelope != null) {
                change.table = envelope.table();
                change.xid = envelope.xid();
            }
            RecordKey key = record.key() == null ? null : RecordKey.parse(records, record.key());
            Subject subject = routes.find(record.topic(), key, change.table);
            if (subject != null) {
                affected = List.of(subject);
                apply(subject, record, key, envelope, change);
            }
        } catch (JsonText.Unreadable e) {
            String why = "the record at offset [" + record.offset() + "] of [" + partitionOf(record) + "] "
                    + e.getMessage() + "; verify covers only topics that were written with today's settings and key";
            affected.forEach(subject -> subject.refuse(why));
        }
    }

    /** The record's lineage, moved on to it, or null for a repeat. A snapshot's row is never one. */
    private @Nullable Latest firstSight(ConsumerRecord<?, ?> record) {
        Header header = record.headers().lastHeader(CdcHeaders.POSITION);
        if (header == null) {
            return new Latest(Stamp.NO_STREAM);
        }
        Matcher parts = POSITION.matcher(header.value() == null ? "" : new String(header.value(), UTF_8));
        if (!parts.matches()) {
            throw new JsonText.Unreadable("has a [" + CdcHeaders.POSITION + "] that Tailrace did not write");
        }
        int stream = streams.computeIfAbsent(parts.group(1), name -> streams.size());
        Latest lineage = latest.computeIfAbsent(new Lineage(partitionOf(record), stream), unused -> new Latest(stream));
        Position position = new Position(
                HexFormat.fromHexDigitsToLong(parts.group(2)), HexFormat.fromHexDigitsToLong(parts.group(3)));
        return lineage.advance(position, Integer.parseInt(parts.group(4))) ? lineage : null;
    }

    private static TopicPartition partitionOf(ConsumerRecord<?, ?> record) {
        return new TopicPartition(record.topic(), record.partition());
    }

    private void apply(
            Subject subject,
            ConsumerRecord<byte[], byte[]> record,
            @Nullable RecordKey key,
            @Nullable Envelope envelope,
            Latest change) {
        Stamp stamp =
                new Stamp(record.partition(), record.offset(), record.timestamp(), change.stream, change.position);
        Operation operation = envelope == null ? Operation.DELETE : envelope.operation();
        Cut.Side side = sideOf(record, stamp, change.xid);
        if (operation == Operation.TRUNCATE) {
            if (side == Cut.Side.BEFORE) {
                subject.truncate(stamp);
            }
            return;
        }
        if (key == null) {
            throw new JsonText.Unreadable("has no key");
        }
        String text = subject.spell(key);
        // A row that changes its key, or that enters a row filter, arrives as an insert.
        boolean moved =
                change.number > 0 || (change.number == 0 && subject.published().rowFilter() != null);
        if (envelope != null && operation == Operation.UPDATE) {
            String old = RecordKey.ofOldRow(records, subject.table(), envelope.before())
                    .map(subject::spell)
                    .orElse(text);
            moved = !old.equals(text);
            if (moved) {
                spill.add(new Entry.Change(subject.number(), old, NO_CELLS, Effect.DELETE, side, stamp));
            }
        }
        Effect effect = effectOf(operation, record.headers().lastHeader(CdcHeaders.OVERSIZE) != null, moved);
        long[] cells = envelope == null || effect == Effect.DELETE ? NO_CELLS : subject.cells(envelope);
        spill.add(new Entry.Change(subject.number(), text, cells, effect, side, stamp));
    }

    private Cut.Side sideOf(ConsumerRecord<?, ?> record, Stamp stamp, @Nullable Integer xid) {
        if (pastCut) {
            return Cut.Side.AFTER;
        }
        boolean earlier = record.offset() < earlierEnds.getOrDefault(partitionOf(record), 0L);
        if (stamp.stream() != Stamp.NO_STREAM) {
            return cut.sideOf(new Lsn(stamp.position().offset()), xid, earlier);
        }
        sawLateSnapshot |= !earlier;
        return earlier ? Cut.Side.BEFORE : Cut.Side.EITHER;
    }

    private Effect effectOf(@Nullable Operation operation, boolean stub, boolean moved) {
        if (operation == Operation.DELETE) {
            return Effect.DELETE;
        }
        if (stub) {
            return operation != null || records.tombstones() ? Effect.STUB : Effect.ANY_STUB;
        }
        if (operation == null) {
            throw new JsonText.Unreadable("names no operation of the connector's format");
        }
        if (moved) {
            return Effect.MOVE_IN;
        }
        return operation == Operation.UPDATE ? Effect.UPDATE : Effect.SET;
    }
}
