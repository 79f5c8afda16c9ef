package io.tailrace.chaos.postgres;

import io.tailrace.chaos.check.Violation.Line;
import io.tailrace.chaos.rig.Journal;
import io.tailrace.chaos.rig.Repeater;
import io.tailrace.chaos.rig.Waits;
import io.tailrace.testkit.ChildProcess;
import io.tailrace.testkit.PgCapture;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** The pg-capture process. An end that no fault has asked for is a violation, after which it is started again. */
final class Capture implements AutoCloseable {
    static final int HEAP_MEGABYTES = 48;

    private final PgCapture program = new PgCapture()
            .javaOptions(
                    "-Xmx" + HEAP_MEGABYTES + "m",
                    "-XX:+ExitOnOutOfMemoryError",
                    "-XX:+UseSerialGC",
                    "-XX:MetaspaceSize=64m",
                    "-XX:TieredStopAtLevel=1");
    private final Map<String, String> settings;
    private final String brokers;
    private final Path disk;
    private final Journal journal;
    private final Repeater watch = new Repeater();
    private final List<ChildProcess> processes = new CopyOnWriteArrayList<>();
    private boolean mustRun;
    private int machine;

    Capture(Map<String, String> settings, String brokers, Path disk, Journal journal) {
        this.settings = new ConcurrentHashMap<>(settings);
        this.brokers = brokers;
        this.disk = disk;
        this.journal = journal;
        watch.start(Duration.ofMillis(500), this::reviveIfEnded);
    }

    /** Changes a setting from the next start on. */
    void set(String name, Object value) {
        settings.put(name, value.toString());
    }

    synchronized Path stateFolder() {
        return disk.resolve("machine-" + machine);
    }

    /** From the next start on it has an empty state folder, as on another machine. */
    synchronized void move() {
        machine++;
    }

    /** Starts it and does not wait. From now on it must run. */
    synchronized void launch() {
        launchToFail();
        mustRun = true;
    }

    void launchToFail() {
        processes.add(program.connector(settings)
                .start(
                        "run",
                        "--bootstrap-servers",
                        brokers,
                        "--state-dir",
                        stateFolder().toString()));
    }

    /** Starts it, and waits until it reads from the server. */
    void start() {
        launch();
        awaitLog("streaming from slot");
    }

    void awaitLog(String... alternatives) {
        Waits.until(
                "pg-capture logs " + List.of(alternatives),
                () -> Stream.of(alternatives).anyMatch(process().log()::contains));
    }

    /** The process, which may end from now on. */
    synchronized ChildProcess release() {
        reviveIfEnded();
        mustRun = false;
        return process();
    }

    /** Waits until it ends by itself, with a failure that has these words. Anything else is a violation. */
    void expectStop(Duration limit, String... words) {
        ChildProcess process = process();
        if (!Waits.within(limit, () -> !process.isAlive())) {
            journal.report(Line.STOPS_AND_SAYS_WHY, "pg-capture has not stopped for " + List.of(words));
            process.kill();
        } else if (process.awaitExit() != 1 || !Stream.of(words).allMatch(lastWords()::contains)) {
            journal.report(Line.STOPS_AND_SAYS_WHY, "pg-capture does not name " + List.of(words) + ": " + lastWords());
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
