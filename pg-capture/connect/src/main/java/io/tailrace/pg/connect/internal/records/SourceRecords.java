package io.tailrace.pg.connect.internal.records;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.core.Position;
import io.tailrace.core.format.CdcHeaders;
import io.tailrace.core.format.Format;
import io.tailrace.core.format.OutboundRecord;
import io.tailrace.pg.internal.config.ConnectorConfig;
import io.tailrace.pg.internal.config.RecordConfig;
import io.tailrace.pg.internal.event.Event;
import io.tailrace.pg.internal.event.Notice;
import io.tailrace.pg.internal.event.RowChange;
import io.tailrace.pg.internal.event.Table;
import io.tailrace.pg.internal.format.DebeziumLayout;
import io.tailrace.pg.internal.format.DebeziumNotices;
import io.tailrace.pg.internal.format.Formats;
import io.tailrace.pg.internal.format.NoticeRecord;
import io.tailrace.pg.internal.format.RowRecords;
import io.tailrace.pg.internal.types.Constant;
import io.tailrace.pg.internal.types.FieldSchema;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.header.ConnectHeaders;
import org.apache.kafka.connect.header.Headers;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * Turns events into Kafka Connect's records: structs in the {@code debezium} format, and JSON in strings in the others.
 * It belongs to one thread.
 */
public final class SourceRecords {
    private final Function<Event, List<Draft>> drafts;

    /** Gives each of an event's records its source offset. */
    @FunctionalInterface
    public interface Offsets {
        /** The offset of record {@code number}, from 0, of the {@code count} that the event makes. */
        Map<String, ?> of(int number, int count);
    }

    /** A record that lacks its place in the source. */
    private record Draft(String topic, SchemaAndValue key, SchemaAndValue value, Headers headers) {}

    /** {@code stream} is the name in the {@code cdc.position} header. */
    public SourceRecords(ConnectorConfig config, String stream) {
        if (config.records().format() == RecordConfig.FormatName.DEBEZIUM) {
            RowRecords<Draft> rows = new RowRecords<>(config, true, new Structs(config));
            Notices notices = new Notices(config);
            drafts = event ->
                    event instanceof RowChange change ? rows.of(change) : List.of(notices.draft((Notice) event));
        } else {
            Format<Event> format = Formats.of(config, stream);
            drafts = event ->
                    format.encode(event).stream().map(SourceRecords::asText).toList();
        }
    }

    /**
     * The event's records, in order, which share nothing with it. One with no key is for partition 0, so that such
     * records stay in order and a repeat meets its original.
     */
    public List<SourceRecord> of(Event event, Map<String, ?> partition, Offsets offsets) {
        List<Draft> made = drafts.apply(event);
        List<SourceRecord> records = new ArrayList<>(made.size());
        for (Draft draft : made) {
            records.add(new SourceRecord(
                    partition,
                    offsets.of(records.size(), made.size()),
                    draft.topic,
                    draft.key.value() == null ? 0 : null,
                    draft.key.schema(),
                    draft.key.value(),
                    draft.value.schema(),
                    draft.value.value(),
                    null,
                    draft.headers));
        }
        return records;
    }

    /** Adds {@code cdc.position} to record {@code number} of a change, or with no position {@code cdc.snapshot}. */
    public static void stamp(SourceRecord record, String stream, @Nullable Position position, int number) {
        add(CdcHeaders.provenance(stream, position, number), record.headers());
    }

    private static void add(Header header, Headers headers) {
        headers.add(header.key(), text(header.value()));
    }

    private static Draft asText(OutboundRecord record) {
        Headers headers = new ConnectHeaders();
        record.headers().forEach(header -> add(header, headers));
        return new Draft(record.topic(), text(record.key()), text(record.value()), headers);
    }

    private static SchemaAndValue text(byte @Nullable [] utf8) {
        return utf8 == null
                ? SchemaAndValue.NULL
                : new SchemaAndValue(Schema.OPTIONAL_STRING_SCHEMA, new String(utf8, UTF_8));
    }

    private static final class Notices {
        private final DebeziumNotices records;
        private final ConnectValues values = new ConnectValues();
        private final IdentityHashMap<FieldSchema, Schema> schemas = new IdentityHashMap<>();

        Notices(ConnectorConfig config) {
            records = new DebeziumNotices(config);
        }

        Draft draft(Notice notice) {
            NoticeRecord record = records.of(notice);
            return new Draft(
                    record.topic(),
                    data(record.keySchema(), record.key()),
                    data(record.valueSchema(), record.value()),
                    new ConnectHeaders());
        }

        private SchemaAndValue data(FieldSchema described, Constant contents) {
            Schema schema = schemas.computeIfAbsent(described, ConnectSchemas::of);
            Object value = values.make(schema, contents);
            values.checkFitted();
            return new SchemaAndValue(schema, value);
        }
    }

    private static final class Structs implements RowRecords.Maker<Draft> {
        private final Function<Table, Envelopes> tables;

        Structs(ConnectorConfig config) {
            tables = DebeziumLayout.perTable(table -> new Envelopes(config, table));
        }

        @Override
        public Draft record(String topic, RowChange change, @Nullable RowChange otherHalf) {
            Envelopes envelopes = tables.apply(change.table());
            Headers headers = new ConnectHeaders();
            if (otherHalf != null) {
                headers.add(DebeziumLayout.otherKeyHeader(change), envelopes.key(otherHalf));
            }
            return new Draft(topic, envelopes.key(change), envelopes.value(change), headers);
        }

        @Override
        public Draft tombstone(Draft delete) {
            return new Draft(delete.topic, delete.key, SchemaAndValue.NULL, delete.headers.duplicate());
        }
    }
}
