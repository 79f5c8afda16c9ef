package io.tailrace.pg.connect.internal.source;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LoginScheduleTest {
    final AtomicLong nanos = new AtomicLong();
    final LoginSchedule logins = new LoginSchedule(nanos::get);

    @Test
    void eachRefusalDoublesThePauseUntilALoginSucceeds() {
        assertThat(logins.isDue()).isTrue();
        assertThat(Stream.<Runnable>of(
                                logins::refused,
                                logins::refused,
                                logins::failed,
                                logins::refused,
                                logins::loggedIn,
                                logins::refused)
                        .map(this::secondsUntilDueAfter))
                .containsExactly(120, 240, 15, 480, 120, 120);
    }

    int secondsUntilDueAfter(Runnable outcome) {
        outcome.run();
        int seconds = 0;
        for (; !logins.isDue(); seconds++) {
            nanos.addAndGet(Duration.ofSeconds(1).toNanos());
        }
        return seconds;
    }
}
