package io.tailrace.bench.es;

import static io.tailrace.bench.measure.Measure.atLeast;
import static io.tailrace.bench.measure.Measure.atMost;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.bench.es.Indices.Index;
import io.tailrace.bench.measure.Latency;
import io.tailrace.bench.measure.Plan;
import io.tailrace.bench.measure.Report;
import io.tailrace.testkit.Distribution;
import io.tailrace.testkit.ElasticsearchNode;
import io.tailrace.testkit.KafkaBroker;
import io.tailrace.testkit.Rest;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** The measures of the plugin, on one node with default settings. Each run has a new index and topic. */
public final class ElasticsearchBench {
    private static final List<String> ON_ONE_NODE = List.of(
            "es-indexing",
            "es-updates",
            "es-exactly-once",
            "es-outage",
            "es-history",
            "es-latency",
            "es-fenced-latency",
            "es-shards",
            BacklogBench.NAME);

    public static final List<String> NAMES = Stream.concat(
                    ON_ONE_NODE.stream(), Stream.of(FencingBench.NAME, UncapturedBench.NAME))
            .toList();

    static final List<String> HEAP = List.of("-Xms2g", "-Xmx2g");

    private static final String RATE = "documents/s";
    private static final String OFF = "capture off";
    private static final String LATENCY = "Write to consumer, p99";
    private static final int SHARDS = 2;

    private final Plan plan;
    private final KafkaBroker kafka;
    private final ElasticsearchNode node;
    private final Rest rest;
    private final Report report;
    private final Bulks bulks;
    private final Indices indices;

    /** In documents a second. */
    private record Replay(double catchUp, double backfill) {}

    /** In documents a second and megabytes. */
    private record Spread(double rate, double heap) {}

    private ElasticsearchBench(Plan plan, KafkaBroker kafka, ElasticsearchNode node, Report report) {
        this.plan = plan;
        this.kafka = kafka;
        this.node = node;
        this.rest = node.rest();
        this.report = report;
        this.indices = new Indices(kafka, node);
        this.bulks = new Bulks(plan.scaled(300_000));
    }

    public static void run(Plan plan, KafkaBroker kafka, Report report) {
        if (ON_ONE_NODE.stream().anyMatch(plan::has)) {
            try (ElasticsearchNode node = ElasticsearchNode.single(
                    Distribution.underTest(), Map.of("indices.cdc.bootstrap.servers", kafka.address()))) {
                HEAP.forEach(node::addJvmOption);
                plan.profiling("elasticsearch").forEach(node::addJvmOption);
                node.start();
                new ElasticsearchBench(plan, kafka, node, report).runAll();
                node.process().stop();
            }
        }
        if (plan.has(FencingBench.NAME)) {
            FencingBench.run(plan, kafka, report);
        }
        if (plan.has(UncapturedBench.NAME)) {
            UncapturedBench.run(plan, kafka, report);
        }
    }

    private void runAll() {
        // The node's and the broker's compilers take about two million documents to settle.
        for (int warmUp = 0; warmUp < 8; warmUp++) {
            captured(SHARDS);
        }
        if (plan.has("es-exactly-once")) {
            exactlyOnce();
        }
        if (plan.has("es-history")) {
            on(SHARDS, true, this::replay);
        }
        for (int round = 0; round < plan.rounds(); round++) {
            measureThroughput();
        }
        if (plan.has("es-updates")) {
            measureUpdates();
        }
        if (plan.has("es-latency")) {
            measureLatency();
        }
        if (plan.has("es-fenced-latency")) {
            measureFencedLatency();
        }
        if (plan.has("es-shards")) {
            // One round, since a thousand shards take minutes.
            Bulks few = new Bulks(plan.scaled(50_000));
            List.of(10, 100, 1000).forEach(shards -> measureShards(shards, few));
        }
        if (plan.has(BacklogBench.NAME)) {
            new BacklogBench(plan, node, indices).run(report);
        }
    }

