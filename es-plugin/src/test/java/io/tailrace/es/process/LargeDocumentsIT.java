package io.tailrace.es.process;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.testkit.Distribution;
import io.tailrace.testkit.ElasticsearchNode;
import io.tailrace.testkit.KafkaBroker;
import io.tailrace.testkit.Received;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A node with many shippers and little heap, and a broker that has too few replicas for transactions. */
@Tag("long")
@Tag("majors")
class LargeDocumentsIT {
    private static final int BYTES = 80 << 20;

    @Test
    void aNodeSurvivesWithCaptureWhatItAcceptsWithout() {
        try (KafkaBroker kafka = new KafkaBroker(Map.of("transaction.state.log.replication.factor", "3"));
                ElasticsearchNode node = ElasticsearchNode.single(
                        Distribution.underTest(),
                        // 9 counts a document four times against this limit, and would refuse it.
                        Map.of(
                                "indices.cdc.bootstrap.servers",
                                kafka.address(),
                                "indexing_pressure.memory.limit",
                                "50%"))) {
            Stream.of("-Xms1200m", "-Xmx1200m", "-XX:ActiveProcessorCount=8").forEach(node::addJvmOption);
            node.start();
            List<TestIndex> indices = Stream.of("a", "b", "c", "d")
                    .map(name -> TestIndex.captured(node.rest(), kafka, name, "cdc.pk.column", "sku"))
                    .toList();
            String large = "{\"text\":\"" + "x".repeat(BYTES) + "\",\"sku\":\"A\"}";
            for (TestIndex index : indices) {
                index.put("1", large);
                index.flush();
                index.put("1", "{\"sku\":\"B\"}");
            }
            indices.forEach(index -> index.awaitState("stopped"));

            // After a restart, every shard comes to its document at once.
            node.process().kill();
            node.start();
            indices.forEach(index -> index.awaitState("stopped"));
            assertThat(indices.get(0).stats().get("error").asText())
                    .contains("id [1]", "[indices.cdc.max.request.size]");
            CdcSettings.setCluster(node.rest(), "max.request.size", "200mb", "buffer.memory", "400mb");
            indices.forEach(index -> index.eventually(
                    "the heap is the limit",
                    () -> index.stats().path("error").asText().contains("of its heap")));

            CdcSettings.setCluster(node.rest(), "max.request.size", null, "buffer.memory", null);
            // With no broker, the documents are still to be sent when the node starts under these settings.
            kafka.process().kill();
            node.rest().put("/a,b,c/_settings", "{\"index.cdc.oversize.handling\":\"stub\"}");
            indices.get(3).set("cdc.exclude.columns", "text");
            node.process().kill();
            kafka.restart();
            node.start();
            node.rest().get("/_cluster/health?wait_for_status=green&timeout=120s");
            for (TestIndex index : indices.subList(0, 3)) {
                List<Received> records = index.delivered();
                assertThat(records).map(Received::key).containsExactly("A", "A", "B");
                assertThat(records.get(0).headers()).containsEntry("cdc.oversize", Integer.toString(large.length()));
            }
            assertThat(indices.get(3).summaries())
                    .containsExactly("A 1 {\"sku\":\"A\"}", "A 0 {\"sku\":\"A\"}", "B 1 {\"sku\":\"B\"}");
            assertThat(node.process().log()).doesNotContain("java.lang.OutOfMemoryError");
        }
    }
}
