package io.tailrace.chaos;

import io.tailrace.chaos.check.Checker;
import io.tailrace.chaos.check.Copies;
import io.tailrace.chaos.check.CopyChecker;
import io.tailrace.chaos.check.Evidence;
import io.tailrace.chaos.check.Marker;
import io.tailrace.chaos.check.MarkerChecker;
import io.tailrace.chaos.check.Violation;
import io.tailrace.chaos.check.Violation.Line;
import io.tailrace.chaos.rig.Feed;
import io.tailrace.chaos.rig.Journal;
import io.tailrace.chaos.rig.Source;
import io.tailrace.chaos.rig.Waits;
import io.tailrace.chaos.schedule.Subject;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Brings a source to rest, and puts what it wrote and what arrived before the checkers. */
final class Audit {
    /** For a row that was sent with a placeholder to be sent whole. */
    private static final Duration GRACE = Duration.ofSeconds(45);

    /** What one look at a source went by. */
    record View(Evidence evidence, List<Marker> markers, Copies copies) {
        List<Violation> violations() {
            return Stream.of(Checker.check(evidence), CopyChecker.check(copies), MarkerChecker.check(evidence, markers))
                    .flatMap(List::stream)
                    .toList();
        }
    }

    private final Subject subject;
    private final Source source;
    private final Journal journal;
    private final Report report;

    Audit(Subject subject, Source source, Journal journal, Report report) {
        this.subject = subject;
        this.source = source;
        this.journal = journal;
        this.report = report;
    }

    /** Stops the writers and checks. What is out of step is repaired and checked again, so that it excuses nothing later. */
    void check() {
        source.writers().stop();
        Copies copies = compare();
        if (!copies.outOfStep().isEmpty() && journal.violations().isEmpty()) {
            journal.note("repairing " + copies.outOfStep());
            source.repair();
            report.repaired(subject);
            awaitInStep();
            copies = compare();
        }
        source.feed().checked(copies.rows().keySet());
        journal.note("checked " + subject);
    }

    private Copies compare() {
        awaitMarkers();
        Map<String, Map<String, Map<String, String>>> rows = source.writers().rows();
        View view = look(rows);
        boolean reloading = source.feed().isReloading();
        if (!reloading) {
            journal.report(CopyChecker.checkAtMarker(view.copies()));
        }
        if (differs(view)) {
            Waits.within(reloading ? Waits.PATIENCE : GRACE, () -> !differs(look(rows)));
            view = look(rows);
        }
        report.checked(subject, view);
        journal.report(view.violations());
        return view.copies();
    }

    private static boolean differs(View view) {
        return CopyChecker.check(view.copies()).stream().anyMatch(violation -> violation.line() == Line.EQUALS_SOURCE);
    }

    private void awaitMarkers() {
        long now = System.currentTimeMillis() + 1;
        Waits.until(
                "the markers of " + subject + " have passed the last write",
                () -> source.feed().events().haveReached(now));
    }

    private void awaitInStep() {
        Waits.until(
                subject + " is in step again",
                () -> source.feed().events().outOfStep().isEmpty());
    }

    private View look(Map<String, Map<String, Map<String, String>>> rows) {
        Feed feed = source.feed();
        // A marker that came after the topics were read would speak of records that were not.
        List<Marker> markers = feed.events().markers();
        feed.read();
        return new View(source.ledger().evidence(feed.deliveries()), markers, feed.beside(rows, source.mayLandLate()));
    }

    /** Capture must stop at a real gap. When its bookmark is then moved over the gap, each checker must notice. */
    void control() {
        long gapEnd = source.loseHistory();
        Waits.pass(Duration.ofSeconds(1));
        Map<String, Map<String, Map<String, String>>> rows = source.writers().rows();
        View stopped = look(rows);
        journal.report(Checker.checkStoppedAtGap(stopped.evidence(), gapEnd));
        journal.report(MarkerChecker.check(stopped.evidence(), stopped.markers()));

        source.skipGap();
        source.awaitCaughtUp();
        awaitInStep();
        awaitMarkers();
        List<Violation> caught = look(rows).violations();
        for (Line line : List.of(Line.NOTHING_LOST, Line.EQUALS_SOURCE, Line.NO_EARLY_MARKER)) {
            if (caught.stream().noneMatch(violation -> violation.line() == line)) {
                throw new IllegalStateException(
                        "the check of " + line + " has missed a bookmark that moved early in " + subject);
            }
        }
        report.controlled(subject, caught);
    }
}
