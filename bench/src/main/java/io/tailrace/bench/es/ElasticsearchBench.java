package io.tailrace.bench.es;

import static io.tailrace.bench.measure.Measure.atLeast;
import static io.tailrace.bench.measure.Measure.atMost;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.bench.measure.Latency;
import io.tailrace.bench.measure.Plan;
import io.tailrace.bench.measure.Report;
import io.tailrace.bench.measure.Topics;
import io.tailrace.bench.measure.Usage;
import io.tailrace.testkit.Distribution;
import io.tailrace.testkit.ElasticsearchNode;
import io.tailrace.testkit.Json;
import io.tailrace.testkit.KafkaBroker;
import io.tailrace.testkit.Rest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.ToDoubleFunction;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** The measures of the plugin, on one node with default settings. Each run has a new index and topic. */
public final class ElasticsearchBench {
    public static final List<String> NAMES =
            List.of("es-indexing", "es-exactly-once", "es-outage", "es-latency", "es-shards");

    private static final String RATE = "documents/s";
    private static final String OFF = "capture off";
    private static final int SHARDS = 2;

    private final Plan plan;
    private final KafkaBroker kafka;
    private final ElasticsearchNode node;
    private final Rest rest;
    private final Report report;
    private final Bulks bulks;
    private int indices;

    private record Index(String name, Topics topic) {}

    private ElasticsearchBench(Plan plan, KafkaBroker kafka, ElasticsearchNode node, Report report) {
        this.plan = plan;
        this.kafka = kafka;
        this.node = node;
        this.rest = node.rest();
        this.report = report;
        this.bulks = new Bulks(plan.scaled(200_000));
    }

    public static void run(Plan plan, KafkaBroker kafka, Report report) {
        if (NAMES.stream().anyMatch(plan::has)) {
            try (ElasticsearchNode node = ElasticsearchNode.single(
                    Distribution.underTest(), Map.of("indices.cdc.bootstrap.servers", kafka.address()))) {
                List.of("-Xms2g", "-Xmx2g").forEach(node::addJvmOption);
                plan.profiling("elasticsearch").forEach(node::addJvmOption);
                node.start();
                new ElasticsearchBench(plan, kafka, node, report).runAll();
                node.process().stop();
            }
        }
    }

    private void runAll() {
        for (int warmUp = 0; warmUp < 3; warmUp++) {
            captured(SHARDS);
        }
        if (plan.has("es-exactly-once")) {
            exactlyOnce();
        }
        if (plan.has("es-outage")) {
            on(SHARDS, true, index -> outage(index, Double.NaN, new Report()));
        }
        for (int round = 0; round < plan.rounds(); round++) {
            measureThroughput();
            if (plan.has("es-latency")) {
                report.add(
                        atMost(3, "Write to consumer, p99", "ms", "a bare producer"),
                        on(SHARDS, true, this::latency),
                        on(1, false, this::bareLatency));
            }
            if (plan.has("es-shards")) {
                List.of(10, 100, 1000).forEach(this::measureShards);
            }
        }
    }

    private void measureThroughput() {
        double off = plan.has("es-indexing") || plan.has("es-outage") ? on(SHARDS, false, this::indexing) : Double.NaN;
        double on = plan.has("es-indexing") || plan.has("es-exactly-once") ? captured(SHARDS) : Double.NaN;
        if (plan.has("es-indexing")) {
            report.add(atLeast(0.85, "Indexing with capture", RATE, OFF), on, off);
        }
        if (plan.has("es-exactly-once")) {
            report.add(atLeast(0.85, "Indexing, exactly once", RATE, "at least once"), exactlyOnce(), on);
        }
        if (plan.has("es-outage")) {
            on(SHARDS, true, index -> outage(index, off, report));
        }
    }

    private double exactlyOnce() {
        setExactlyOnce(true);
        double rate = captured(SHARDS);
        setExactlyOnce(false);
        return rate;
    }

    private void setExactlyOnce(boolean on) {
        rest.put("/_cluster/settings", Json.write(Map.of("persistent", Map.of("indices.cdc.exactly.once", on))));
    }

