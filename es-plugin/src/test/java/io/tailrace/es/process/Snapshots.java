package io.tailrace.es.process;

import io.tailrace.testkit.Json;
import io.tailrace.testkit.Rest;
import java.util.Map;

/** Snapshots of one index, in a repository of its name. */
record Snapshots(TestIndex index) {
    /** Gives the index's cluster the repository, which may be one that another cluster has written. */
    static Snapshots register(TestIndex index) {
        Snapshots snapshots = new Snapshots(index);
        index.rest()
                .put(
                        snapshots.repository(),
                        "{\"type\":\"fs\",\"settings\":{\"location\":\"%s\"}}".formatted(index.name()));
        return snapshots;
    }

    static Snapshots take(TestIndex index) {
        Snapshots snapshots = register(index);
        index.rest()
                .put(
                        snapshots.repository() + "/s?wait_for_completion",
                        "{\"indices\":\"%s\",\"include_global_state\":false}".formatted(index.name()));
        return snapshots;
    }

    private String repository() {
        return "/_snapshot/" + index.name();
    }

    /** Restores it under this name, which may be its own, with {@code index.*} settings given as names and values. */
    Rest.Response restoreAs(String name, Object... settings) {
        return restore(Map.of(
                "rename_pattern",
                ".+",
                "rename_replacement",
                name,
                "index_settings",
                CdcSettings.mapOf("index.", settings)));
    }

    Rest.Response restoreInPlace(Object... settings) {
        index.rest().post(index.path("/_close?wait_for_active_shards=0"), "");
        return restore(Map.of("index_settings", CdcSettings.mapOf("index.", settings)));
    }

    private Rest.Response restore(Map<String, Object> request) {
        return index.rest().send("POST", repository() + "/s/_restore?wait_for_completion", Json.write(request));
    }
}
