package io.tailrace.bench.pg;

import static io.tailrace.bench.measure.Measure.atLeast;
import static io.tailrace.bench.measure.Measure.atMost;
import static io.tailrace.bench.pg.Contender.DEBEZIUM;
import static io.tailrace.bench.pg.Contender.TAILRACE;

import io.tailrace.bench.measure.Latency;
import io.tailrace.bench.measure.Plan;
import io.tailrace.bench.measure.Report;
import io.tailrace.bench.measure.Usage;
import io.tailrace.bench.pg.Track.Result;
import io.tailrace.testkit.Kafka;
import io.tailrace.testkit.PostgresDatabase;
import io.tailrace.testkit.PostgresServer;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/** The measures of pg-capture. Each round runs Tailrace and then its reference, on the same WAL. */
public final class PostgresBench {
    public static final List<String> NAMES = List.of(
            "stream",
            "snapshot",
            "parallel-snapshot",
            "exactly-once",
            "connect",
            "launch",
            "tenfold",
            "schemas",
            "unwrap",
            "single-rows",
            "updates",
            "large-values",
            "wide",
            "tables",
            "tenfold-tables",
            "latency",
            "idle");

    private static final String RATE = "rows/s";
    private static final String CPU = "s per million rows";
    private static final String PEER = "Debezium";
    private static final int ROWS = 3_000_000;

    /** What Tailrace goes over to by itself, when its buffer lacks a batch for each topic. */
    private static final Map<String, String> SMALL_BATCHES = Map.of(
            Contender.WORKER + "producer.batch.size", "16384", Contender.WORKER + "producer.compression.type", "none");

    private final Plan plan;
    private final PostgresServer server;
    private final Kafka kafka;
    private final Report report;

    private PostgresBench(Plan plan, PostgresServer server, Kafka kafka, Report report) {
        this.plan = plan;
        this.server = server;
        this.kafka = kafka;
        this.report = report;
    }

    public static void run(Plan plan, Kafka kafka, Report report) {
        if (NAMES.stream().anyMatch(plan::has)) {
            try (PostgresServer server = new PostgresServer(
                    "shared_buffers = 1GB",
                    "max_wal_size = 8GB",
                    "autovacuum = off",
                    "max_locks_per_transaction = 256")) {
                new PostgresBench(plan, server, kafka, report).runAll();
            }
        }
    }

    private void runAll() {
        on(
                Workload.inserts(plan.scaled(ROWS), 1000),
                this::measureMain,
                "stream",
                "snapshot",
                "parallel-snapshot",
                "exactly-once",
                "connect",
                "launch");
        if (plan.has("tenfold")) {
            try (Track usual = new Track(server, kafka, Workload.inserts(plan.scaled(ROWS), 1000))) {
                measureTenfold(usual);
            }
        }
        on(
                Workload.inserts(plan.scaled(ROWS / 3), 1000),
                track -> {
                    compare(
                            "schemas",
                            "Records with schemas",
                            1,
                            track,
                            Map.of(
                                    "key.converter",
                                    "org.apache.kafka.connect.json.JsonConverter",
                                    "key.converter.schemas.enable",
                                    "true",
                                    "value.converter",
                                    "org.apache.kafka.connect.json.JsonConverter",
                                    "value.converter.schemas.enable",
                                    "true"));
                    compare(
                            "unwrap",
                            "The unwrap transform",
                            2.5,
                            track,
                            Map.of(
                                    "transforms",
                                    "unwrap",
                                    "transforms.unwrap.type",
                                    "io.debezium.transforms.ExtractNewRecordState"));
                },
                "schemas",
                "unwrap");
        on(Workload.inserts(plan.scaled(ROWS / 5), 1), this::measureSingleRows, "single-rows");
        compareOn("updates", "Updates and deletes", Workload.updatesAndDeletes(plan.scaled(ROWS / 5)));
        for (String encoding : List.of("base64", "hex")) {
            // With fewer passes, the timed half begins while the capturing JVM and the broker are still compiling.
            on(
                    Workload.besideLargeValues(plan.scaled(ROWS / 60), 30, encoding),
                    track -> measureLargeValues(track, encoding),
                    "large-values");
        }
        compareOn("wide", "100 columns", Workload.wide(plan.scaled(ROWS / 10)));
        on(Workload.manyTables(plan.scaled(ROWS / 3), 1000), this::measureTables, "tables");
        if (plan.has("tenfold-tables")) {
            measureTenfoldTables();
        }
        for (int round = 0; round < plan.rounds() && plan.has("latency"); round++) {
            report.add(
                    atMost(1 / 3.0, "Insert to consumer, p99", "ms", PEER), latency(TAILRACE), ofPeer(this::latency));
        }
        on(
                Workload.inserts(1000, 1000),
                track -> report.add(atMost(0.01, "An idle connector", "cores", "one core"), idleCores(track), 1),
                "idle");
    }

