package io.tailrace.bench;

import static java.util.Objects.requireNonNull;

import io.tailrace.bench.es.ElasticsearchBench;
import io.tailrace.bench.measure.Chart;
import io.tailrace.bench.measure.Plan;
import io.tailrace.bench.measure.Report;
import io.tailrace.bench.pg.PostgresBench;
import io.tailrace.testkit.Folders;
import io.tailrace.testkit.KafkaBroker;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Runs the benchmarks that are asked for, and prints one table. */
@Command(name = "scripts/bench", description = "Measures Tailrace beside its peers. Leave the machine idle meanwhile.")
public final class Main implements Callable<Integer> {
    /** A run with large values sends 5 GB, which would otherwise stay on the disk and in the page cache until it ends. */
    private static final Map<String, String> SHORT_RETENTION = Map.of(
            "log.retention.bytes", "268435456",
            "log.segment.bytes", "268435456",
            "log.retention.check.interval.ms", "1000",
            "log.segment.delete.delay.ms", "1000");

    @Spec
    private @Nullable CommandSpec spec;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    @Option(names = "--rounds", description = "How often to take each measure (default: ${DEFAULT-VALUE}).")
    int rounds = 3;

    @Option(names = "--scale", description = "Multiplies the rows and documents (default: ${DEFAULT-VALUE}).")
    double scale = 1;

    @Option(names = "--alone", description = "Leave Debezium out.")
    boolean alone;

    @Option(
            names = "--profile",
            paramLabel = "FOLDER",
            description =
                    "Write a flight recording of each of Tailrace's runs. Under root, user nobody must be able to write there.")
    @Nullable
    Path profiles;

    @Option(names = "--chart", paramLabel = "SVG", description = "Draw the ratios too.")
    @Nullable
    Path chart;

    @Parameters(
            paramLabel = "NAME",
            completionCandidates = Names.class,
            description = "Any of ${COMPLETION-CANDIDATES}; all by default.")
    List<String> names = List.of();

    static final class Names implements Iterable<String> {
        static final List<String> ALL = Stream.concat(PostgresBench.NAMES.stream(), ElasticsearchBench.NAMES.stream())
                .toList();

        @Override
        public Iterator<String> iterator() {
            return ALL.iterator();
        }
    }

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new Main()).execute(arguments));
    }

    @Override
    public Integer call() {
        if (!Names.ALL.containsAll(names) || rounds < 1 || scale <= 0) {
            throw new CommandLine.ParameterException(
                    requireNonNull(spec).commandLine(), "a name is unknown, or --rounds or --scale is not positive");
        }
        Plan plan = new Plan(
                names.isEmpty() ? Names.ALL : names,
                rounds,
                scale,
                !alone,
                profiles == null ? null : profiles.toAbsolutePath());
        Report report = new Report();
        try (KafkaBroker kafka = new KafkaBroker(SHORT_RETENTION)) {
            PostgresBench.run(plan, kafka, report);
            ElasticsearchBench.run(plan, kafka, report);
        } finally {
            System.out.println(report.table());
        }
        if (chart != null) {
            Folders.write(chart.toAbsolutePath(), Chart.of(report));
        }
        return 0;
    }
}
