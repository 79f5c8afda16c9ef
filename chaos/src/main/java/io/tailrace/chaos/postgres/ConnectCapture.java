package io.tailrace.chaos.postgres;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import io.tailrace.chaos.check.Violation.Line;
import io.tailrace.chaos.rig.Brokers;
import io.tailrace.chaos.rig.Journal;
import io.tailrace.chaos.rig.Repeater;
import io.tailrace.chaos.rig.Waits;
import io.tailrace.testkit.ConnectWorker;
import io.tailrace.testkit.Json;
import io.tailrace.testkit.Kafka;
import io.tailrace.testkit.Project;
import io.tailrace.testkit.Rest;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Two workers of Kafka Connect, which reach the brokers through the proxies. A worker fails a task for causes of its own,
 * such as a transaction that timed out. That is no violation, and the task is restarted as an operator would.
 */
final class ConnectCapture implements Capture {
    static final String HEARTBEATS = "__debezium-heartbeat." + Servers.DATABASE;
    private static final String NAME = Servers.DATABASE;

    private final Settings settings;
    private final String brokers;
    private final boolean exactlyOnce;
    private final Journal journal;
    private final List<ConnectWorker> workers;
    private final Repeater watch = new Repeater();
    private volatile List<Integer> logLengthsAtLaunch = List.of(0, 0);
    private volatile @Nullable ConnectWorker victim;
    private boolean mustRun;

    ConnectCapture(Settings settings, Brokers brokers, boolean exactlyOnce, Journal journal) {
        this.settings = settings;
        this.brokers = brokers.proxiedAddress();
        this.exactlyOnce = exactlyOnce;
        this.journal = journal;
        Map<String, String> overrides = new HashMap<>();
        for (String store : List.of("config", "offset", "status")) {
            overrides.put(store + ".storage.replication.factor", Integer.toString(brokers.count()));
        }
        overrides.put("offset.flush.interval.ms", "1000");
        overrides.put("exactly.once.source.support", exactlyOnce ? "enabled" : "disabled");
        // With a folder each, a crash of a worker and of the server would be a cause for a report in most rounds.
        overrides.put(ConnectWorker.TMPDIR, System.getProperty("java.io.tmpdir"));
        Kafka kafka = new Kafka(this.brokers);
        workers = Stream.generate(
                        () -> Waits.meanwhile(() -> new ConnectWorker(kafka, Project.version("kafka"), overrides)))
                .limit(2)
                .toList()
                .stream()
                .map(CompletableFuture::join)
                .toList();
        watch.start(Duration.ofMillis(500), this::reviveIfFailed);
    }

    @Override
    public List<String> options() {
        return List.of();
    }

    /** A worker that no fault has hold of. */
    private ConnectWorker spared() {
        return workers.get(workers.get(0).equals(victim) ? 1 : 0);
    }

    private void request(String method, String path) {
        Waits.insist(method + " " + path, () -> spared().request(method, NAME + path, ""));
    }

    @Override
    public void launch() {
        launchToFail();
        synchronized (this) {
            mustRun = true;
        }
    }

    @Override
    public void launchToFail() {
        logLengthsAtLaunch =
                workers.stream().map(worker -> worker.process().log().length()).toList();
        Map<String, String> config = settings.copy();
        config.put("producer.override.bootstrap.servers", brokers);
        config.put("producer.override.enable.idempotence", "true");
        config.put("exactly.once.support", exactlyOnce ? "required" : "requested");
        Waits.insist("the connector is posted", () -> spared().put(config));
        request("PUT", "/resume");
    }

    @Override
    public boolean hasLogged(String text) {
        return IntStream.range(0, workers.size())
                .anyMatch(number ->
                        workers.get(number).process().log().indexOf(text, logLengthsAtLaunch.get(number)) >= 0);
    }