    /** Loads a workload if any of these measures is wanted, and takes the rounds. */
    private void on(Workload workload, Consumer<Track> round, String... names) {
        if (Stream.of(names).anyMatch(plan::has)) {
            try (Track track = new Track(server, kafka, workload)) {
                for (int number = 0; number < plan.rounds(); number++) {
                    round.accept(track);
                }
            }
        }
    }

    private void measureMain(Track track) {
        if (Stream.of("stream", "exactly-once", "connect").anyMatch(plan::has)) {
            measureStream(track);
        }
        if (plan.has("snapshot")) {
            Map<String, String> initial = Map.of("snapshot.mode", "initial");
            Result own = track.race(TAILRACE, initial, plan.profiling("snapshot"));
            Result peer = racePeer(track, initial);
            report.add(atLeast(2.5, "Snapshot", RATE, PEER), own.rowsPerSecond(), peer.rowsPerSecond());
            report.add(
                    atLeast(Double.NaN, "Snapshot", RATE, "COPY alone"),
                    own.rowsPerSecond(),
                    track.copiedRowsPerSecond());
            report.add(
                    atMost(0.25, "Snapshot, CPU", CPU, PEER), own.cpuSecondsPerMillion(), peer.cpuSecondsPerMillion());
        }
        if (plan.has("parallel-snapshot")) {
            measureParallelSnapshot(track);
        }
        // A launch is short, so one would mostly show the machine's noise.
        for (int turn = 0; turn < 3 && plan.has("launch"); turn++) {
            Function<Contender, Double> launch = contender -> track.with(
                    contender,
                    Map.of(),
                    List.of(),
                    run -> (run.topics().await(1, run.process()).nanos() - run.launchNanos()) / 1e9);
            report.add(atMost(0.5, "Launch to first record", "s", PEER), launch.apply(TAILRACE), ofPeer(launch));
        }
    }

    private void measureStream(Track track) {
        Result own = track.race(TAILRACE, Map.of(), plan.profiling("stream"));
        if (plan.has("exactly-once")) {
            report.add(
                    atLeast(0.85, "Streaming exactly once", RATE, "at least once"),
                    track.race(TAILRACE, Map.of("exactly.once", "true"), plan.profiling("exactly-once"))
                            .rowsPerSecond(),
                    own.rowsPerSecond());
        }
        Result peer = plan.has("stream") || plan.has("connect") ? racePeer(track, Map.of()) : Result.NONE;
        if (plan.has("stream")) {
            double limit = track.streamedRowsPerSecond();
            report.add(atLeast(Double.NaN, "Streaming", RATE, PEER), own.rowsPerSecond(), peer.rowsPerSecond());
            report.add(atLeast(Double.NaN, "Streaming", RATE, "pg_recvlogical"), own.rowsPerSecond(), limit);
            report.add(
                    atLeast(1, "Streaming", RATE, "the lower of 3 × Debezium and 0.9 × pg_recvlogical"),
                    own.rowsPerSecond(),
                    Math.min(3 * peer.rowsPerSecond(), 0.9 * limit));
            report.add(
                    atMost(0.25, "Streaming, CPU", CPU, PEER), own.cpuSecondsPerMillion(), peer.cpuSecondsPerMillion());
            report.add(
                    atMost(Double.NaN, "Streaming, peak resident memory", "MB", PEER),
                    own.residentMegabytes(),
                    peer.residentMegabytes());
        }
        if (plan.has("connect")) {
            report.add(
                    atLeast(2.5, "On Kafka Connect", RATE, PEER),
                    track.race(Contender.TAILRACE_ON_CONNECT, Map.of(), plan.profiling("connect"))
                            .rowsPerSecond(),
                    peer.rowsPerSecond());
        }
    }

