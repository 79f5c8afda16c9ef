package io.tailrace.bench.es;

import static io.tailrace.bench.measure.Measure.atLeast;

import io.tailrace.bench.measure.Plan;
import io.tailrace.bench.measure.Report;
import io.tailrace.testkit.ElasticsearchCluster;
import io.tailrace.testkit.KafkaBroker;
import java.util.Map;
import java.util.stream.IntStream;

/** What fenced delivery costs where it is the default: in a cluster, with many shards. */
final class FencingBench {
    static final String NAME = "es-cluster";

    private static final int NODES = 2;
    private static final int SHARDS = 100;

    private final Indices indices;
    private final Bulks bulks;

    private FencingBench(Indices indices, Bulks bulks) {
        this.indices = indices;
        this.bulks = bulks;
    }

    static void run(Plan plan, KafkaBroker kafka, Report report) {
        try (ElasticsearchCluster cluster = new ElasticsearchCluster(
                NODES,
                Map.of("indices.cdc.bootstrap.servers", kafka.address()),
                node -> plan.profiling("elasticsearch-" + node.name()).forEach(node::addJvmOption))) {
            FencingBench bench = new FencingBench(new Indices(kafka, cluster.node(0)), new Bulks(plan.scaled(150_000)));
            for (int warmUp = 0; warmUp < 3; warmUp++) {
                bench.byDefault();
                bench.unfenced();
            }
            double before = bench.unfenced();
            for (int round = 0; round < plan.rounds(); round++) {
                double fenced = bench.byDefault();
                double after = bench.unfenced();
                report.add(
                        atLeast(
                                0.95,
                                "Fenced indexing into " + SHARDS + " shards on " + NODES + " nodes",
                                "documents/s",
                                "unfenced"),
                        fenced,
                        (before + after) / 2);
                before = after;
            }
            IntStream.range(0, NODES)
                    .forEach(node -> cluster.node(node).process().stop());
        }
    }

    private double byDefault() {
        return indices.on(SHARDS, Indices.CAPTURED, index -> indices.delivering(bulks, index));
    }

    private double unfenced() {
        return indices.with("exactly.once", "false", this::byDefault);
    }
}
