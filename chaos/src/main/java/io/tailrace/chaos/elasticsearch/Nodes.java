package io.tailrace.chaos.elasticsearch;

import com.fasterxml.jackson.databind.JsonNode;
import io.tailrace.chaos.rig.Waits;
import io.tailrace.testkit.Distribution;
import io.tailrace.testkit.ElasticsearchCluster;
import io.tailrace.testkit.ElasticsearchNode;
import io.tailrace.testkit.Folders;
import io.tailrace.testkit.Json;
import io.tailrace.testkit.Rest;
import io.tailrace.testkit.Unprivileged;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Three nodes that soon notice the loss of one, and an index whose shards each have a copy on two of them. Or one node. */
final class Nodes implements AutoCloseable {
    static final int SHARDS = 3;
    static final String NAME = "books";
    static final String INDEX = "/" + NAME;
    static final String EVENTS = NAME + ".events";

    private final int count;
    private final Path repository = Folders.create("snapshots");
    private final ElasticsearchCluster cluster;
    private volatile int victim = -1;

    Nodes(Distribution engine, boolean single) {
        count = single ? 1 : 3;
        Unprivileged.own(repository);
        Map<String, String> settings = new HashMap<>();
        settings.put("path.repo", repository.toString());
        for (String check : List.of("follower_check", "leader_check")) {
            settings.put("cluster.fault_detection." + check + ".interval", "500ms");
            settings.put("cluster.fault_detection." + check + ".timeout", "2s");
            settings.put("cluster.fault_detection." + check + ".retry_count", "2");
        }
        settings.put("cluster.routing.rebalance.enable", "none");
        settings.put("cluster.publish.timeout", "4s");
        settings.put("cluster.election.duration", "2s");
        // A small young generation touches little memory, and one collector thread suits few cores.
        List<String> options = List.of("-XX:-UseG1GC", "-XX:+UseSerialGC", "-Xmn64m", "-XX:MetaspaceSize=256m");
        cluster = new ElasticsearchCluster(engine, count, settings, node -> options.forEach(node::addJvmOption));
        Waits.insist("the cluster has formed", () -> rest().get("/_cluster/health?wait_for_nodes=" + count));
    }

    int count() {
        return count;
    }

    void createIndex() {
        rest().put(INDEX, """
                {"settings": {"number_of_shards": %d, "number_of_replicas": %d, "refresh_interval": "5s",
                              "unassigned.node_left.delayed_timeout": 0, "allocation.max_retries": 1000,
                              "cdc.enabled": true, "cdc.topic": "%s", "cdc.events.topic": "%s",
                              "cdc.pk.column": "sku", "cdc.exclude.columns": "secret"},
                 "mappings": {"dynamic": false, "properties": {"count": {"type": "integer"}}}}""".formatted(SHARDS, count == 1 ? 0 : 1, NAME, EVENTS));
        awaitWhole();
    }

    /** For each shard, two routing values that lead to it. */
    List<List<String>> routingsByShard() {
        List<List<String>> routings =
                Stream.<List<String>>generate(ArrayList::new).limit(SHARDS).toList();
        for (int number = 0; routings.stream().anyMatch(found -> found.size() < 2); number++) {
            String routing = "t" + number;
            routings.get(rest().get(INDEX + "/_search_shards?routing=" + routing)
                            .requiredAt("/shards/0/0/shard")
                            .asInt())
                    .add(routing);
        }
        return routings.stream().map(found -> List.copyOf(found.subList(0, 2))).toList();
    }

    /** Takes a snapshot of the index, and returns what restores it in place. */
    Runnable backUp(String name) {
        put("/_snapshot/backups", Map.of("type", "fs", "settings", Map.of("location", repository.toString())));
        String snapshot = "/_snapshot/backups/" + name;
        String body = Json.write(Map.of("indices", NAME, "include_global_state", false));
        rest().put(snapshot + "?wait_for_completion=true", body);
        return () -> {
            Waits.insist("the index is closed", () -> rest().post(INDEX + "/_close", ""));
            Waits.insist(
                    "the index is restored", () -> rest().post(snapshot + "/_restore?wait_for_completion=true", body));
            awaitWhole();
        };
    }