    private void measureSingleRows(Track track) {
        String title = "Single-row transactions";
        double own =
                track.race(TAILRACE, Map.of(), plan.profiling("single-rows")).rowsPerSecond();
        double peer = racePeer(track, Map.of()).rowsPerSecond();
        double limit = track.streamedRowsPerSecond();
        report.add(atLeast(Double.NaN, title, RATE, PEER), own, peer);
        report.add(atLeast(Double.NaN, title, RATE, "pg_recvlogical"), own, limit);
        report.add(
                atLeast(1, title, RATE, "the lower of 2 × Debezium and 0.95 × pg_recvlogical"),
                own,
                Math.min(2 * peer, 0.95 * limit));
    }

    /** The busiest thread is the stage that would limit a snapshot on a machine with more cores. */
    private void measureParallelSnapshot(Track track) {
        Map<String, String> settings = Map.of("snapshot.mode", "initial", "snapshot.max.threads", "8");
        Map<String, Double> seconds = track.with(TAILRACE, settings, plan.profiling("parallel-snapshot"), run -> {
            run.topics().await(plan.scaled(ROWS) / 4, run.process());
            Map<String, Double> before = Usage.cpuSecondsByThread(run.process());
            run.topics().await(plan.scaled(ROWS) * 3L / 4, run.process());
            Map<String, Double> spent = Usage.cpuSecondsByThread(run.process());
            spent.replaceAll((thread, total) -> total - before.getOrDefault(thread, 0.0));
            return spent;
        });
        report.add(
                atMost(
                        0.2,
                        "A snapshot with 8 threads, CPU of the busiest thread",
                        "s",
                        "all of Tailrace's own threads"),
                Collections.max(seconds.values()),
                seconds.values().stream().mapToDouble(Double::doubleValue).sum());
    }

    private void measureLargeValues(Track track, String encoding) {
        Map<String, String> reselect = Map.of(
                "post.processors",
                "reselector",
                "post.processors.reselector.type",
                "io.debezium.processors.reselect.ReselectColumnsPostProcessor",
                "post.processors.reselector.reselect.null.values",
                "false",
                // These values do not shrink, so Tailrace stops compressing them by itself.
                Contender.WORKER + "producer.compression.type",
                "none",
                Contender.WORKER + "producer.send.buffer.bytes",
                "-1");
        Result own = track.race(TAILRACE, Map.of(), plan.profiling("large-values"));
        Result peer = racePeer(track, reselect);
        report.add(
                atLeast(3, "Updates beside 8 kB of " + encoding, RATE, PEER),
                own.rowsPerSecond(),
                peer.rowsPerSecond());
    }

    private void measureTables(Track track) {
        Result own = track.race(TAILRACE, Map.of(), plan.profiling("tables"));
        Result peer = racePeer(track, SMALL_BATCHES);
        report.add(atLeast(1, "1,000 tables", RATE, PEER), own.rowsPerSecond(), peer.rowsPerSecond());
        // Each new topic costs round trips, which the second half does not show.
        report.add(atMost(1 / 2.5, "1,000 tables, launch to last record", "s", PEER), own.seconds(), peer.seconds());
        report.add(
                atLeast(0.85, "1,000 tables exactly once", RATE, "at least once"),
                track.race(TAILRACE, Map.of("exactly.once", "true"), plan.profiling("tables-exactly-once"))
                        .rowsPerSecond(),
                own.rowsPerSecond());
    }

