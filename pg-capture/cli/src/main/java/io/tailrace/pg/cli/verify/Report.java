package io.tailrace.pg.cli.verify;

import io.tailrace.core.Operation;
import io.tailrace.pg.cli.verify.Findings.Outcome;
import io.tailrace.pg.internal.config.ConnectorConfig;
import io.tailrace.pg.internal.config.Key;
import java.io.PrintWriter;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Prints a connector's findings. It shows keys, and no other value. */
final class Report {
    private static final List<Outcome> DIFFERENCES = List.of(Outcome.MISSING, Outcome.STALE, Outcome.EXTRA);

    private final ConnectorConfig config;
    private final @Nullable String signalTable;
    private final PrintWriter out;

    Report(ConnectorConfig config, @Nullable String signalTable, PrintWriter out) {
        this.signalTable = signalTable;
        this.config = config;
        this.out = out;
    }

    Verdict print(List<Subject> subjects) {
        return subjects.stream().map(this::print).reduce(Verdict.AGREES, Verdict::and);
    }

    private Verdict print(Subject subject) {
        String name = "[" + config.name() + "] " + subject.table().qualifiedName() + ": ";
        if (subject.refusal().isPresent()) {
            out.println(name + "not verified: " + subject.refusal().get());
            return Verdict.UNKNOWN;
        }
        Findings found = subject.findings();
        List<String> counts = DIFFERENCES.stream()
                .filter(kind -> found.count(kind) > 0)
                .map(kind -> found.count(kind) + " " + word(kind))
                .toList();
        out.println(
                name + found.rows() + " rows, " + (counts.isEmpty() ? "no differences" : String.join(", ", counts)));
        for (Outcome kind : DIFFERENCES) {
            found.keys(kind).forEach(key -> out.println("  " + word(kind) + " " + key));
            note(found.count(kind) - Findings.MAX_KEYS, "more are " + word(kind));
        }
        note(
                found.count(Outcome.PARTIAL),
                "compared only in part: the topic has a stub, or a placeholder with no value before it");
        note(
                found.count(Outcome.SUPERSEDED),
                "not compared: they changed meanwhile, and the topic may have only their later state; verify again");
        printRepair(subject, found.count(Outcome.MISSING) + found.count(Outcome.STALE));
        if (found.count(Outcome.EXTRA) > 0) {
            out.println("  No snapshot removes an extra key; send a tombstone for it."
                    + (config.selection().skips(Operation.TRUNCATE)
                            ? " A TRUNCATE leaves extra keys, since " + Key.SKIPPED + " has [t]."
                            : ""));
        }
        if (!counts.isEmpty()) {
            return Verdict.DIFFERS;
        }
        return found.count(Outcome.SUPERSEDED) > 0 ? Verdict.UNKNOWN : Verdict.AGREES;
    }

    private void printRepair(Subject subject, long keys) {
        if (keys > 0) {
            RepairSignals signals = new RepairSignals(config, signalTable, subject.table());
            boolean whole = keys > Findings.MAX_KEYS;
            out.println("  To send " + (whole ? "the whole table" : "the missing and stale rows") + " again, "
                    + signals.instruction() + ":");
            (whole
                            ? List.of(signals.forTable())
                            : signals.forKeys(subject.findings().repairs()))
                    .forEach(signal -> out.println("    " + signal));
        }
    }

    private void note(long count, String text) {
        if (count > 0) {
            out.println("  " + count + " " + text);
        }
    }

    private static String word(Outcome outcome) {
        return outcome.name().toLowerCase(Locale.ROOT);
    }
}
