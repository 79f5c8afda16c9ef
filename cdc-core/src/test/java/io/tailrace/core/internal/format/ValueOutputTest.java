package io.tailrace.core.internal.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ValueOutputTest {
    @Test
    void aTextOfAnyLengthHasTheBytesThatJacksonGivesIt() throws IOException {
        Random random = new Random(1);
        JsonBuffer buffer = new JsonBuffer();
        for (int round = 0; round < 500; round++) {
            StringBuilder text = new StringBuilder();
            int rarity = 1 << random.nextInt(10);
            for (int left = random.nextInt(1 << random.nextInt(18)); left > 0; left--) {
                text.appendCodePoint(
                        random.nextInt(rarity) > 0 ? 'a' : random.nextBoolean() ? random.nextInt(300) : 0x1F600);
            }
            byte[] utf8 = ("\"" + text + "\"").getBytes(UTF_8);
            ByteArrayOutputStream expected = new ByteArrayOutputStream();
            try (JsonGenerator json = new JsonFactory().createGenerator(expected)) {
                inEachPlace(out -> json.writeUTF8String(utf8, 1, utf8.length - 2))
                        .write(new ValueOutput(json));
            }

            assertThat(buffer.write(inEachPlace(out -> out.writeText(utf8, 1, utf8.length - 1))))
                    .as("round %d", round)
                    .isEqualTo(expected.toByteArray());
        }
    }

    static JsonValue inEachPlace(JsonValue text) {
        return out -> {
            out.json().writeStartObject();
            out.json().writeFieldName("texts");
            out.json().writeStartArray();
            text.write(out);
            text.write(out);
            out.json().writeEndArray();
            out.json().writeFieldName("text");
            text.write(out);
            out.json().writeEndObject();
        };
    }
}
