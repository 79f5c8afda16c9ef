package io.tailrace.bench.es;

import static java.util.Collections.singletonMap;

import io.tailrace.bench.measure.Jcmd;
import io.tailrace.bench.measure.Topics;
import io.tailrace.testkit.ElasticsearchNode;
import io.tailrace.testkit.Json;
import io.tailrace.testkit.KafkaBroker;
import io.tailrace.testkit.Rest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.DoubleSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Gives each run a new index and a new topic, through one node. */
final class Indices {
    /** The settings of an index that is not captured. */
    static final Map<String, Object> PLAIN = Map.of();

    static final Map<String, Object> CAPTURED = Map.of("cdc.enabled", true, "cdc.topic", "{index}");

    /** Nodes share the broker, so their topics need different names. */
    private static final AtomicInteger NUMBERS = new AtomicInteger();

    private final KafkaBroker kafka;
    private final ElasticsearchNode node;
    private final Rest rest;

    record Index(String name, Topics topic) {}

    Indices(KafkaBroker kafka, ElasticsearchNode node) {
        this.kafka = kafka;
        this.node = node;
        this.rest = node.rest();
    }

    /** The settings of a captured index, with one more. */
    static Map<String, Object> capturedWith(String name, Object value) {
        Map<String, Object> settings = new HashMap<>(CAPTURED);
        settings.put(name, value);
        return settings;
    }

    <T> T on(int shards, Map<String, Object> capture, Function<Index, T> measurement) {
        String name = "bench" + NUMBERS.incrementAndGet();
        Map<String, Object> settings = new HashMap<>(Map.of("number_of_shards", shards, "number_of_replicas", 0));
        settings.putAll(capture);
        try (Topics topic = new Topics(kafka, List.of(name))) {
            rest.put("/" + name + "?timeout=170s", Json.write(Map.of("settings", settings)));
            T result = measurement.apply(new Index(name, topic));
            rest.delete("/" + name + "?timeout=170s");
            return result;
        }
    }

    /** Documents a second, until the last request is answered. */
    double indexing(Bulks load, Index index) {
        return load.rateOf(() -> load.sendTo(rest, index.name));
    }

    /** Documents a second, until the last record is in Kafka. */
    double delivering(Bulks load, Index index) {
        long records = index.topic.read().records() + load.documents();
        return load.rateOf(() -> {
            load.sendTo(rest, index.name);
            index.topic.await(records, node.process());
        });
    }

    void setPaused(Index index, boolean paused) {
        rest.put("/" + index.name + "/_settings", Json.write(Map.of("index.cdc.paused", paused)));
    }

    /** The node's heap after a flush and a full collection. */
    double liveMegabytes() {
        rest.post("/_flush", "");
        return Jcmd.liveMegabytes(
                rest.get("/_nodes/process").findValue("process").path("id").asLong());
    }

    /** Measures while an {@code indices.cdc.*} setting has a value. */
    double with(String name, String value, DoubleSupplier measurement) {
        setCluster(name, value);
        double result = measurement.getAsDouble();
        setCluster(name, null);
        return result;
    }

    private void setCluster(String name, @Nullable String value) {
        rest.put("/_cluster/settings", Json.write(Map.of("persistent", singletonMap("indices.cdc." + name, value))));
    }
}
