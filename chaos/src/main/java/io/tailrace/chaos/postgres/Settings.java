package io.tailrace.chaos.postgres;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The connector's settings. A change holds from its next launch on. */
final class Settings {
    static final String RECORD_LIMIT = "producer.override.max.request.size";
    static final String SNAPSHOT_MODE = "snapshot.mode";
    static final String EVENTS = Servers.DATABASE + ".events";

    private final Map<String, String> values;

    Settings(Servers servers) {
        values = new ConcurrentHashMap<>(servers.database().connectorSettings());
        set("database.port", servers.proxy().port());
        set("table.include.list", "public.(%s|%s|%s)".formatted(Table.PLAIN, Table.WHOLE, Migrations.TABLES));
        set("column.exclude.list", "public\\..*\\.secret");
        set("events.topic", EVENTS);
        set("signal.data.collection", "public.signals");
        set("signal.poll.interval.ms", 1000);
        // So slow that a fault can meet an incremental snapshot.
        set("incremental.snapshot.chunk.size", 200);
        set("incremental.snapshot.max.rate", 1000);
        // So little that the workload's largest transactions span several of Kafka's.
        set("producer.override.buffer.memory", 1_600_000);
        set("producer.override.batch.size", 16384);
        set("producer.override.request.timeout.ms", 3000);
        if (servers.canFailOver()) {
            set("slot.failover", true);
        }
    }

    void set(String name, Object value) {
        values.put(name, value.toString());
    }

    Map<String, String> copy() {
        return new HashMap<>(values);
    }
}