    Rest rest(int number) {
        return cluster.node(number).rest();
    }

    /** The API of a node that no fault has hold of, if there is one. */
    Rest rest() {
        return rest(victim == 0 ? 1 % count : 0);
    }

    void put(String path, Map<String, ?> body) {
        Waits.until(
                "PUT " + path + " " + body,
                () -> rest().put(path + "?timeout=5s&master_timeout=5s", Json.write(body))
                        .path("acknowledged")
                        .asBoolean());
    }

    /** Waits until every node has joined and every shard has both its copies. */
    void awaitWhole() {
        String health = "/_cluster/health?wait_for_status=green&timeout=5s&wait_for_nodes=" + count;
        Waits.until(
                "the cluster is whole",
                () -> ended().isPresent() || rest().get(health).has("status"));
        ended().ifPresent(node -> {
            throw new IllegalStateException("[" + node.name() + "] has ended by itself, with exit code ["
                    + node.process().awaitExit() + "]");
        });
    }

    private Optional<ElasticsearchNode> ended() {
        return all().stream().filter(node -> !node.process().isAlive()).findAny();
    }

    /** Waits until the cluster is whole and no node still works on a write whose sender has given up. */
    void awaitQuiet() {
        awaitWhole();
        Waits.until(
                "no write is under way",
                () -> rest().get("/_tasks?group_by=none&actions=indices:data/write/*")
                        .required("tasks")
                        .isEmpty());
    }

    /** The numbers of the nodes that have a started copy of a shard, the primary's first. It throws if it has none. */
    List<Integer> holders(int shard) {
        List<Integer> holders = new ArrayList<>();
        for (JsonNode copy : rest().get(
                        "/_cat/shards" + INDEX + "?format=json&h=shard,prirep,state,node&s=prirep&master_timeout=2s")) {
            if (copy.path("shard").asInt() == shard) {
                if (copy.path("state").asText().matches("STARTED|RELOCATING")) {
                    holders.add(copy.path("node").asText().charAt("node-".length()) - '0');
                } else if (holders.isEmpty()) {
                    throw new IllegalStateException("shard [" + shard + "] has no primary");
                }
            }
        }
        return holders;
    }

    /** Once the cluster is whole, gives the node that has a shard's primary to a fault, which must leave it running. */
    void afflictPrimaryOf(int shard, Consumer<ElasticsearchNode> fault) {
        awaitWhole();
        Waits.insist("the primary is found", () -> victim = holders(shard).get(0));
        fault.accept(cluster.node(victim));
        victim = -1;
    }

    /** Whether the shard's primary has left the node that a fault has hold of. */
    boolean hasFailedOver(int shard) {
        return holders(shard).get(0) != victim;
    }

    /** Moves a primary to the node that has no copy of its shard. */
    void relocate(int shard) {
        Waits.insist("a relocation begins", () -> {
            List<Integer> holders = holders(shard);
            int free = IntStream.range(0, count)
                    .filter(node -> !holders.contains(node))
                    .findFirst()
                    .orElseThrow();
            Map<String, Object> move = Map.of(
                    "index", NAME, "shard", shard, "from_node", "node-" + holders.get(0), "to_node", "node-" + free);
            rest().post(
                            "/_cluster/reroute?metric=none&timeout=5s",
                            Json.write(Map.of("commands", List.of(Map.of("move", move)))));
        });
        Waits.insist(
                "the relocation ends", () -> rest().get("/_cluster/health?wait_for_no_relocating_shards&timeout=5s"));
    }

    List<ElasticsearchNode> all() {
        return IntStream.range(0, count).mapToObj(cluster::node).toList();
    }

    @Override
    public void close() {
        cluster.close();
        Folders.delete(repository);
    }
}