    /** Each reference is the mean of a run before and one after, so that a drift of the node favours neither side. */
    private void measureThroughput() {
        if (Stream.of("es-indexing", "es-outage", "es-history").anyMatch(plan::has)) {
            double before = on(SHARDS, false, this::indexing);
            double captured = plan.has("es-indexing") ? captured(SHARDS) : Double.NaN;
            double outage = plan.has("es-outage") ? on(SHARDS, true, this::outage) : Double.NaN;
            double off = (before + on(SHARDS, false, this::indexing)) / 2;
            if (plan.has("es-indexing")) {
                report.add(atLeast(0.88, "Indexing with capture", RATE, OFF), captured, off);
            }
            if (plan.has("es-outage")) {
                report.add(atLeast(0.9, "Indexing while Kafka is down", RATE, OFF), outage, off);
            }
            if (plan.has("es-history")) {
                Replay replay = on(SHARDS, true, this::replay);
                report.add(atLeast(2, "Catch-up from history", RATE, "indexing"), replay.catchUp, off);
                report.add(atLeast(2, "Backfill", RATE, "indexing"), replay.backfill, off);
            }
        }
        if (plan.has("es-exactly-once")) {
            double before = captured(SHARDS);
            report.add(
                    atLeast(0.85, "Indexing, exactly once", RATE, "at least once"),
                    exactlyOnce(),
                    (before + captured(SHARDS)) / 2);
        }
    }

    private void measureLatency() {
        // Single writes take other code than bulks, which is still cold.
        on(SHARDS, true, this::latency);
        for (int round = 0; round < plan.rounds(); round++) {
            double own = on(SHARDS, true, this::latency);
            report.add(
                    atMost(3, LATENCY, "ms", "a bare producer beside the same writes"),
                    own,
                    on(SHARDS, false, index -> bareLatency(index, send -> new SingleWrites(rest, index.name(), send))));
            report.add(
                    atMost(Double.NaN, LATENCY, "ms", "a bare producer on an idle machine"),
                    own,
                    on(SHARDS, false, index -> bareLatency(index, ElasticsearchBench::onlySending)));
        }
    }

    private void measureFencedLatency() {
        fencedLatency();
        for (int round = 0; round < plan.rounds(); round++) {
            report.add(atMost(25, "Fenced write to consumer, p99", "ms", "one millisecond"), fencedLatency(), 1);
        }
    }

    private double fencedLatency() {
        return indices.with("exactly.once", "true", () -> on(SHARDS, true, this::latency));
    }

    /** Each of these changes needs the document's previous version. */
    private void measureUpdates() {
        Bulks changes = Bulks.changing(bulks.documents());
        Map<String, Object> keyed = Indices.capturedWith("cdc.pk.column", Bulks.KEY_COLUMN);
        Map<String, Object> withBefore = Indices.capturedWith("cdc.before", true);
        Stream.of(keyed, withBefore).forEach(warmUp -> changing(warmUp, changes));
        double before = changing(Indices.PLAIN, changes);
        for (int round = 0; round < plan.rounds(); round++) {
            double keyedRate = changing(keyed, changes);
            double beforeRate = changing(withBefore, changes);
            double after = changing(Indices.PLAIN, changes);
            double off = (before + after) / 2;
            report.add(atLeast(0.75, "Updates and deletes with a key column", RATE, OFF), keyedRate, off);
            report.add(atLeast(0.75, "Updates and deletes with `before`", RATE, OFF), beforeRate, off);
            before = after;
        }
    }

    /** The index is opened again once it is filled, so that no key is still cached from the inserts. */
    private double changing(Map<String, Object> capture, Bulks changes) {
        return indices.on(SHARDS, capture, index -> {
            rateUnder(capture, bulks, index);
            rest.post("/" + index.name() + "/_close?wait_for_active_shards=1", "");
            rest.post("/" + index.name() + "/_open", "");
            return rateUnder(capture, changes, index);
        });
    }

    private double rateUnder(Map<String, Object> capture, Bulks load, Index index) {
        return capture.isEmpty() ? indices.indexing(load, index) : indices.delivering(load, index);
    }

