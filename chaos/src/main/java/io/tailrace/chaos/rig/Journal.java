package io.tailrace.chaos.rig;

import io.tailrace.chaos.check.Violation;
import java.io.PrintWriter;
import java.time.LocalTime;
import java.time.ZoneId;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Prints what happens, with the time of day to set against the servers' logs, and keeps the violations. */
public final class Journal {
    private static final int MOST_PRINTED = 20;

    private final PrintWriter out;
    private final List<Violation> violations = new CopyOnWriteArrayList<>();

    public Journal(PrintWriter out) {
        this.out = out;
    }

    public void note(String text) {
        out.printf("%1$tT.%1$tL %2$s%n", LocalTime.now(ZoneId.systemDefault()), text);
        out.flush();
    }

    public void report(Violation.Line line, String detail) {
        report(List.of(new Violation(line, detail)));
    }

    public void report(List<Violation> found) {
        found.stream().limit(MOST_PRINTED).forEach(violation -> note("VIOLATION " + violation));
        violations.addAll(found);
    }

    public List<Violation> violations() {
        return List.copyOf(violations);
    }
}
