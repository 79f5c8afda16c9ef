package io.tailrace.pg.internal.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.SerializableString;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.fasterxml.jackson.core.io.SerializedString;
import com.fasterxml.jackson.core.util.ByteArrayBuilder;
import io.tailrace.pg.internal.types.Constant;
import io.tailrace.pg.internal.types.ValueOutput;
import java.io.IOException;
import java.io.UncheckedIOException;

/**
 * One generator and buffer for all of a format's records. Nothing separates values at the top level, so a record can
 * alternate between raw fragments that were encoded once and values.
 */
final class JsonBuffer {
    private static final JsonFactory JSON = new JsonFactoryBuilder()
            .rootValueSeparator((String) null)
            .enable(StreamWriteFeature.USE_FAST_DOUBLE_WRITER)
            .build();

    private final ByteArrayBuilder bytes = new ByteArrayBuilder(4096);
    private final ValueOutput out;

    JsonBuffer() {
        try {
            out = new ValueOutput(JSON.createGenerator(bytes));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A JSON string. */
    static String quote(String text) {
        return '"' + new String(JsonStringEncoder.getInstance().quoteAsString(text)) + '"';
    }

    /** Text for {@code writeRaw}, which is encoded only once. */
    static SerializableString fragment(String json) {
        return new SerializedString(json);
    }

    /** What {@code contents} writes, as text. */
    static String text(Constant contents) {
        return new String(new JsonBuffer().write(contents), UTF_8);
    }

    ValueOutput out() {
        return out;
    }

    /** A payload after the {@linkplain SchemaJson#opening opening} that has its schema. */
    byte[] enclose(SerializableString opening, Constant payload) {
        return write(target -> {
            target.json().writeRaw(opening);
            payload.write(target);
            target.json().writeRaw('}');
        });
    }

    byte[] write(Constant contents) {
        try {
            contents.write(out);
            out.json().flush();
            return bytes.toByteArray();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            bytes.reset();
        }
    }
}
