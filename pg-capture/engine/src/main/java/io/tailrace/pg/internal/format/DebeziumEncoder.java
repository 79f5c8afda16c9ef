package io.tailrace.pg.internal.format;

import static io.tailrace.pg.internal.format.JsonBuffer.fragment;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.SerializableString;
import io.tailrace.core.Operation;
import io.tailrace.pg.internal.config.ConnectorConfig;
import io.tailrace.pg.internal.config.RecordConfig;
import io.tailrace.pg.internal.event.Column;
import io.tailrace.pg.internal.event.RowChange;
import io.tailrace.pg.internal.event.Table;
import io.tailrace.pg.internal.protocol.Tuple;
import io.tailrace.pg.internal.types.Constant;
import io.tailrace.pg.internal.types.FieldSchema;
import io.tailrace.pg.internal.types.ValueOutput;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;
import org.jspecify.annotations.Nullable;

/** Debezium's keys and envelopes, as Kafka Connect's {@code JsonConverter} writes them. */
final class DebeziumEncoder implements Encoder {
    private static final Logger log = LogManager.getLogger(DebeziumEncoder.class);
    private static final SerializableString BEFORE = fragment("{\"before\":");
    private static final SerializableString AFTER = fragment(",\"after\":");
    private static final SerializableString TRANSACTION = fragment(",\"transaction\":");
    private static final SerializableString OP = fragment(",\"op\":\"");
    private static final SerializableString TS_MS = fragment("\",\"ts_ms\":");
    private static final SerializableString TS_US = fragment(",\"ts_us\":");
    private static final SerializableString TS_NS = fragment(",\"ts_ns\":");

    private final ConnectorConfig config;
    private final JsonBuffer buffer = new JsonBuffer();
    private final PerTable<Layout> layouts = new PerTable<>(this::layOut);
    private final Set<Column> warned = new HashSet<>();

    private record Layout(
            List<DebeziumField> key,
            List<DebeziumField> row,
            @Nullable Openings keySchema,
            @Nullable Openings valueSchema,
            DebeziumSource source) {}

    /**
     * What goes before a payload. A record gets the relaxed schema if it has a null that the strict one forbids, as a
     * change from before SET NOT NULL may. A consumer's converter would otherwise fail, or put a default in its place.
     */
    private record Openings(SerializableString strict, SerializableString relaxed) {
        static Openings of(Function<Boolean, FieldSchema> schema) {
            return new Openings(SchemaJson.opening(schema.apply(false)), SchemaJson.opening(schema.apply(true)));
        }
    }

    DebeziumEncoder(ConnectorConfig config) {
        this.config = config;
    }

    private Layout layOut(Table table) {
        RecordConfig records = config.records();
        String topic = records.ownTopicOf(table.schema(), table.name());
        List<DebeziumField> key = fields(table.key());
        List<DebeziumField> row = fields(table.columns());
        return new Layout(
                key,
                row,
                records.keySchemas() ? Openings.of(relaxed -> DebeziumSchemas.key(topic, key, relaxed)) : null,
                records.valueSchemas() ? Openings.of(relaxed -> DebeziumSchemas.envelope(topic, row, relaxed)) : null,
                new DebeziumSource(config, table));
    }

    private List<DebeziumField> fields(List<Column> columns) {
        return columns.stream()
                .map(column -> DebeziumField.of(column, config.records().placeholder()))
                .toList();
    }

    @Override
    public byte @Nullable [] key(RowChange change) {
        if (change.keyRow() == null) {
            return null;
        }
        return withSchema(layouts.get(change.table()).keySchema, out -> writeKey(change, out));
    }

    @Override
    public byte[] value(RowChange change) {
        Layout layout = layouts.get(change.table());
        return withSchema(layout.valueSchema, out -> writeEnvelope(change, layout, out));
    }

    @Override
    public byte[] stub(RowChange change, int recordBytes) {
        String stub = new String(Encoder.super.stub(change, recordBytes), UTF_8);
        return withSchema(
                config.records().valueSchemas() ? Openings.of(relaxed -> DebeziumSchemas.STUB) : null,
                out -> out.json().writeRaw(stub));
    }

    @Override
    public boolean splitsKeyChanges() {
        return true;
    }

    @Override
    public List<Header> headers(RowChange half, RowChange otherHalf) {
        String name = half.operation() == Operation.DELETE ? "__debezium.newkey" : "__debezium.oldkey";
        return List.of(new RecordHeader(name, buffer.write(out -> writeKey(otherHalf, out))));
    }

    private byte[] withSchema(@Nullable Openings schema, Constant payload) {
        if (schema == null) {
            return buffer.write(payload);
        }
        buffer.out().takeBrokeSchema();
        byte[] record = buffer.enclose(schema.strict, payload);
        return buffer.out().takeBrokeSchema() ? buffer.enclose(schema.relaxed, payload) : record;
    }

    private void writeKey(RowChange change, ValueOutput out) throws IOException {
        writeRow(change.table(), change.keyRow(), layouts.get(change.table()).key, true, out);
    }

    private void writeEnvelope(RowChange change, Layout layout, ValueOutput out) throws IOException {
        JsonGenerator json = out.json();
        json.writeRaw(BEFORE);
        writeRow(change.table(), change.oldRow(), layout.row, false, out);
        json.writeRaw(AFTER);
        writeRow(change.table(), change.newRow(), layout.row, false, out);
        layout.source.write(change, json);
        json.writeRaw(TRANSACTION);
        DebeziumNotices.writeOrder(change.transaction(), change.order(), json);
        json.writeRaw(OP);
        json.writeRaw(
                switch (change.operation()) {
                    case INSERT -> 'c';
                    case UPDATE -> 'u';
                    case DELETE -> 'd';
                    case TRUNCATE -> 't';
                    case READ -> 'r';
                });
        long nowNanos = ChronoUnit.NANOS.between(Instant.EPOCH, Instant.now());
        json.writeRaw(TS_MS);
        json.writeNumber(nowNanos / 1_000_000);
        json.writeRaw(TS_US);
        json.writeNumber(nowNanos / 1000);
        json.writeRaw(TS_NS);
        json.writeNumber(nowNanos);
        json.writeRaw('}');
    }

    private void writeRow(Table table, @Nullable Tuple row, List<DebeziumField> fields, boolean isKey, ValueOutput out)
            throws IOException {
        if (row == null) {
            out.json().writeNull();
            return;
        }
        out.json().writeStartObject();
        for (DebeziumField field : fields) {
            out.json().writeFieldName(field.column().jsonName());
            field.write(row, isKey, out);
            if (out.takeLostValue() && warned.add(field.column())) {
                log.warn(
                        "[{}] column [{}.{}] has a value that its handling mode cannot represent, such as NaN or a time"
                                + " out of range, and it is sent as null; the string and isostring modes keep such values",
                        config.name(),
                        table.qualifiedName(),
                        field.column().name());
            }
        }
        out.json().writeEndObject();
    }
}