    /** One round, since it takes ten times as long. */
    private void measureTenfold(Track usual) {
        try (Track tenfold = new Track(server, kafka, Workload.inserts(10 * plan.scaled(ROWS), 1000))) {
            for (String mode : List.of("no_data", "initial")) {
                Map<String, String> settings = Map.of("snapshot.mode", mode);
                String title = (mode.equals("initial") ? "Snapshot of" : "Streaming") + " ten times the rows";
                Result small = usual.race(TAILRACE, settings, List.of());
                Result large = tenfold.race(TAILRACE, settings, List.of());
                report.add(
                        atLeast(Double.NaN, title, RATE, "the usual rows"),
                        large.rowsPerSecond(),
                        small.rowsPerSecond());
                report.add(
                        atMost(Double.NaN, title + ", live heap", "MB", "the usual rows"),
                        large.liveMegabytes(),
                        small.liveMegabytes());
                report.add(
                        atMost(Double.NaN, title + ", peak resident memory", "MB", "the usual rows"),
                        large.residentMegabytes(),
                        small.residentMegabytes());
            }
        }
    }

    /** One round, in which each table has as many rows at either size. */
    private void measureTenfoldTables() {
        List<Result> results = Stream.of(1000, 10_000)
                .map(tables -> {
                    try (Track track = new Track(server, kafka, Workload.manyTables(tables * 20, tables))) {
                        List<String> options = new ArrayList<>(plan.profiling("tables-" + tables));
                        // Ten thousand tables do not fit in the usual heap.
                        options.add("-Xmx512m");
                        return track.race(TAILRACE, Map.of(), options);
                    }
                })
                .toList();
        String title = "10,000 tables, ";
        report.add(
                atMost(Double.NaN, title + "launch to last record", "s", "1,000 tables"),
                results.get(1).seconds(),
                results.get(0).seconds());
        report.add(
                atMost(Double.NaN, title + "live heap", "MB", "1,000 tables"),
                results.get(1).liveMegabytes(),
                results.get(0).liveMegabytes());
    }

    private void compareOn(String name, String title, Workload workload) {
        on(workload, track -> compare(name, title, 1, track, Map.of()), name);
    }

    private void compare(String name, String title, double target, Track track, Map<String, String> settings) {
        if (plan.has(name)) {
            report.add(
                    atLeast(target, title, RATE, PEER),
                    track.race(TAILRACE, settings, plan.profiling(name)).rowsPerSecond(),
                    racePeer(track, settings).rowsPerSecond());
        }
    }

    private Result racePeer(Track track, Map<String, String> settings) {
        return plan.withPeer() ? track.race(DEBEZIUM, settings, List.of()) : Result.NONE;
    }

    private double ofPeer(Function<Contender, Double> measurement) {
        return plan.withPeer() ? measurement.apply(DEBEZIUM) : Double.NaN;
    }

    private double latency(Contender contender) {
        try (Track track = new Track(server, kafka, Workload.inserts(0, 1))) {
            return track.with(contender, Map.of(), List.of(), run -> {
                track.database().await("SELECT count(*) = 1 FROM pg_stat_replication WHERE state = 'streaming'");
                return Latency.p99Millis(run.topics(), plan.scaled(30_000), () -> inserter(track.database()));
            });
        }
    }

    /** The time counts from before the insert. */
    private static Latency.Writer inserter(PostgresDatabase db) {
        try {
            Connection connection = db.connect();
            PreparedStatement insert = connection.prepareStatement(
                    "INSERT INTO t VALUES (txid_current(), 1, 9.99, now(), ?, repeat('x', 100), true, '{\"tag\": \"t1\", \"rank\": 1}')");
            return text -> {
                long startNanos = System.nanoTime();
                insert.setString(1, text);
                insert.execute();
                return startNanos;
            };
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    private double idleCores(Track track) {
        return track.with(TAILRACE, Map.of(), plan.profiling("idle"), run -> {
            run.topics().await(1000, run.process());
            LockSupport.parkNanos(Duration.ofSeconds(5).toNanos());
            double before = Usage.cpuSeconds(run.process());
            long startNanos = System.nanoTime();
            LockSupport.parkNanos(Duration.ofSeconds(15).toNanos());
            return (Usage.cpuSeconds(run.process()) - before) / Usage.secondsSince(startNanos);
        });
    }
}
