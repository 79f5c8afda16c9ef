package io.tailrace.bench.es;

import static io.tailrace.bench.measure.Measure.atLeast;
import static io.tailrace.bench.measure.Measure.atMost;

import io.tailrace.bench.es.Indices.Index;
import io.tailrace.bench.measure.Plan;
import io.tailrace.bench.measure.Report;
import io.tailrace.testkit.ElasticsearchNode;
import io.tailrace.testkit.Rest;

/** What a backlog of updates costs on an index with a key column, whose shards keep and look up every previous version. */
final class BacklogBench {
    static final String NAME = "es-backlog";

    private static final int DOCUMENTS = 250_000;
    private static final int USUAL_PASSES = 4;

    private final ElasticsearchNode node;
    private final Rest rest;
    private final Indices indices;
    private final Bulks bulks;

    private record Costs(double diskBytesPerUpdate, double liveMegabytes, double catchUpRate) {}

    BacklogBench(Plan plan, ElasticsearchNode node, Indices indices) {
        this.node = node;
        this.rest = node.rest();
        this.indices = indices;
        this.bulks = new Bulks(plan.scaled(DOCUMENTS));
    }

    /** One round, with a million updates and with ten million. */
    void run(Report report) {
        Costs usual = measure(USUAL_PASSES);
        Costs tenfold = measure(10 * USUAL_PASSES);
        String title = "A backlog of ten times the updates, ";
        String reference = "the usual backlog";
        report.add(
                atMost(Double.NaN, title + "disk", "bytes per update", reference),
                tenfold.diskBytesPerUpdate,
                usual.diskBytesPerUpdate);
        report.add(
                atMost(Double.NaN, title + "live heap", "MB", reference), tenfold.liveMegabytes, usual.liveMegabytes);
        report.add(
                atLeast(Double.NaN, title + "catch-up", "documents/s", reference),
                tenfold.catchUpRate,
                usual.catchUpRate);
    }

    /** Each pass replaces every document while capture is paused. */
    private Costs measure(int passes) {
        return indices.on(2, Indices.capturedWith("cdc.pk.column", Bulks.KEY_COLUMN), index -> {
            indices.delivering(bulks, index);
            long bytesBefore = flushedBytes(index);
            indices.setPaused(index, true);
            for (int pass = 0; pass < passes; pass++) {
                bulks.sendTo(rest, index.name());
            }
            long updates = (long) passes * bulks.documents();
            double bytesPerUpdate = (flushedBytes(index) - bytesBefore) / (double) updates;
            double liveMegabytes = indices.liveMegabytes();
            double rate = passes
                    * bulks.rateOf(() -> {
                        indices.setPaused(index, false);
                        index.topic().await(bulks.documents() + updates, node.process());
                    });
            return new Costs(bytesPerUpdate, liveMegabytes, rate);
        });
    }

    /** The size of the index's segments, which leaves out the files of merges that are under way. */
    private long flushedBytes(Index index) {
        rest.post("/" + index.name() + "/_flush", "");
        rest.post("/" + index.name() + "/_refresh", "");
        return rest.get("/" + index.name() + "/_segments").findValues("size_in_bytes").stream()
                .mapToLong(size -> size.asLong())
                .sum();
    }
}
