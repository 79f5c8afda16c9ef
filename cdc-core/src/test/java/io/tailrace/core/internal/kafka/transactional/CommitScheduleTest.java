package io.tailrace.core.internal.kafka.transactional;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CommitScheduleTest {
    final CommitSchedule schedule = new CommitSchedule(Duration.ofSeconds(30));

    static long dueMillis(CommitSchedule schedule, int records, int topics) {
        schedule.begin(0);
        IntStream.range(0, records).forEach(record -> schedule.noteRecord("t" + record % topics));
        return Duration.ofNanos(schedule.dueAtNanos()).toMillis();
    }

    @ParameterizedTest
    @CsvSource({"0, 1, 100", "1, 1, 5", "100, 100, 5", "101, 1, 100", "5000, 400, 400", "5000, 5000, 1000"})
    void aSmallTransactionIsCommittedSoonAndAWideOneLate(int records, int topics, long millis) {
        assertThat(dueMillis(schedule, records, topics)).isEqualTo(millis);
    }

    @ParameterizedTest
    @CsvSource({"100, 5", "1000, 20", "50000, 100"})
    void largePositionsAreStoredLessOften(int positionBytes, long millis) {
        schedule.noteCommit(positionBytes);
        assertThat(dueMillis(schedule, 1, 1)).isEqualTo(millis);
    }

    @Test
    void aWideTransactionStaysWellWithinItsTimeout() {
        assertThat(dueMillis(new CommitSchedule(Duration.ofSeconds(1)), 5000, 5000))
                .isEqualTo(250);
    }
}
