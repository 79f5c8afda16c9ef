package io.tailrace.pg.cli.verify;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import io.tailrace.pg.internal.types.Constant;
import io.tailrace.pg.internal.types.ValueOutput;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.StringWriter;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads and writes JSON of any size that PostgreSQL can hold. */
final class JsonText {
    private static final JsonFactory JSON = new JsonFactoryBuilder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(Integer.MAX_VALUE)
                    .maxNumberLength(Integer.MAX_VALUE)
                    .maxStringLength(Integer.MAX_VALUE)
                    .maxNameLength(Integer.MAX_VALUE)
                    .build())
            .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
            .disable(JsonFactory.Feature.FAIL_ON_SYMBOL_HASH_OVERFLOW)
            .build();

    private JsonText() {}

    /** A key or value is not what its format has. The message completes "it ...", and holds none of its contents. */
    static final class Unreadable extends RuntimeException {
        private static final long serialVersionUID = 1;

        Unreadable(String why) {
            super(why);
        }
    }

    interface Reader<T> {
        T read(JsonParser json) throws IOException;
    }

    /** Hands {@code reader} a parser at the first token. */
    static <T> T read(byte[] bytes, Reader<T> reader) {
        try (JsonParser json = JSON.createParser(bytes)) {
            json.nextToken();
            return reader.read(json);
        } catch (IOException | NumberFormatException quotesTheRecord) {
            throw new Unreadable("is not JSON of the connector's format");
        }
    }

    /** Moves to the value of an object's next member, and returns its name, or null at the object's end. */
    static @Nullable String nextMember(JsonParser json) throws IOException {
        String name = json.nextFieldName();
        if (name != null) {
            json.nextToken();
        }
        return name;
    }

    /** The members of the object that the parser is at, each in one spelling. */
    static Map<String, String> members(JsonParser json) throws IOException {
        if (!json.isExpectedStartObjectToken()) {
            throw new Unreadable("lacks an object where the connector's format has one");
        }
        Map<String, String> members = new LinkedHashMap<>();
        for (String name = nextMember(json); name != null; name = nextMember(json)) {
            members.put(name, spell(json));
        }
        return members;
    }

    /** The value that the parser is at, in one spelling. */
    static String spell(JsonParser json) throws IOException {
        if (json.currentToken().isScalarValue()) {
            return json.hasToken(JsonToken.VALUE_STRING) ? quote(json.getText()) : json.getText();
        }
        StringWriter text = new StringWriter();
        try (JsonGenerator copy = JSON.createGenerator(text)) {
            copy.copyCurrentStructureExact(json);
        }
        return text.toString();
    }

    /** What {@code value} writes, in one spelling. */
    static String spell(Constant value) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (JsonGenerator json = JSON.createGenerator(bytes)) {
            value.write(new ValueOutput(json));
        } catch (IOException | RuntimeException quotesTheValue) {
            throw new Unreadable("has a key that is not of its column's type");
        }
        return read(bytes.toByteArray(), JsonText::spell);
    }

    static String quote(String text) {
        return '"' + new String(JsonStringEncoder.getInstance().quoteAsString(text)) + '"';
    }
}
