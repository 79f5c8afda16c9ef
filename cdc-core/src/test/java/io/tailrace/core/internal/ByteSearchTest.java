package io.tailrace.core.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ByteSearchTest {
    @Test
    void agreesWithALookAtEachByte() {
        Random random = new Random(1);
        for (int round = 0; round < 200_000; round++) {
            byte[] text = new byte[random.nextInt(40)];
            random.nextBytes(text);
            int from = random.nextInt(text.length + 1);
            int to = random.nextInt(from, text.length + 1);

            assertThat(ByteSearch.tabOrBackslash(text, from, to))
                    .isEqualTo(IntStream.range(from, to)
                            .filter(at -> text[at] == '\t' || text[at] == '\\')
                            .findFirst()
                            .orElse(to));
            assertThat(ByteSearch.jsonEscape(text, from, to))
                    .isEqualTo(IntStream.range(from, to)
                            .filter(at -> text[at] == '"' || text[at] == '\\' || (text[at] >= 0 && text[at] < ' '))
                            .findFirst()
                            .orElse(to));
        }
    }
}
