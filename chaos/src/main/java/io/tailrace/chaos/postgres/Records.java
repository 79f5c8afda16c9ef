package io.tailrace.chaos.postgres;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tailrace.chaos.check.Change;
import io.tailrace.chaos.check.Delivery;
import io.tailrace.chaos.check.Delivery.Kind;
import io.tailrace.chaos.check.Entry;
import io.tailrace.chaos.check.Entry.Effect;
import io.tailrace.chaos.check.Place;
import io.tailrace.chaos.rig.Decoder;
import io.tailrace.testkit.Json;
import io.tailrace.testkit.Received;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Reads Debezium's format. */
final class Records implements Decoder {
    static final String UNCHANGED_TOAST = "__debezium_unavailable_value";

    private final Map<String, String> deleteByPosition = new HashMap<>();

    /** A delete has no row to carry a stamp. A transaction of the workload deletes a key once at most. */
    static String deleteMark(String key, long transactionId) {
        return key + " deleted in " + transactionId;
    }

    static String tombstoneMark(String deleteMark) {
        return "tombstone of " + deleteMark;
    }

    @Override
    public String topicOf(String object) {
        return Servers.DATABASE + "." + object;
    }

    private static String keyOf(Received record) {
        return record.topic() + "/" + Json.parse(Objects.toString(record.key())).path("id");
    }

    @Override
    public Entry entry(Place place, Received record) {
        String operation =
                record.value() == null ? "d" : record.json().path("op").asText();
        Effect effect = switch (operation) {
            case "d" -> Effect.REMOVE;
            case "t" -> Effect.TRUNCATE;
            default -> Effect.PUT;
        };
        Map<String, String> fields =
                effect == Effect.PUT ? Map.copyOf(Change.fieldsOf(record.json().path("after"))) : Map.of();
        Set<Entry.Trait> traits = Entry.traitsOf(record);
        if (fields.containsValue('"' + UNCHANGED_TOAST + '"')) {
            traits.add(Entry.Trait.PARTIAL);
        }
        return new Entry(place, effect, keyOf(record), fields, record.headers().get("cdc.position"), traits);
    }

    @Override
    public Optional<Delivery> delivery(Place place, Received record) {
        if (Stream.of(Table.values()).noneMatch(table -> table.topic().equals(record.topic()))) {
            return Optional.empty();
        }
        String key = keyOf(record);
        String position = record.headers().get("cdc.position");
        boolean snapshot = record.headers().containsKey("cdc.snapshot");
        // A tombstone says nothing of itself, but shares all of its position except the last number with its delete.
        String change = key + Objects.toString(position).replaceFirst("/\\d+$", "");
        JsonNode value = record.value() == null ? null : record.json();
        if (value == null || value.path("op").asText().equals("d")) {
            // A repair's delete is of no change that a writer made.
            if (snapshot) {
                return Optional.empty();
            }
            if (value == null) {
                String mark = tombstoneMark(deleteByPosition.getOrDefault(change, "no delete"));
                return Optional.of(new Delivery(place, 0, Kind.REMOVAL, key, mark, "", position));
            }
            String mark = deleteMark(key, value.at("/source/txId").asLong());
            deleteByPosition.put(change, mark);
            return Optional.of(new Delivery(place, 0, Kind.REMOVAL, key, mark, "d", position));
        }
        ObjectNode row = (ObjectNode) value.path("after");
        // A value that was read from the table may be newer than its change.
        if (record.headers().containsKey("cdc.reselected")) {
            row.put("body", UNCHANGED_TOAST);
        }
        String content = Change.contentOf(value.path("op").asText(), row);
        return Optional.of(new Delivery(
                place, 0, snapshot ? Kind.SNAPSHOT : Kind.WRITE, key, Change.markOf(row), content, position));
    }
}
