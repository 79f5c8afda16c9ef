package io.tailrace.bench.es;

import static io.tailrace.bench.measure.Measure.atLeast;

import io.tailrace.bench.measure.Plan;
import io.tailrace.bench.measure.Report;
import io.tailrace.testkit.Distribution;
import io.tailrace.testkit.ElasticsearchNode;
import io.tailrace.testkit.KafkaBroker;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/**
 * What the plugin costs an index that is not captured. Two new nodes get the same work, so that their compilers are
 * equally warm, and take turns.
 */
final class UncapturedBench {
    static final String NAME = "es-uncaptured";

    private static final int SHARDS = 2;
    private static final String BARE = "a node without the plugin";

    /** In documents a second. */
    private record Rates(double inserts, double changes) {}

    private final Bulks inserts;
    private final Bulks changes;

    private UncapturedBench(int documents) {
        this.inserts = new Bulks(documents);
        this.changes = Bulks.changing(documents);
    }

    static void run(Plan plan, KafkaBroker kafka, Report report) {
        try (ElasticsearchNode withPlugin = ElasticsearchNode.single(Distribution.underTest(), Map.of());
                ElasticsearchNode without = ElasticsearchNode.single(Distribution.underTest(), Map.of())) {
            without.removePlugin();
            for (ElasticsearchNode node : List.of(withPlugin, without)) {
                ElasticsearchBench.HEAP.forEach(node::addJvmOption);
                node.start();
            }
            UncapturedBench bench = new UncapturedBench(plan.scaled(300_000));
            Indices own = new Indices(kafka, withPlugin);
            Indices bare = new Indices(kafka, without);
            for (int warmUp = 0; warmUp < 4; warmUp++) {
                bench.measure(own);
                bench.measure(bare);
            }
            for (int round = 0; round < plan.rounds(); round++) {
                // In this order, a steady drift of the machine favours neither node.
                List<Rates> runs =
                        Stream.of(own, bare, bare, own).map(bench::measure).toList();
                add(report, "Indexing without capture", runs, Rates::inserts);
                add(report, "Updates and deletes without capture", runs, Rates::changes);
            }
        }
    }

    private Rates measure(Indices indices) {
        return indices.on(
                SHARDS,
                Indices.PLAIN,
                index -> new Rates(indices.indexing(inserts, index), indices.indexing(changes, index)));
    }

    private static void add(Report report, String name, List<Rates> runs, ToDoubleFunction<Rates> rate) {
        double[] rates = runs.stream().mapToDouble(rate).toArray();
        report.add(atLeast(0.99, name, "documents/s", BARE), (rates[0] + rates[3]) / 2, (rates[1] + rates[2]) / 2);
    }
}