    private double exactlyOnce() {
        return indices.with("exactly.once", "true", () -> captured(SHARDS));
    }

    /** Until the last record is in Kafka. */
    private double captured(int shards) {
        return on(shards, true, index -> indices.delivering(bulks, index));
    }

    private double indexing(Index index) {
        return indices.indexing(bulks, index);
    }

    private double outage(Index index) {
        kafka.process().pause();
        double rate = indexing(index);
        kafka.process().resume();
        index.topic().await(bulks.documents(), node.process());
        return rate;
    }

    /** The feed is paused and has no buffer while the documents are indexed, so all of them come from history. */
    private Replay replay(Index index) {
        indices.setPaused(index, true);
        indices.with("capture.buffer.size", "0", () -> indexing(index));
        return new Replay(
                rateAfter(index, () -> indices.setPaused(index, false)),
                rateAfter(index, () -> rest.post("/" + index.name() + "/_cdc/snapshot", "")));
    }

    private double rateAfter(Index index, Runnable command) {
        long records = index.topic().read().records() + bulks.documents();
        return bulks.rateOf(() -> {
            command.run();
            index.topic().await(records, node.process());
        });
    }

    private void measureShards(int shards, Bulks load) {
        Function<Index, Spread> plain = index -> withHeap(indices.indexing(load, index));
        Spread before = on(shards, false, plain);
        Function<Index, Spread> captured = index -> withHeap(indices.delivering(load, index));
        Spread on = on(shards, true, captured);
        Spread marked = indices.on(shards, Indices.capturedWith("cdc.events.topic", "events"), captured);
        Spread after = on(shards, false, plain);
        Spread off = new Spread((before.rate + after.rate) / 2, (before.heap + after.heap) / 2);
        report.add(atLeast(0.85, "Indexing into " + shards + " shards", RATE, OFF), on.rate, off.rate);
        report.add(atMost(Double.NaN, "Live heap with " + shards + " shards", "MB", OFF), on.heap, off.heap);
        report.add(
                atLeast(Double.NaN, "Indexing into " + shards + " shards with markers", RATE, OFF),
                marked.rate,
                off.rate);
        report.add(
                atMost(Double.NaN, "Live heap with " + shards + " shards and markers", "MB", OFF),
                marked.heap,
                off.heap);
    }

    private Spread withHeap(double rate) {
        return new Spread(rate, indices.liveMegabytes());
    }

    /** The time counts from when the write is acknowledged. */
    private double latency(Index index) {
        double millis = Latency.p99Millis(
                index.topic(), plan.scaled(30_000), () -> new SingleWrites(rest, index.name(), document -> {}));
        if (millis > 1000) {
            System.err.println("Delivery has stalled. The node says:\n" + rest.get("/_cdc/stats") + "\n"
                    + node.process().log());
        }
        return millis;
    }

    /** {@code writers} hand each document to a producer that does not linger. */
    @SuppressWarnings("FutureReturnValueIgnored") // A record that does not arrive fails the measure.
    private double bareLatency(Index index, Function<Consumer<byte[]>, Latency.Writer> writers) {
        try (KafkaProducer<byte[], byte[]> producer = new KafkaProducer<>(
                Map.of("bootstrap.servers", kafka.address(), "linger.ms", 0),
                new ByteArraySerializer(),
                new ByteArraySerializer())) {
            return Latency.p99Millis(
                    index.topic(),
                    plan.scaled(30_000),
                    () -> writers.apply(document -> producer.send(new ProducerRecord<>(index.name(), document))));
        }
    }

    private static Latency.Writer onlySending(Consumer<byte[]> send) {
        Random random = new Random(1);
        return text -> {
            byte[] document = Bulks.document(1, random, text).getBytes(UTF_8);
            long startNanos = System.nanoTime();
            send.accept(document);
            return startNanos;
        };
    }

    private <T> T on(int shards, boolean captured, Function<Index, T> measurement) {
        return indices.on(shards, captured ? Indices.CAPTURED : Indices.PLAIN, measurement);
    }
}
