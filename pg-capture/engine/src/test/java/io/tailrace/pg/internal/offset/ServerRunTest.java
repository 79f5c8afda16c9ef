package io.tailrace.pg.internal.offset;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.Position;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ServerRunTest {
    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            nothing                                  | 10,5 | 10 | 5  | false
            a clean restart                          | 10,5 | 20 | 5  | false
            a crash of a backend, or a reset by hand | 10,5 | 10 | 15 | false
            a start after a crash                    | 10,5 | 20 | 25 | true
            hidden statistics and no restart         | 10,  | 10 | '' | false
            hidden statistics and a restart          | 10,  | 20 | '' | true
            an offset that does not say              | ''   | 20 | 25 | false
            """)
    void onlyAStartWithoutTheEarlierStatisticsCounts(
            String event, String earlier, String startedAt, String resetAt, boolean expected) {
        Offset stored = Offset.of("1", 1, "slot", "publication", "stream", new Position(1, 0), false)
                .with(Offset.State.RECOVERY, earlier);
        assertThat(ServerRun.of(stored)
                        .filter(new ServerRun(startedAt, resetAt)::hasRecoveredSince)
                        .isPresent())
                .as(event)
                .isEqualTo(expected);
    }
}