    /** A killed worker's successor would go on with the old settings, so this always stops the connector. */
    @Override
    public void end(boolean kill) {
        release();
        request("PUT", "/stop");
        Waits.until("the connector has stopped", () -> {
            JsonNode status = spared().rest().get("/connectors/" + NAME + "/status");
            return status.at("/connector/state").asText().equals("STOPPED")
                    && status.path("tasks").isEmpty();
        });
    }

    private void afflictActive(Consumer<ConnectWorker> fault) {
        Waits.insist("the task runs", () -> {
            JsonNode task = spared().task(NAME);
            ConnectWorker active = workers.stream()
                    .filter(worker -> task.path("state").asText().equals("RUNNING")
                            && worker.id().equals(task.path("worker_id").asText()))
                    .findAny()
                    .orElseThrow();
            // The watch must not be in the middle of a request to it.
            synchronized (this) {
                victim = active;
            }
        });
        fault.accept(requireNonNull(victim));
        victim = null;
    }

    private void awaitSuccessor() {
        Waits.until(
                "the other worker has the task",
                () -> spared().task(NAME).path("worker_id").asText().equals(spared().id()));
    }

    @Override
    public void crash(Duration hold) {
        afflictActive(worker -> {
            worker.process().kill();
            Waits.pass(hold);
            // A worker that cannot reach Kafka as it starts may end again.
            Waits.insist("the worker is back", worker::restart);
        });
    }

    /** It is too short for the worker to lose its task. */
    @Override
    public void freeze(Duration hold) {
        afflictActive(worker -> Waits.freeze(worker.process(), hold));
    }

    @Override
    public void depose(Duration rivalry) {
        afflictActive(worker -> {
            worker.process().pause();
            awaitSuccessor();
            Waits.pass(Duration.ofSeconds(2));
            worker.process().resume();
            Waits.pass(rivalry);
        });
    }

    @Override
    public synchronized void release() {
        mustRun = false;
    }

    private synchronized void reviveIfFailed() {
        if (mustRun) {
            failure().ifPresent(this::restartAfter);
        }
    }

    private Optional<String> failure() {
        Rest.Response status = spared().rest().send("GET", "/connectors/" + NAME + "/status", "");
        JsonNode task = Json.parse(status.body()).at("/tasks/0");
        return task.path("state").asText().equals("FAILED")
                ? Optional.of(task.path("trace").asText())
                : Optional.empty();
    }

    private void restartAfter(String trace) {
        String causes = trace.lines().filter(line -> !line.startsWith("\t")).collect(joining(" "));
        if (trace.contains("io.tailrace") || trace.contains("OutOfMemoryError")) {
            journal.report(Line.NOTHING_LOST, "the task failed by itself: " + causes);
        } else {
            journal.note("the worker has failed the task, which is now restarted: " + causes);
        }
        request("POST", "/restart?includeTasks=true&onlyFailed=true");
        Waits.within(Duration.ofSeconds(5), () -> failure().isEmpty());
    }

    @Override
    public void expectStop(Duration limit, List<String> words) {
        boolean stopped = Waits.within(limit, () -> {
            Optional<String> failure = failure();
            if (failure.filter(trace -> words.stream().allMatch(trace::contains))
                    .isPresent()) {
                return true;
            }
            failure.ifPresent(this::restartAfter);
            return false;
        });
        if (!stopped) {
            journal.report(Line.STOPS_AND_SAYS_WHY, "the task has not failed for " + words);
        }
        end(false);
    }

    @Override
    public List<String> oversizeWords() {
        return List.of("RecordTooLargeException", "max.request.size");
    }

    /** A connector with no offset and no snapshot goes on from its slot. */
    @Override
    public void moveOffsetTo(String slotLsn) {
        request("DELETE", "/offsets");
        settings.set(Settings.SNAPSHOT_MODE, "no_data");
        acceptRenames(settings);
    }

    @Override
    public String log() {
        return workers.stream().map(worker -> worker.process().log()).collect(joining("=== the other worker\n"));
    }

    @Override
    public void close() {
        watch.stop();
        workers.forEach(ConnectWorker::close);
    }
}
