package io.tailrace.chaos.postgres;

import io.tailrace.chaos.check.Violation.Line;
import io.tailrace.chaos.rig.Journal;
import io.tailrace.chaos.rig.Repeater;
import io.tailrace.chaos.rig.Waits;
import io.tailrace.testkit.ChildProcess;
import io.tailrace.testkit.PgCapture;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** One {@code pg-capture run}, through its restarts. An end that no fault has asked for is a violation. */
final class Instance implements AutoCloseable {
    static final int HEAP_MEGABYTES = 48;

    private final PgCapture program = new PgCapture()
            .javaOptions(
                    "-Xmx" + HEAP_MEGABYTES + "m",
                    "-XX:+ExitOnOutOfMemoryError",
                    "-XX:+UseSerialGC",
                    "-XX:MetaspaceSize=64m",
                    "-XX:TieredStopAtLevel=1");
    private final Settings settings;
    private final String brokers;
    private final Supplier<List<String>> options;
    private final Journal journal;
    private final Repeater watch = new Repeater();
    private final List<ChildProcess> processes = new CopyOnWriteArrayList<>();
    private boolean mustRun;

    Instance(Settings settings, String brokers, Supplier<List<String>> options, Journal journal) {
        this.settings = settings;
        this.brokers = brokers;
        this.options = options;
        this.journal = journal;
        watch.start(Duration.ofMillis(500), this::reviveIfEnded);
    }

    /** Starts it and does not wait. From now on it must run. */
    synchronized void launch() {
        launchToFail();
        mustRun = true;
    }

    void launchToFail() {
        Stream<String> arguments =
                Stream.concat(Stream.of("run", "--bootstrap-servers", brokers), options.get().stream());
        processes.add(program.connector(settings.copy()).start(arguments.toArray(String[]::new)));
    }

    /** The process, which may end from now on. */
    synchronized ChildProcess release() {
        reviveIfEnded();
        mustRun = false;
        return process();
    }

    void end(boolean kill) {
        if (kill) {
            release().kill();
        } else {
            release().stop();
        }
    }

    void expectStop(Duration limit, List<String> words) {
        ChildProcess process = process();
        if (!Waits.within(limit, () -> !process.isAlive())) {
            journal.report(Line.STOPS_AND_SAYS_WHY, "pg-capture has not stopped for " + words);
            process.kill();
        } else if (process.awaitExit() != 1 || !words.stream().allMatch(lastWords()::contains)) {
            journal.report(Line.STOPS_AND_SAYS_WHY, "pg-capture does not name " + words + ": " + lastWords());
        }
    }

    ChildProcess process() {
        return processes.get(processes.size() - 1);
    }

    private synchronized void reviveIfEnded() {
        if (mustRun && !process().isAlive()) {
            boolean memory =
                    lastWords().contains("OutOfMemoryError") || lastWords().contains("heap");
            journal.report(
                    memory ? Line.NO_WAITING_AND_BOUNDED_MEMORY : Line.NOTHING_LOST,
                    "pg-capture ended by itself: " + lastWords());
            launch();
        }
    }

    private String lastWords() {
        String log = process().log();
        int error = log.lastIndexOf("ERROR");
        return log.substring(error >= 0 ? error : Math.max(0, log.length() - 500))
                .strip();
    }

    String log() {
        return String.join("---\n", processes.stream().map(ChildProcess::log).toList());
    }

    @Override
    public void close() {
        watch.stop();
        processes.stream().filter(ChildProcess::isAlive).forEach(ChildProcess::kill);
        program.close();
    }
}
