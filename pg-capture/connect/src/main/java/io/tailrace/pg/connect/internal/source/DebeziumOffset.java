package io.tailrace.pg.connect.internal.source;

import io.tailrace.pg.internal.protocol.Lsn;
import java.util.Map;
import java.util.Set;

/** What Debezium's connector left in the store. Its slot has the position, so only the snapshots matter. */
record DebeziumOffset(Map<String, ?> fields) {
    private static final String SERVER = "server";

    static Map<String, String> partition(String topicPrefix) {
        return Map.of(SERVER, topicPrefix);
    }

    static boolean isPartition(Map<String, ?> partition) {
        return partition.keySet().equals(Set.of(SERVER));
    }

    /** A snapshot's rows have {@code snapshot}: true before Debezium 3, and the snapshot's kind since. */
    boolean isInSnapshot() {
        Object snapshot = fields.get("snapshot");
        if (snapshot == null || snapshot.toString().matches("(?i)false|incremental")) {
            return false;
        }
        String end = fields.containsKey("snapshot_completed") ? "snapshot_completed" : "last_snapshot_record";
        return !Boolean.parseBoolean(String.valueOf(fields.get(end)));
    }

    String lsn() {
        return fields.get("lsn") instanceof Number lsn ? new Lsn(lsn.longValue()).toString() : "no position";
    }

    boolean isInIncrementalSnapshot() {
        return fields.containsKey("incremental_snapshot_collections");
    }
}
