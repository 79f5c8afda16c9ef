package io.tailrace.pg.internal.types;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.core.internal.format.JsonValue;
import io.tailrace.core.internal.format.ValueOutput;
import java.io.IOException;

/** Turns PostgreSQL's text for a value, as a session with pinned settings prints it, into one JSON value. */
@FunctionalInterface
public interface ValueWriter {
    /** The text as a JSON string. */
    ValueWriter TEXT = (text, from, to, out) -> out.writeText(text, from, to);

    /**
     * Writes the value in {@code text[from, to)}.
     *
     * @throws IllegalArgumentException or another unchecked exception, if that is not this type's text
     */
    void write(byte[] text, int from, int to, ValueOutput out) throws IOException;

    /** This writer, applied to one value. */
    default JsonValue of(String value) {
        byte[] text = value.getBytes(UTF_8);
        return out -> write(text, 0, text.length, out);
    }
}
