package io.tailrace.core.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.tailrace.core.Operation;
import io.tailrace.core.Position;
import io.tailrace.core.TestChange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CompactFormatTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            INSERT | {"op":1,"index":"public.books","content":{"id":"7","text":"é\\""},"ts":1700000000000}
            READ   | {"op":1,"index":"public.books","content":{"id":"7","text":"é\\""},"ts":1700000000000}
            UPDATE | {"op":2,"index":"public.books","content":{"id":"7","text":"é\\""},"ts":1700000000000}
            DELETE | {"op":0,"index":"public.books","content":{"id":"7"},"ts":1700000000000}
            """)
    void writesFourFields(Operation operation, String expected) {
        OutboundRecord record = new CompactFormat("books")
                .encode(new TestChange(operation, Position.ZERO, "7", "é\""))
                .get(0);
        assertThat(record.topic()).isEqualTo("books");
        assertThat(record.key()).asString(UTF_8).isEqualTo("{\"id\":\"7\"}");
        assertThat(record.value()).asString(UTF_8).isEqualTo(expected);
    }

    @Test
    void aStubKeepsTheFourFields() {
        assertThat(CompactFormat.stub(TestChange.update(1, "7", "secret"), 2048))
                .asString(UTF_8)
                .isEqualTo("""
                        {"op":2,"index":"public.books","content":{"cdc.oversize":2048},"ts":1700000000000}""");
    }

    @Test
    void refusesATruncate() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> CompactFormat.value(new TestChange(Operation.TRUNCATE, Position.ZERO, "", "")))
                .withMessageContaining("public.books");
    }
}
