package io.tailrace.core.internal.format;

import com.fasterxml.jackson.core.JsonGenerator;
import io.tailrace.core.internal.ByteSearch;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where values are written, and what went amiss in writing them. It belongs to one thread. */
public final class ValueOutput {
    private static final int LONG_TEXT_BYTES = 256;

    private final JsonGenerator json;
    private final @Nullable RecordBytes target;
    private final byte[] scratch = new byte[48];
    private boolean brokeSchema;
    private boolean lostValue;
    private @Nullable List<Integer> flattened;

    public ValueOutput(JsonGenerator json) {
        this(json, null);
    }

    /** With a {@code target}, which is where the generator writes, long texts go straight there. */
    ValueOutput(JsonGenerator json, @Nullable RecordBytes target) {
        this.json = json;
        this.target = target;
    }

    public JsonGenerator json() {
        return json;
    }

    /** Room to assemble a number or a time. */
    public byte[] scratch() {
        return scratch;
    }

    /** Writes the UTF-8 in {@code text[from, to)} as a string. */
    public void writeText(byte[] text, int from, int to) throws IOException {
        if (target != null && to - from >= LONG_TEXT_BYTES) {
            json.writeRawValue("\"");
            json.flush();
            target.writeEscaped(text, from, to);
            target.write('"');
        } else if (ByteSearch.jsonEscape(text, from, to) < to) {
            json.writeUTF8String(text, from, to - from);
        } else {
            json.writeRawUTF8String(text, from, to - from);
        }
    }

    /** Writes a null, where the schema may or may not allow one. */
    public void writeNull(boolean allowed) throws IOException {
        json.writeNull();
        brokeSchema |= !allowed;
    }

    /** Writes null for a value that the encoding cannot represent, such as NaN as an exact decimal. */
    public void writeUnrepresentable() throws IOException {
        writeNull(false);
        lostValue = true;
    }

    /** Whether a null that the schema may forbid was written since the last call. */
    public boolean takeBrokeSchema() {
        boolean result = brokeSchema;
        brokeSchema = false;
        return result;
    }

    /** Whether a value could not be represented since the last call. */
    public boolean takeLostValue() {
        boolean result = lostValue;
        lostValue = false;
        return result;
    }

    /** Notes that an array was written as one list of its elements, although it has several dimensions of these lengths. */
    public void noteFlattened(List<Integer> lengths) {
        flattened = lengths;
    }

    /** What {@link #noteFlattened} was given since the last call, if anything. */
    public @Nullable List<Integer> takeFlattened() {
        List<Integer> result = flattened;
        flattened = null;
        return result;
    }
}
