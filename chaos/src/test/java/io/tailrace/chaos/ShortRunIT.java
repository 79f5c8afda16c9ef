package io.tailrace.chaos;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.chaos.check.Violation;
import io.tailrace.chaos.check.Violation.Line;
import io.tailrace.chaos.rig.Journal;
import io.tailrace.chaos.schedule.Host;
import io.tailrace.chaos.schedule.Mode;
import io.tailrace.chaos.schedule.Plan;
import io.tailrace.chaos.schedule.Subject;
import io.tailrace.testkit.Distribution;
import java.io.PrintWriter;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Seeded runs on real servers, whose records then prove the checker. */
class ShortRunIT {
    static final Set<Subject> BOTH = Set.of(Subject.POSTGRES, Subject.ELASTICSEARCH);

    /** This seed has no fault that is slow to recover from, such as the restart of a node or a repair. */
    @Test
    void bothSourcesKeepThePromiseThroughOneSmallRound() {
        run(new Plan(183, 1, BOTH, Mode.AT_LEAST_ONCE, Host.COMMAND_LINE, true), Distribution.underTest());
    }

    @Test
    @Tag("long")
    void bothSourcesKeepThePromiseThroughEveryKindOfFault() {
        run(new Plan(2, 4, BOTH, Mode.SWITCHING, Host.COMMAND_LINE, false), Distribution.underTest());
    }

    @ParameterizedTest
    @EnumSource(names = {"STANDBY", "CONNECT"})
    @Tag("long")
    void anotherHostKeepsThePromise(Host host) {
        run(new Plan(3, 1, Set.of(Subject.POSTGRES), Mode.EXACTLY_ONCE, host, false), Distribution.underTest());
    }

    @Test
    @Tag("long")
    void openSearchKeepsThePromise() {
        run(
                new Plan(4, 1, Set.of(Subject.ELASTICSEARCH), Mode.EXACTLY_ONCE, Host.COMMAND_LINE, false),
                Distribution.OPENSEARCH_2);
    }

    static void run(Plan plan, Distribution engine) {
        Journal journal = new Journal(new PrintWriter(System.out, true, UTF_8));
        try (Trial trial = new Trial(plan, engine, journal)) {
            try {
                trial.run();
            } finally {
                journal.note("the logs and the evidence are in " + trial.save());
            }
            Report report = trial.report();
            assertThat(journal.violations()).isEmpty();
            assertThat(report.faults()).isGreaterThanOrEqualTo(10 * plan.rounds());
            for (Subject source : plan.sources()) {
                Audit.View view = report.views().get(source);
                assertThat(view.evidence().committed()).hasSizeGreaterThan(200);
                assertThat(report.controls().get(source))
                        .as("after the bookmark has moved early")
                        .isNotEmpty()
                        .map(Violation::line)
                        .containsOnly(Line.NOTHING_LOST, Line.EQUALS_SOURCE, Line.NO_EARLY_MARKER);
                new Tampering(view.evidence()).assertEachIsCaught();
                new CopyTampering(view).assertEachIsCaught();
            }
        }
    }
}
