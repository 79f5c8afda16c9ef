package io.tailrace.chaos;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.chaos.check.Violation;
import io.tailrace.chaos.rig.Journal;
import io.tailrace.chaos.schedule.Mode;
import io.tailrace.chaos.schedule.Plan;
import io.tailrace.chaos.schedule.Subject;
import java.io.PrintWriter;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Seeded runs on real servers, whose records then prove the checker. */
class ShortRunIT {
    @Test
    void postgresKeepsThePromiseThroughOneRound() {
        run(new Plan(5, 1, Set.of(Subject.POSTGRES), Mode.AT_LEAST_ONCE));
    }

    @Test
    @Tag("long")
    void bothSourcesKeepThePromiseThroughEveryKindOfFault() {
        run(new Plan(2, 4, Set.of(Subject.POSTGRES, Subject.ELASTICSEARCH), Mode.SWITCHING));
    }

    static void run(Plan plan) {
        Journal journal = new Journal(new PrintWriter(System.out, true, UTF_8));
        try (Trial trial = new Trial(plan, journal)) {
            try {
                trial.run();
            } finally {
                journal.note("the logs and the evidence are in " + trial.save());
            }
            Report report = trial.report();
            assertThat(journal.violations()).isEmpty();
            assertThat(report.faults()).isGreaterThanOrEqualTo(10 * plan.rounds());
            for (Subject source : plan.sources()) {
                assertThat(report.evidence().get(source).committed()).hasSizeGreaterThan(200);
                assertThat(report.controls().get(source))
                        .as("after the bookmark has moved early")
                        .isNotEmpty()
                        .map(Violation::line)
                        .containsOnly(Violation.Line.NOTHING_LOST);
                new Tampering(report.evidence().get(source)).assertEachIsCaught();
            }
        }
    }
}
