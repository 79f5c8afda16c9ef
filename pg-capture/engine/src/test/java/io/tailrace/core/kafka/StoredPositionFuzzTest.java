package io.tailrace.core.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.Position;
import io.tailrace.testkit.Fuzz;
import org.junit.jupiter.api.Test;

/** It is here because cdc-core's own tests do without the test kit. */
class StoredPositionFuzzTest {
    @Test
    void aPositionIsReadBackAndADamagedOneIsReadAsWrittenOrRefused() {
        Fuzz.run("stored positions", 2000, fuzz -> {
            StoredPosition stored = new StoredPosition(
                    "s" + fuzz.text().replace("/", ""),
                    new Position(fuzz.random().nextLong(), fuzz.random().nextLong()),
                    fuzz.text());
            assertThat(StoredPosition.decode(stored.encode())).isEqualTo(stored);

            byte[] damaged = fuzz.mutate(stored.encode());
            try {
                assertThat(StoredPosition.decode(damaged).encode())
                        .asString(UTF_8)
                        .isEqualTo(new String(damaged, UTF_8));
            } catch (IllegalArgumentException e) {
                assertThat(e.getMessage()).matches("is damaged|has version .*");
            }
        });
    }
}
