package io.tailrace.chaos.elasticsearch;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.tailrace.chaos.check.Change;
import io.tailrace.chaos.check.Delivery;
import io.tailrace.chaos.check.Delivery.Kind;
import io.tailrace.chaos.check.Entry;
import io.tailrace.chaos.check.Entry.Effect;
import io.tailrace.chaos.check.Place;
import io.tailrace.chaos.rig.Decoder;
import io.tailrace.testkit.Received;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Reads the plugin's compact format. */
final class Records implements Decoder {
    static final String DELETE = "0";
    static final String INSERT = "1";
    static final String UPDATE = "2";

    private final Set<String> answeredDeletes = ConcurrentHashMap.newKeySet();
    private volatile long rekeyedAt = -1;

    /** A delete has no document to carry a stamp, so it goes by the sequence number in Elasticsearch's answer. */
    String answeredDeleteMark(String key, long seqNo) {
        answeredDeletes.add(deleteMark(key, seqNo));
        return deleteMark(key, seqNo);
    }

    private static String deleteMark(String key, long seqNo) {
        return key + " deleted at " + seqNo;
    }

    /** A key has one such write at most, its last. */
    static String unansweredDeleteMark(String key) {
        return key + " deleted with no answer";
    }

    /** Notes that the ledger has the writes before this stamp under other keys than a backfill now gives them. */
    void rekeyedAt(long stamp) {
        rekeyedAt = stamp;
    }

    @Override
    public String topicOf(String object) {
        return object;
    }

    /** A document is one field, since one that it lacks must be missing from its copy too. */
    static Map<String, String> fieldsOf(JsonNode document) {
        return Map.of("document", Change.fieldsOf(document).toString());
    }

    @Override
    public Entry entry(Place place, Received record) {
        Map<String, String> headers = record.headers();
        String position = headers.containsKey("cdc.snapshot")
                ? "%s/%016x%s/0"
                        .formatted(
                                headers.get("cdc.stream"),
                                Long.parseLong(requireNonNull(headers.get("cdc.seq_no"))),
                                "f".repeat(16))
                : headers.get("cdc.position");
        JsonNode value = record.json();
        boolean delete = value.path("op").asText().equals(DELETE);
        return new Entry(
                place,
                delete ? Effect.REMOVE : Effect.PUT,
                Objects.toString(record.key()),
                delete ? Map.of() : fieldsOf(value.path("content")),
                position,
                Entry.traitsOf(record));
    }

    @Override
    public Optional<Delivery> delivery(Place place, Received record) {
        String key = Objects.toString(record.key());
        String position = record.headers().get("cdc.position");
        int shard = position == null ? 0 : Integer.parseInt(position.split(":", 3)[1]);
        boolean snapshot = record.headers().containsKey("cdc.snapshot");
        JsonNode value = record.json();
        JsonNode document = value.path("content");
        String operation = value.path("op").asText();
        // A repair's delete is of no change that a writer made.
        if (snapshot && (operation.equals(DELETE) || document.path("stamp").asLong() < rekeyedAt)) {
            return Optional.empty();
        }
        if (operation.equals(DELETE)) {
            String mark = position == null ? "" : deleteMark(key, Long.parseLong(position.split("/", 3)[1], 0, 16, 16));
            mark = answeredDeletes.contains(mark) ? mark : unansweredDeleteMark(key);
            return Optional.of(new Delivery(place, shard, Kind.REMOVAL, key, mark, operation, position));
        }
        return Optional.of(new Delivery(
                place,
                shard,
                snapshot ? Kind.SNAPSHOT : Kind.WRITE,
                key,
                Change.markOf(document),
                Change.contentOf(operation, document),
                position));
    }
}
