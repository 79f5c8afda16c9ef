package io.tailrace.es.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.tailrace.testkit.Json;
import io.tailrace.testkit.Received;
import io.tailrace.testkit.Rest;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RepairIT extends SharedServers {
    private JsonNode command(TestIndex index, String name, Map<String, ?> body) {
        return rest.post(index.path("/_cdc/" + name), Json.write(body));
    }

    private static List<String> repairs(TestIndex index) {
        return index.readAll().stream()
                .filter(record -> record.headers().containsKey("cdc.snapshot"))
                .map(record -> record.headers().get("cdc.op") + " " + record.key())
                .toList();
    }

    @Test
    void idsAndAQuerySendOnlyThoseDocumentsAndReturnWhenKafkaHasThem() {
        TestIndex index = mappedIndex(
                "{\"properties\":{\"n\":{\"type\":\"long\"}}}",
                "number_of_shards",
                2,
                "cdc.enabled",
                false,
                "refresh_interval",
                -1);
        rest.send(
                "POST",
                index.path("/_bulk"),
                "application/x-ndjson",
                IntStream.range(0, 2500)
                        .mapToObj(n -> "{\"index\":{\"_id\":\"" + n + "\"}}\n{\"n\":" + n + "}\n")
                        .collect(joining())
                        .getBytes(UTF_8));
        index.put("x?routing=r", "{}");
        index.set("cdc.enabled", true);
        index.awaitState("streaming");

        assertThat(command(index, "snapshot", Map.of("ids", List.of("7", "x", "missing"))))
                .hasToString("{\"acknowledged\":true,\"documents\":2}");
        assertThat(repairs(index)).containsExactlyInAnyOrder("r 7", "r {\"_id\":\"x\",\"_routing\":\"r\"}");

        assertThat(command(index, "snapshot", Map.of("query", Map.of("range", Map.of("n", Map.of("gte", 300)))))
                        .get("documents")
                        .asInt())
                .isEqualTo(2200);
        assertThat(repairs(index))
                .hasSize(2202)
                .doesNotHaveDuplicates()
                .contains("r 300")
                .doesNotContain("r 299");
    }

    @Test
    void aKeyIsRetiredUnlessADocumentInAnyShardHasIt() {
        TestIndex index = capturedIndex(1, "number_of_shards", 3, "cdc.pk.column", "sku", "cdc.format", "debezium");
        IntStream.range(0, 6).forEach(n -> index.put("d" + n, "{\"sku\":\"k" + n + "\"}"));
        index.awaitRecords(6);

        List<Object> keys =
                List.of("k0", "k1", "k2", "k3", "k4", "k5", Map.of("key", "gone", "id", "d9", "routing", "r"));
        assertThat(command(index, "retire", Map.of("keys", keys)))
                .hasToString(
                        "{\"acknowledged\":true,\"retired\":1,\"kept\":[\"k0\",\"k1\",\"k2\",\"k3\",\"k4\",\"k5\"]}");

        // An earlier request may have deleted a kept key, and then failed.
        assertThat(repairs(index)).containsExactlyInAnyOrder("d gone", "r k0", "r k1", "r k2", "r k3", "r k4", "r k5");
        Received retired = index.readAll().get(6);
        assertThat(retired.json().get("before")).hasToString("{\"sku\":\"gone\"}");
        assertThat(retired.headers()).containsEntry("cdc.id", "d9").containsEntry("cdc.routing", "r");
        assertThat(retired.json().at("/source/shard"))
                .isEqualTo(rest.get(index.path("/_search_shards?routing=r")).at("/shards/0/0/shard"));
    }

    @Test
    void aGapIsMendedInItsOwnTopic() {
        setCluster("exactly.once", true);
        TestIndex index = capturedIndex(1, "cdc.history.max.size", "1b", "soft_deletes.retention_lease.period", "8s");
        index.put("deleted", "{}");
        index.put("changed", "{\"n\":1}");
        index.delivered();
        index.set("cdc.paused", true);
        rest.delete(index.path("/_doc/deleted"));
        index.put("changed?refresh", "{\"n\":2}");
        index.awaitState("gap");
        index.mergeAwayHistory();
        index.set("cdc.paused", false, "cdc.history.max.size", 0);
        index.eventually("it is out of step", () -> index.stats().hasNonNull("out_of_step_id"));
        Map<String, List<String>> occasion =
                Map.of("ids", List.of(index.stats().get("out_of_step_id").asText()));
        assertThat(command(index, "accept", occasion).get("accepted")).isEmpty();
        assertThat(rest.send("POST", index.path("/_cdc/retire"), "{\"keys\":[\"deleted\"]}")
                        .status())
                .isEqualTo(409);

        rest.post(index.path("/_cdc/resume"), "");
        assertThat(index.awaitOutOfStep()).contains("--repair");
        command(index, "snapshot", Map.of("ids", List.of("changed")));
        command(
                index,
                "retire",
                Map.of(
                        "keys",
                        List.of("deleted", "changed"),
                        "absent_at",
                        Map.of(index.stats().get("stream").asText(), 3)));

        assertThat(index.delivered())
                .map(record -> record.json().get("content").toString())
                .endsWith("{\"n\":2}", "{\"_id\":\"deleted\"}", "{\"n\":2}");
        assertThat(repairs(index)).containsExactly("r changed", "d deleted", "r changed");
        assertThat(command(index, "accept", Map.of("ids", List.of("other"))).get("accepted"))
                .isEmpty();
        assertThat(command(index, "accept", occasion).get("accepted")).hasSize(1);
        index.awaitState("streaming");
    }

    @Test
    void aRequestThatCannotBeDoneIsRefusedAndStopsNothing() {
        TestIndex index = capturedIndex(1, "cdc.enabled", false);
        index.put("large", "{\"text\":\"" + "x".repeat(1_500_000) + "\"}");
        index.set("cdc.enabled", true);
        index.awaitState("streaming");
        Map.of(
                        "{\"ids\":[\"large\"]}",
                        "409 .*too large for a record.*",
                        Json.write(Map.of("ids", Collections.nCopies(10_001, "1"))),
                        "400 .*may have \\[10000].*",
                        "{\"id\":[\"1\"]}",
                        "400 .*only the fields \\[ids, query].*",
                        "[\"1\"]",
                        "400 .*must be one object.*",
                        "{\"ids\":[\"1\"]} {\"ids\":[\"2\"]}",
                        "400 .*must be one object.*",
                        "{\"ids\":[null]}",
                        "400 .*must be a string.*",
                        "{\"ids\":[],\"query\":{}}",
                        "400 .*both.*",
                        "{\"query\":{\"nonsense\":{}}}",
                        "400 .*nonsense.*")
                .forEach((body, expected) -> {
                    Rest.Response response = rest.send("POST", index.path("/_cdc/snapshot"), body);
                    assertThat(response.status() + " " + response.body()).matches(expected);
                });
        assertThat(rest.send("POST", index.path("/_cdc/retire"), "").body()).contains("must have [keys]");
        assertThat(rest.send("POST", index.path("/_cdc/accept"), "[\"3f9c\"]").status())
                .isEqualTo(400);
        TestIndex other = capturedIndex(1);
        assertThat(rest.send("POST", index.path("," + other.name() + "/_cdc/retire"), "{\"keys\":[\"1\"]}")
                        .body())
                .contains("name only the indices of the topic");

        index.put("small", "{}");
        assertThat(index.delivered()).map(Received::key).containsExactly("small");
    }
}
