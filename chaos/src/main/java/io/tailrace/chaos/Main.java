package io.tailrace.chaos;

import io.tailrace.chaos.rig.Journal;
import io.tailrace.chaos.schedule.Host;
import io.tailrace.chaos.schedule.Mode;
import io.tailrace.chaos.schedule.Plan;
import io.tailrace.chaos.schedule.Step;
import io.tailrace.chaos.schedule.Subject;
import io.tailrace.testkit.Distribution;
import java.io.PrintWriter;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The command behind {@code scripts/chaos}. */
@Command(
        name = "scripts/chaos [--no-build]",
        description = "Injects random faults under load, and holds the topics to the promise.",
        sortOptions = false,
        showDefaultValues = true,
        exitCodeOnExecutionException = Main.UNFINISHED,
        exitCodeListHeading = "Exit codes:%n",
        exitCodeList = {"0:The promise held", "1:It was broken", "2:Bad usage", "3:The run could not go on"})
public final class Main implements Callable<Integer> {
    static final int UNFINISHED = 3;

    /** The ledger and the topics are held in memory. */
    private static final int MOST_MINUTES = 120;

    private enum Sources {
        POSTGRES,
        ELASTICSEARCH,
        BOTH
    }

    private enum Engine {
        ELASTICSEARCH,
        OPENSEARCH
    }

    @Option(names = "--seed", paramLabel = "N", description = "Decides the schedule and the workloads")
    private long seed = 1;

    @Option(names = "--minutes", paramLabel = "M", description = "Two rounds of faults for each, up to " + MOST_MINUTES)
    private double minutes = 2;

    @Option(names = "--source", description = "postgres, elasticsearch or both")
    private String source = "both";

    @Option(names = "--mode", description = "at-least-once, exactly-once or switching")
    private String mode = "switching";

    @Option(names = "--host", description = "What runs PostgreSQL's capture: command-line, standby or connect")
    private String host = "command-line";

    @Option(names = "--engine", description = "elasticsearch, opensearch, or a version of either, such as 3.5.0")
    private String engine = "elasticsearch";

    @Option(names = "--small", description = "One broker and one node, shorter rounds and only overlapping faults")
    private boolean small;

    @Option(names = "--dry-run", description = "Prints the schedule and starts nothing")
    private boolean dryRun;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Prints this")
    boolean help;

    private final CommandLine commandLine;

    Main() {
        commandLine = new CommandLine(this);
    }

    public static void main(String[] arguments) {
        System.exit(new Main().commandLine.execute(arguments));
    }

    CommandLine commandLine() {
        return commandLine;
    }

    @Override
    public Integer call() {
        Plan plan = plan();
        Distribution distribution = distribution();
        PrintWriter out = commandLine.getOut();
        if (!dryRun) {
            return run(plan, distribution, out);
        }
        int number = 0;
        for (List<Step> round : plan.schedule()) {
            out.println("round " + ++number);
            round.forEach(out::println);
        }
        return 0;
    }

    private Plan plan() {
        if (!(minutes > 0 && minutes <= MOST_MINUTES)) {
            throw new CommandLine.ParameterException(
                    commandLine, "--minutes must be above 0 and at most " + MOST_MINUTES + ", not [" + minutes + "]");
        }
        Set<Subject> subjects = switch (choice("--source", source, Sources.class)) {
            case POSTGRES -> EnumSet.of(Subject.POSTGRES);
            case ELASTICSEARCH -> EnumSet.of(Subject.ELASTICSEARCH);
            case BOTH -> EnumSet.of(Subject.POSTGRES, Subject.ELASTICSEARCH);
        };
        int rounds = (int) Math.ceil(minutes * 60 / Plan.ROUND.toSeconds());
        return new Plan(
                seed, rounds, subjects, choice("--mode", mode, Mode.class), choice("--host", host, Host.class), small);
    }

    private Distribution distribution() {
        if (engine.matches("\\d{1,3}\\.\\d{1,3}\\.\\d{1,3}")) {
            return new Distribution(engine);
        }
        return choice("--engine", engine, Engine.class) == Engine.OPENSEARCH
                ? Distribution.OPENSEARCH_2
                : Distribution.underTest();
    }

    private <T extends Enum<T>> T choice(String option, String value, Class<T> type) {
        try {
            return Enum.valueOf(type, value.toUpperCase(Locale.ROOT).replace('-', '_'));
        } catch (IllegalArgumentException e) {
            throw new CommandLine.ParameterException(commandLine, option + " cannot be [" + value + "]", e);
        }
    }

    private int run(Plan plan, Distribution distribution, PrintWriter out) {
        Journal journal = new Journal(out);
        journal.note("--seed %d --minutes %s --source %s --mode %s --host %s --engine %s%s"
                .formatted(seed, minutes, source, mode, host, engine, small ? " --small" : ""));
        try (Trial trial = new Trial(plan, distribution, journal)) {
            try {
                trial.run();
            } finally {
                trial.report().print(out);
                out.println("the logs and the evidence are in " + trial.save());
            }
        } catch (RuntimeException e) {
            if (journal.violations().isEmpty()) {
                throw e;
            }
            e.printStackTrace(commandLine.getErr());
        }
        int violations = journal.violations().size();
        out.println(violations == 0 ? "the promise held" : "the promise was broken: " + violations + " violations");
        return violations == 0 ? 0 : 1;
    }
}
