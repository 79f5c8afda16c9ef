package io.tailrace.pg.internal.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.SerializableString;
import com.fasterxml.jackson.core.io.SerializedString;
import io.tailrace.core.internal.format.ConnectType;
import io.tailrace.core.internal.format.FieldSchema;
import io.tailrace.core.internal.format.JsonBuffer;
import io.tailrace.core.internal.format.JsonValue;
import io.tailrace.core.internal.format.ValueOutput;
import io.tailrace.pg.internal.config.RecordConfig;
import io.tailrace.pg.internal.event.Column;
import io.tailrace.pg.internal.protocol.Tuple;
import io.tailrace.pg.internal.types.Encoding;
import java.io.IOException;
import java.time.DateTimeException;
import java.util.EnumSet;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A column in the {@code debezium} format, in which every row has every field.
 *
 * @param declaredDefault the default in the schema. Only a NOT NULL column has one, since Connect's converters would
 *     put it in the place of a null.
 * @param unchanged what stands for an unchanged TOAST value
 */
record DebeziumField(
        Column column,
        SerializableString name,
        Encoding encoding,
        @Nullable JsonValue declaredDefault,
        JsonValue unchanged) {

    static DebeziumField of(Column column, RecordConfig records) {
        byte[] placeholder = records.placeholderBytes();
        Encoding encoding = column.type().debezium();
        String quoted = JsonBuffer.quote(new String(placeholder, UTF_8));
        byte[] shaped = encoding.quirk() == Encoding.Quirk.PLACEHOLDER_AS_PAIR
                ? ("{" + quoted + ":" + quoted + "}").getBytes(UTF_8)
                : placeholder;
        return new DebeziumField(
                column,
                new SerializedString(records.fieldNames().ofField(column.name())),
                encoding,
                records.functionDefaults() && column.functionDefault() ? zeroOf(encoding) : defaultOf(column),
                out -> writePlaceholder(encoding.schema(), shaped, out.json()));
    }

    /** What Debezium declares for a default that is a function. */
    private static JsonValue zeroOf(Encoding encoding) {
        FieldSchema.Label label = encoding.schema().label();
        return switch (label == null ? "" : label.name()) {
            case "io.debezium.data.Uuid" -> encoding.writer().of(new UUID(0, 0).toString());
            case "io.debezium.data.Json" -> out -> out.json().writeString("{}");
            case "io.debezium.time.ZonedTimestamp" -> encoding.writer().of("1970-01-01 00:00:00+00");
            default -> encoding.zero();
        };
    }

    /**
     * The column's constant default, or null if it has none that fits the schema. A literal of another type, which
     * PostgreSQL casts at each insert, may not parse as this type.
     */
    private static @Nullable JsonValue defaultOf(Column column) {
        if (column.defaultText() == null) {
            return null;
        }
        JsonValue constant = column.type().debezium().writer().of(column.defaultText());
        JsonBuffer trial = new JsonBuffer();
        try {
            trial.write(constant);
        } catch (IllegalArgumentException | IndexOutOfBoundsException | ArithmeticException | DateTimeException e) {
            return null;
        }
        return trial.out().takeBrokeSchema() ? null : constant;
    }

    /** The field in a schema. A relaxed one allows null, whatever the catalog says. */
    FieldSchema.Field schema(boolean relaxed) {
        FieldSchema schema =
                (relaxed ? encoding.schema().relaxed() : encoding.schema()).withParameters(column.parameters());
        if (relaxed || !column.notNull() || encoding.quirk() == Encoding.Quirk.ALWAYS_OPTIONAL) {
            return schema.as(name.getValue());
        }
        return new FieldSchema.Field(name.getValue(), schema.required(), declaredDefault);
    }

    /** In a key, a column that was not sent is null, since a stand-in could be another row's key. */
    void write(Tuple row, boolean inKey, ValueOutput out) throws IOException {
        int index = column.index();
        Tuple.Cell cell = row.cell(index);
        if (cell == Tuple.Cell.TEXT || column.blanked()) {
            encoding.writer().write(row.bytes(index), row.from(index), row.to(index), out);
        } else if (cell == Tuple.Cell.UNCHANGED && !inKey) {
            unchanged.write(out);
        } else if (cell == Tuple.Cell.ABSENT && !inKey && column.notNull()) {
            requireNonNullElse(declaredDefault, encoding.zero()).write(out);
        } else {
            out.writeNull(!column.notNull());
        }
    }

    /** A value that fits the schema and that rows are unlikely to have, so that compaction keeps the truncate. */
    void writeTruncateKey(ValueOutput out) throws IOException {
        if (encoding.schema().label() != null) {
            zeroOf(encoding).write(out);
            return;
        }
        switch (encoding.schema().type()) {
            case INT16 -> out.json().writeNumber((int) Short.MIN_VALUE);
            case INT32 -> out.json().writeNumber(Integer.MIN_VALUE);
            case INT64 -> out.json().writeNumber(Long.MIN_VALUE);
            default -> writePlaceholder(encoding.schema(), "__truncate".getBytes(UTF_8), out.json());
        }
    }

    /** The placeholder, in whatever shape the schema demands. */
    private static void writePlaceholder(FieldSchema schema, byte[] placeholder, JsonGenerator json)
            throws IOException {
        switch (schema.type()) {
            case STRING -> json.writeString(new String(placeholder, UTF_8));
            case BYTES -> json.writeBinary(placeholder);
            case BOOLEAN -> json.writeBoolean(false);
            case INT16, INT32, INT64, FLOAT, DOUBLE -> json.writeNumber(0);
            case ARRAY -> writePlaceholderItems(requireNonNull(schema.element()), placeholder, json);
            case MAP -> writePlaceholderEntries(requireNonNull(schema.keys()), new String(placeholder, UTF_8), json);
            case STRUCT -> {
                json.writeStartObject();
                for (FieldSchema.Field field : schema.fields()) {
                    json.writeFieldName(field.name());
                    writePlaceholder(field.schema(), placeholder, json);
                }
                json.writeEndObject();
            }
        }
    }

    private static void writePlaceholderEntries(FieldSchema keys, String placeholder, JsonGenerator json)
            throws IOException {
        if (keys.type() == ConnectType.STRING) {
            json.writeStartObject();
            json.writeStringField(placeholder, placeholder);
            json.writeEndObject();
        } else {
            json.writeStartArray();
            json.writeEndArray();
        }
    }

    private static void writePlaceholderItems(FieldSchema items, byte[] bytes, JsonGenerator json) throws IOException {
        json.writeStartArray();
        if (items.label() != null && items.label().name().equals("io.debezium.data.Uuid")) {
            json.writeString(UUID.nameUUIDFromBytes(bytes).toString());
        } else if (EnumSet.range(ConnectType.BOOLEAN, ConnectType.DOUBLE).contains(items.type())) {
            for (byte next : bytes) {
                if (items.type() == ConnectType.BOOLEAN) {
                    json.writeBoolean(next % 2 != 0);
                } else {
                    json.writeNumber(next);
                }
            }
        } else {
            writePlaceholder(items, bytes, json);
        }
        json.writeEndArray();
    }
}
