package io.tailrace.chaos;

import io.tailrace.chaos.check.Delivery;
import io.tailrace.chaos.check.Evidence;
import io.tailrace.chaos.check.Violation;
import io.tailrace.chaos.schedule.Fault;
import io.tailrace.chaos.schedule.Subject;
import java.io.PrintWriter;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;

/** The totals of a run. */
final class Report {
    private final Map<Fault, Integer> injected = new ConcurrentSkipListMap<>();
    private final Map<Fault, String> skipped = new ConcurrentSkipListMap<>();
    private final Map<Subject, Audit.View> views = new ConcurrentSkipListMap<>();
    private final Map<Subject, Integer> checks = new ConcurrentSkipListMap<>();
    private final Map<Subject, Integer> repairs = new ConcurrentSkipListMap<>();
    private final Map<Subject, List<Violation>> controls = new ConcurrentSkipListMap<>();

    void injected(Fault fault) {
        injected.merge(fault, 1, Integer::sum);
    }

    void skipped(Fault fault, String why) {
        skipped.put(fault, why);
    }

    void checked(Subject subject, Audit.View view) {
        views.put(subject, view);
        checks.merge(subject, 1, Integer::sum);
    }

    void repaired(Subject subject) {
        repairs.merge(subject, 1, Integer::sum);
    }

    void controlled(Subject subject, List<Violation> caught) {
        controls.put(subject, caught);
    }

    int faults() {
        return injected.values().stream().mapToInt(Integer::intValue).sum();
    }

    /** What each source's last check went by. */
    Map<Subject, Audit.View> views() {
        return views;
    }

    /** What the checker found after each source's bookmark was moved early. */
    Map<Subject, List<Violation>> controls() {
        return controls;
    }

    void print(PrintWriter out) {
        injected.forEach((fault, count) -> out.printf("%6d %s%n", count, fault.label()));
        out.printf("%6d faults in all%n", faults());
        skipped.forEach((fault, why) -> out.printf("skipped %s, since %s%n", fault.label(), why));
        views.forEach((subject, view) -> {
            Evidence checked = view.evidence();
            List<String> streamed = checked.deliveries().stream()
                    .filter(delivery -> delivery.kind() != Delivery.Kind.SNAPSHOT)
                    .map(Delivery::mark)
                    .toList();
            out.printf(
                    "%s: %d committed changes (%d due exactly once), %d abandoned, %d repeats, %d snapshot rows%n",
                    subject,
                    checked.committed().size(),
                    checked.dueOnce().size(),
                    checked.abandoned().size(),
                    streamed.size() - streamed.stream().distinct().count(),
                    checked.deliveries().size() - streamed.size());
            out.printf(
                    "%s: %d comparisons with the source, %d repairs, %d markers%n",
                    subject,
                    checks.get(subject),
                    repairs.getOrDefault(subject, 0),
                    view.markers().size());
        });
        controls.forEach((subject, caught) -> out.printf(
                "%s control: the checker made %d findings after the bookmark was moved early%n",
                subject, caught.size()));
    }
}
