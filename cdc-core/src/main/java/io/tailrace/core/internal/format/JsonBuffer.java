package io.tailrace.core.internal.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.SerializableString;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.fasterxml.jackson.core.io.SerializedString;
import com.fasterxml.jackson.core.util.JsonGeneratorDelegate;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One generator and buffer for all of a format's records. Nothing separates values at the top level, so a record can
 * alternate between raw fragments that were encoded once and values.
 */
public final class JsonBuffer {
    private static final JsonFactory JSON = withFastDoubles(new JsonFactoryBuilder().rootValueSeparator((String) null))
            .build();

    private static final JsonFactory PLAIN =
            new JsonFactoryBuilder().rootValueSeparator((String) null).build();

    private final RecordBytes bytes = new RecordBytes();
    private final ValueOutput out;

    /** The feature is found by name, because the Jackson of early Elasticsearch 7.17 patches lacks it. */
    private static JsonFactoryBuilder withFastDoubles(JsonFactoryBuilder builder) {
        Stream.of(StreamWriteFeature.values())
                .filter(feature -> feature.name().equals("USE_FAST_DOUBLE_WRITER"))
                .forEach(builder::enable);
        return builder;
    }

    public JsonBuffer() {
        this(JSON, null);
    }

    /** One whose text and floats have the very bytes that Kafka Connect gives them, which choose a key's partition. */
    public static JsonBuffer likeJsonConverter() {
        return new JsonBuffer(PLAIN, json -> new JsonGeneratorDelegate(json) {
            @Override
            public void writeUTF8String(byte[] text, int offset, int length) throws IOException {
                writeString(new String(text, offset, length, UTF_8));
            }

            @Override
            public void writeRawUTF8String(byte[] text, int offset, int length) throws IOException {
                writeUTF8String(text, offset, length);
            }
        });
    }

    private JsonBuffer(JsonFactory factory, @Nullable UnaryOperator<JsonGenerator> decorate) {
        try {
            JsonGenerator plain = factory.createGenerator(bytes);
            out = decorate == null ? new ValueOutput(plain, bytes) : new ValueOutput(decorate.apply(plain));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A JSON string. */
    public static String quote(String text) {
        return '"' + new String(JsonStringEncoder.getInstance().quoteAsString(text)) + '"';
    }

    /** Text for {@code writeRaw}, which is encoded only once. */
    public static SerializableString fragment(String json) {
        return new SerializedString(json);
    }

    /** What {@code contents} writes, as text. */
    public static String text(JsonValue contents) {
        return new String(new JsonBuffer().write(contents), UTF_8);
    }

    public ValueOutput out() {
        return out;
    }

    /** A payload after the {@linkplain SchemaJson#opening opening} that has its schema. */
    public byte[] enclose(SerializableString opening, JsonValue payload) {
        return write(target -> {
            target.json().writeRaw(opening);
            payload.write(target);
            target.json().writeRaw('}');
        });
    }

    public byte[] write(JsonValue contents) {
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
