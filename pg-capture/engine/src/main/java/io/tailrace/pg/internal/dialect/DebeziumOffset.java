package io.tailrace.pg.internal.dialect;

import static java.util.Objects.requireNonNullElse;

import io.tailrace.pg.internal.offset.StoredOffset;
import java.util.Map;
import java.util.Set;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;

/** What Debezium's connector left in Kafka Connect's offset store. */
public record DebeziumOffset(Map<String, ?> fields) {
    private static final Logger log = LogManager.getLogger(DebeziumOffset.class);
    private static final String SERVER = "server";

    public static Map<String, String> partition(String topicPrefix) {
        return Map.of(SERVER, topicPrefix);
    }

    public static boolean isPartition(Map<String, ?> partition) {
        return partition.keySet().equals(Set.of(SERVER));
    }

    /** Capture goes on from Debezium's slot, unless its snapshot is unfinished. The log says which. */
    public StoredOffset resolve(String connector) {
        if (isInSnapshot()) {
            log.warn("[{}] Debezium's snapshot is not finished, so this is a first start", connector);
            return new StoredOffset.None();
        }
        StoredOffset.Imported imported = ImportedOffsets.parse(fields.toString());
        log.info(
                "[{}] taking over from Debezium, where its slot is; its offset is at [{}]",
                connector,
                requireNonNullElse(imported.lsn(), "no position"));
        return imported;
    }

    /**
     * A snapshot's rows have {@code snapshot}: true before Debezium 3, and the snapshot's kind since. Tailrace's own
     * offsets on a worker end with {@code done}.
     */
    boolean isInSnapshot() {
        Object snapshot = fields.get("snapshot");
        if (snapshot == null || snapshot.toString().matches("(?i)false|incremental|done")) {
            return false;
        }
        String end = fields.containsKey("snapshot_completed") ? "snapshot_completed" : "last_snapshot_record";
        return !Boolean.parseBoolean(String.valueOf(fields.get(end)));
    }
}
