package io.tailrace.pg.internal.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class DebeziumKeysTest {
    @Test
    void thePageSaysWhatTheCodeDoes() throws IOException {
        Path page = Path.of("../../docs/debezium-keys.md");
        if ("write".equals(System.getProperty("pages"))) {
            Files.writeString(page, DebeziumKeys.page());
        }
        assertThat(page)
                .as("the page is stale; run this test with -Dpages=write")
                .usingCharset(UTF_8)
                .hasContent(DebeziumKeys.page());
    }
}
