package io.tailrace.pg.internal.format;

import com.fasterxml.jackson.core.SerializableString;
import io.tailrace.core.format.CdcHeaders;
import io.tailrace.core.internal.debezium.EnvelopeTimes;
import io.tailrace.core.internal.debezium.SourceBlock;
import io.tailrace.core.internal.debezium.StructuredRecordEncoder;
import io.tailrace.core.internal.format.FieldSchema;
import io.tailrace.core.internal.format.JsonBuffer;
import io.tailrace.core.internal.format.JsonValue;
import io.tailrace.core.internal.format.SchemaJson;
import io.tailrace.core.internal.format.SchemaVariants;
import io.tailrace.core.internal.format.ValueOutput;
import io.tailrace.pg.internal.config.FormatConfig;
import io.tailrace.pg.internal.event.RowChange;
import io.tailrace.pg.internal.event.SourceInfo;
import io.tailrace.pg.internal.event.Table;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.jspecify.annotations.Nullable;

/** Debezium's keys and envelopes, as Kafka Connect's {@code JsonConverter} writes them. */
final class DebeziumEncoder implements RowEncoder {
    private final FormatConfig config;
    private final boolean newRowOnly;
    private final SourceBlock<SourceInfo> source;
    private final StructuredRecordEncoder stubs;
    private final JsonBuffer buffer = new JsonBuffer();
    private final JsonBuffer keys = JsonBuffer.likeJsonConverter();
    private final EnvelopeTimes times = new EnvelopeTimes();
    private final TableCache<Layout> layouts = new TableCache<>(this::layOut);

    private record Layout(
            DebeziumLayout fields,
            @Nullable SchemaVariants<SerializableString> keySchema,
            @Nullable SchemaVariants<SerializableString> valueSchema) {}

    /** What goes before a payload. */
    private static SchemaVariants<SerializableString> openings(Function<Set<String>, FieldSchema> schema) {
        return new SchemaVariants<>(schema.andThen(SchemaJson::opening));
    }

    /** With {@code newRowOnly}, a value has no envelope and no schema. */
    DebeziumEncoder(FormatConfig config, boolean newRowOnly) {
        this.newRowOnly = newRowOnly;
        this.config = config;
        this.source = PostgresSourceBlock.blockFor(config);
        this.stubs = new StructuredRecordEncoder(false, config.records().valueSchemas());
    }

    private Layout layOut(Table table) {
        DebeziumLayout fields = new DebeziumLayout(config, source, table);
        return new Layout(
                fields,
                config.records().keySchemas() ? openings(fields::keySchema) : null,
                config.records().valueSchemas() ? openings(fields::envelopeSchema) : null);
    }

    @Override
    public byte @Nullable [] key(RowChange change) {
        if (!DebeziumLayout.hasKey(change)) {
            return null;
        }
        Layout layout = layouts.get(change.table());
        return withSchema(keys, layout, layout.keySchema, out -> writeKey(change, out));
    }

    @Override
    public byte[] value(RowChange change) {
        Layout layout = layouts.get(change.table());
        if (newRowOnly) {
            return buffer.write(out -> layout.fields.writeAfter(change, out));
        }
        return withSchema(
                buffer,
                layout,
                layout.valueSchema,
                out -> layout.fields.envelope().writeJson(change, times, out));
    }

    @Override
    public byte[] stub(RowChange change, int recordBytes) {
        return stubs.stub(recordBytes);
    }

    @Override
    public boolean splitsKeyChanges() {
        return true;
    }

    @Override
    public List<Header> headers(RowChange change, @Nullable RowChange otherHalf) {
        DebeziumLayout fields = layouts.get(change.table()).fields;
        List<Map.Entry<String, String>> notes = fields.takeHeaders();
        if (otherHalf == null && notes.isEmpty()) {
            return List.of();
        }
        List<Header> headers = new ArrayList<>(2);
        if (otherHalf != null) {
            headers.add(new RecordHeader(
                    DebeziumLayout.otherKeyHeader(change), keys.write(out -> writeKey(otherHalf, out))));
            fields.takeHeaders();
        }
        notes.forEach(note -> headers.add(CdcHeaders.text(note.getKey(), note.getValue())));
        return headers;
    }

    private static byte[] withSchema(
            JsonBuffer into, Layout layout, @Nullable SchemaVariants<SerializableString> schema, JsonValue payload) {
        if (schema == null) {
            return into.write(payload);
        }
        layout.fields.takeRelaxed();
        byte[] record = into.enclose(schema.strict(), payload);
        Set<String> relaxed = layout.fields.takeRelaxed();
        return relaxed.isEmpty() ? record : into.enclose(schema.relaxing(relaxed), payload);
    }

    private void writeKey(RowChange change, ValueOutput out) throws IOException {
        layouts.get(change.table()).fields.writeKey(change, out);
    }
}