    /** Until the last record is in Kafka. */
    private double captured(int shards) {
        return on(
                shards,
                true,
                index -> rateOf(() -> {
                    bulks.sendTo(rest, index.name);
                    index.topic.await(bulks.documents(), node.process());
                }));
    }

    private double indexing(Index index) {
        return rateOf(() -> bulks.sendTo(rest, index.name));
    }

    /** Indexes while the broker is frozen, catches up with the buffer off, and backfills the same documents. */
    private double outage(Index index, double off, Report to) {
        kafka.process().pause();
        double during = indexing(index);
        to.add(atLeast(0.9, "Indexing while Kafka is down", RATE, OFF), during, off);
        kafka.process().resume();

        // The first part may come from the capture buffer, so the last third is timed.
        Topics.Reading start = index.topic.await(bulks.documents() * 2L / 3, node.process());
        Topics.Reading end = index.topic.await(bulks.documents(), node.process());
        to.add(atLeast(2, "Catch-up from history", RATE, "indexing"), end.perSecondSince(start), off);
        to.add(
                atLeast(2, "Backfill", RATE, "indexing"),
                rateOf(() -> {
                    rest.post("/" + index.name + "/_cdc/snapshot", "");
                    index.topic.await(end.records() + bulks.documents(), node.process());
                }),
                off);
        return during;
    }

    private void measureShards(int shards) {
        double[] heap = new double[2];
        double off = on(shards, false, index -> withHeap(indexing(index), heap, 0));
        double on = on(
                shards,
                true,
                index -> withHeap(
                        rateOf(() -> {
                            bulks.sendTo(rest, index.name);
                            index.topic.await(bulks.documents(), node.process());
                        }),
                        heap,
                        1));
        report.add(atLeast(Double.NaN, "Indexing into " + shards + " shards", RATE, OFF), on, off);
        report.add(atMost(Double.NaN, "Live heap with " + shards + " shards", "MB", OFF), heap[1], heap[0]);
    }

    private double withHeap(double rate, double[] heap, int slot) {
        rest.post("/_flush", "");
        heap[slot] = LiveHeap.megabytes(rest);
        return rate;
    }

    /** The time counts from when the write is acknowledged. */
    private double latency(Index index) {
        return Latency.p99Millis(index.topic, plan.scaled(30_000), () -> {
            Random random = new Random(1);
            return text -> {
                rest.post("/" + index.name + "/_doc?filter_path=result", Bulks.document(1, random, text));
                return System.nanoTime();
            };
        });
    }

    /** The same writes to an index without capture, each followed by a record from a producer on Kafka's defaults. */
    @SuppressWarnings("FutureReturnValueIgnored") // A record that does not arrive fails the measure.
    private double bareLatency(Index index) {
        try (KafkaProducer<byte[], byte[]> producer = new KafkaProducer<>(
                Map.of("bootstrap.servers", kafka.address(), "linger.ms", 0),
                new ByteArraySerializer(),
                new ByteArraySerializer())) {
            return Latency.p99Millis(index.topic, plan.scaled(30_000), () -> {
                Random random = new Random(1);
                return text -> {
                    String document = Bulks.document(1, random, text);
                    rest.post("/" + index.name + "/_doc?filter_path=result", document);
                    long startNanos = System.nanoTime();
                    producer.send(new ProducerRecord<>(index.name, document.getBytes(UTF_8)));
                    return startNanos;
                };
            });
        }
    }

    private double rateOf(Runnable work) {
        long startNanos = System.nanoTime();
        work.run();
        return bulks.documents() / Usage.secondsSince(startNanos);
    }

    private double on(int shards, boolean captured, ToDoubleFunction<Index> measurement) {
        String name = "bench" + ++indices;
        Map<String, Object> settings = new HashMap<>(Map.of("number_of_shards", shards, "number_of_replicas", 0));
        if (captured) {
            settings.putAll(Map.of("cdc.enabled", true, "cdc.topic", name));
        }
        try (Topics topic = new Topics(kafka, List.of(name))) {
            rest.put("/" + name + "?timeout=170s", Json.write(Map.of("settings", settings)));
            double result = measurement.applyAsDouble(new Index(name, topic));
            rest.delete("/" + name + "?timeout=170s");
            return result;
        }
    }
}
