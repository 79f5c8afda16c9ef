package io.tailrace.pg.connect.internal.records;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.Base64Variant;
import com.fasterxml.jackson.core.base.GeneratorBase;
import com.fasterxml.jackson.core.io.IOContext;
import io.tailrace.core.internal.format.JsonValue;
import io.tailrace.core.internal.format.ValueOutput;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.apache.kafka.connect.data.Date;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;
import org.jspecify.annotations.Nullable;

/**
 * A generator that builds Kafka Connect's data in place of JSON, so that each column type has one writer for both. The
 * schema says which class a value gets. It belongs to one thread.
 */
final class ConnectValues extends GeneratorBase {
    private final ValueOutput out = new ValueOutput(this);
    private @Nullable Open open;
    private @Nullable Object result;

    /** Set once a null has met a schema that forbids it. No struct takes a value after that, since it would throw. */
    private boolean forbiddenNull;

    /** A struct, map or array that is being filled, or at the top the place of the result. */
    private static final class Open {
        final @Nullable Open parent;
        final Schema schema;
        final Object value;
        final BiConsumer<String, @Nullable Object> put;
        Schema next;
        String name = "";

        /** In a struct, the field of that name. */
        @Nullable
        Field field;

        /** Whether this is a map whose entries are written as arrays of a key and a value. */
        boolean inPairs;

        Open(@Nullable Open parent, Schema schema, Object value, BiConsumer<String, @Nullable Object> put) {
            this.parent = parent;
            this.schema = schema;
            this.value = value;
            this.put = put;
            this.next = parent == null || schema.type() == Schema.Type.STRUCT ? schema : schema.valueSchema();
        }
    }

    ConnectValues() {
        super(0, null, (IOContext) null);
    }

    /** The value that {@code contents} writes. It is of no use if {@link #hasForbiddenNull} then says so. */
    @Nullable
    Object make(Schema schema, JsonValue contents) {
        open = new Open(null, schema, this, (name, value) -> result = value);
        result = null;
        forbiddenNull = false;
        try {
            contents.write(out);
            return result;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Whether the last value has a null where its schema allows none. */
    boolean hasForbiddenNull() {
        return forbiddenNull;
    }

    private Schema next() {
        return requireNonNull(open).next;
    }

    private void add(@Nullable Object value) {
        Open into = requireNonNull(open);
        forbiddenNull |= value == null && !into.next.isOptional();
        if (!forbiddenNull) {
            into.put.accept(into.name, value);
        }
    }

    private void end() {
        Open ended = requireNonNull(open);
        open = ended.parent;
        add(ended.value);
    }

    @Override
    public void writeStartArray() {
        List<@Nullable Object> items = new ArrayList<>();
        Open outer = requireNonNull(open);
        if (outer.inPairs) {
            open = new Open(outer, outer.schema, items, (name, item) -> {
                items.add(item);
                requireNonNull(open).next = outer.schema.valueSchema();
            });
            open.next = outer.schema.keySchema();
        } else if (next().type() == Schema.Type.MAP) {
            Map<Object, Object> map = new LinkedHashMap<>();
            open = new Open(outer, next(), map, (name, entry) -> {
                List<?> pair = (List<?>) requireNonNull(entry);
                map.put(pair.get(0), pair.get(1));
            });
            open.inPairs = true;
        } else {
            open = new Open(outer, next(), items, (name, item) -> items.add(item));
        }
    }

    @Override
    public void writeEndArray() {
        end();
    }

    @Override
    public void writeStartObject() {
        if (next().type() == Schema.Type.MAP) {
            Map<String, @Nullable Object> map = new LinkedHashMap<>();
            open = new Open(open, next(), map, map::put);
        } else {
            Struct struct = new Struct(next());
            open = new Open(open, next(), struct, (name, value) -> {
                if (value != null) {
                    // Kafka builds an error's text from the field's name at each put, whether it fails or not.
                    Field field = requireNonNull(requireNonNull(open).field);
                    struct.put(new Field(null, field.index(), field.schema()), value);
                }
            });
        }
    }

    @Override
    public void writeEndObject() {
        end();
    }

    @Override
    public void writeFieldName(String name) {
        Open into = requireNonNull(open);
        into.name = name;
        if (into.schema.type() == Schema.Type.STRUCT) {
            // Fields come in their order, which saves looking each one up.
            List<Field> fields = into.schema.fields();
            int index = into.field == null ? 0 : into.field.index() + 1;
            into.field = index < fields.size() && fields.get(index).name().equals(name)
                    ? fields.get(index)
                    : into.schema.field(name);
            into.next = into.field.schema();
        }
    }

    @Override
    public void writeString(@Nullable String text) {
        add(text);
    }

    @Override
    public void writeString(char[] text, int offset, int length) {
        add(new String(text, offset, length));
    }

    @Override
    public void writeUTF8String(byte[] text, int offset, int length) {
        add(new String(text, offset, length, UTF_8));
    }

    /** The writers use this only for text that has nothing to escape. */
    @Override
    public void writeRawUTF8String(byte[] text, int offset, int length) {
        writeUTF8String(text, offset, length);
    }

    @Override
    public void writeBinary(Base64Variant variant, byte[] data, int offset, int length) {
        byte[] bytes = Arrays.copyOfRange(data, offset, offset + length);
        add(Decimal.LOGICAL_NAME.equals(next().name()) ? Decimal.toLogical(next(), bytes) : bytes);
    }

    @Override
    public void writeNumber(int number) {
        writeNumber((long) number);
    }

    @Override
    public void writeNumber(long number) {
        Schema schema = next();
        switch (schema.type()) {
            case INT16 -> add((short) number);
            case INT32 -> add(int32(schema, Math.toIntExact(number)));
            case INT64 ->
                add(Timestamp.LOGICAL_NAME.equals(schema.name()) ? Timestamp.toLogical(schema, number) : number);
            default -> writeNumber((double) number);
        }
    }

    private static Object int32(Schema schema, int number) {
        if (Date.LOGICAL_NAME.equals(schema.name())) {
            return Date.toLogical(schema, number);
        }
        return Time.LOGICAL_NAME.equals(schema.name()) ? Time.toLogical(schema, number) : number;
    }

    @Override
    public void writeNumber(double number) {
        if (next().type() == Schema.Type.FLOAT32) {
            add((float) number);
        } else {
            add(number);
        }
    }

    @Override
    public void writeNumber(float number) {
        writeNumber((double) number);
    }

    @Override
    public void writeNumber(BigInteger number) {
        throw unused();
    }

    @Override
    public void writeNumber(BigDecimal number) {
        throw unused();
    }

    @Override
    public void writeNumber(String number) {
        throw unused();
    }

    @Override
    public void writeBoolean(boolean state) {
        add(state);
    }

    @Override
    public void writeNull() {
        add(null);
    }

    @Override
    public void writeRaw(String text) {
        throw unused();
    }

    @Override
    public void writeRaw(String text, int offset, int length) {
        throw unused();
    }

    @Override
    public void writeRaw(char[] text, int offset, int length) {
        throw unused();
    }

    @Override
    public void writeRaw(char character) {
        throw unused();
    }

    private static UnsupportedOperationException unused() {
        return new UnsupportedOperationException("raw JSON and unbounded numbers have no place in a Connect value");
    }

    @Override
    public void flush() {}

    @Override
    protected void _releaseBuffers() {}

    @Override
    protected void _verifyValueWrite(String action) {}
}
