package io.tailrace.chaos.elasticsearch;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tailrace.chaos.check.Change;
import io.tailrace.chaos.check.Entry;
import io.tailrace.chaos.rig.Dice;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * An id in one shard, and what its one writer knows it to hold.
 *
 * <p>Elasticsearch sends a request again when a primary fails, so every write that can be is conditional on the last, and takes
 * effect once at most. An id whose write has no clear answer is never written again, so the index shows in the end
 * whether that write committed.
 *
 * @param routings its present routing, and then others that lead to the same shard. It is empty for a document with none
 * @param source null while there is no such document
 */
record Document(String id, List<String> routings, @Nullable ObjectNode source, long seqNo, long primaryTerm) {

    /** What Elasticsearch should answer. */
    enum Intent {
        WRITE,
        DELETE,
        /** It takes a sequence number, and changes nothing. */
        DELETE_MISSING,
        /** It fails or changes nothing, whenever and however often it is tried. */
        NOTHING
    }

    /**
     * One item of a bulk request.
     *
     * @param result the document as it is if the write succeeds, but for its sequence number
     */
    record Write(Document before, Intent intent, long stamp, String lines, Document result) {
        /** The records that are due if it commits. A change of key or routing is a delete and an insert. */
        List<Change> changes(KeyColumn column, UnaryOperator<String> deleteMarkOfKey) {
            String oldKey = before.key(column);
            Change deletion = new Change(oldKey, stamp, deleteMarkOfKey.apply(oldKey), Records.DELETE);
            if (result.source == null) {
                return List.of(deletion);
            }
            String key = result.key(column);
            Change insert = Change.of(key, Records.INSERT, published(result.source));
            if (before.source == null) {
                return List.of(insert);
            }
            return key.equals(oldKey) && result.routings.equals(before.routings)
                    ? List.of(Change.of(key, Records.UPDATE, published(result.source)))
                    : List.of(deletion, insert);
        }

        Document after(JsonNode answer) {
            return new Document(
                    result.id,
                    result.routings,
                    result.source,
                    answer.path("_seq_no").asLong(),
                    answer.path("_primary_term").asLong());
        }
    }

    static Document missing(String id, List<String> routings) {
        return new Document(id, routings, null, 0, 0);
    }

    static JsonNode published(JsonNode source) {
        return source.<ObjectNode>deepCopy().without("secret");
    }

    @Nullable
    String routing() {
        return routings.isEmpty() ? null : routings.get(0);
    }

    private String key(KeyColumn column) {
        return column.keyOf(id, routing(), source == null ? JsonNodeFactory.instance.objectNode() : source);
    }

    private Document with(@Nullable ObjectNode next) {
        return new Document(id, routings, next, seqNo, primaryTerm);
    }

    Write improvise(long stamp, Random random) {
        ObjectNode stamped = JsonNodeFactory.instance.objectNode().put("stamp", stamp);
        int choice = random.nextInt(20);
        if (choice == 0) {
            stamped.put("count", "not a number");
            return new Write(this, Intent.NOTHING, stamp, action("index", seqNo) + stamped + "\n", with(stamped));
        }
        if (source == null) {
            return choice < 3 ? delete(stamp) : put(stamp, random.nextInt(200));
        }
        return switch (choice) {
            case 1 ->
                new Write(
                        this,
                        Intent.NOTHING,
                        stamp,
                        action("index", seqNo + (1L << 40)) + stamped + "\n",
                        with(stamped));
            case 2 ->
                new Write(
                        this,
                        Intent.NOTHING,
                        stamp,
                        action("update", seqNo) + "{\"doc\":" + source + "}\n",
                        with(stamped));
            case 3, 4, 5 -> delete(stamp);
            case 6, 7, 8, 9 -> {
                if (choice == 9) {
                    stamped.put("sku", "k" + stamp);
                }
                String lines = action("update", seqNo) + "{\"doc\":" + stamped + "}\n";
                yield new Write(
                        this, Intent.WRITE, stamp, lines, with(source.deepCopy().setAll(stamped)));
            }
            case 10 -> index(stamp, 20, "k" + stamp, routings);
            case 11 -> index(stamp, 20, null, routings);
            case 12, 13 -> {
                List<String> rotated = new ArrayList<>(routings);
                Collections.rotate(rotated, 1);
                yield index(stamp, 20, sku(stamp), rotated);
            }
            default -> put(stamp, choice == 14 ? 5000 : random.nextInt(200));
        };
    }

    Write delete(long stamp) {
        return new Write(
                this,
                source == null ? Intent.DELETE_MISSING : Intent.DELETE,
                stamp,
                action("delete", seqNo),
                with(null));
    }

    /** Creates or replaces it, and leaves its key and routing as they are. */
    Write put(long stamp, int length) {
        return index(stamp, length, sku(stamp), routings);
    }

    /** A key column must identify its document, so each value is made of a stamp. Some documents lack it. */
    private @Nullable String sku(long stamp) {
        if (source != null) {
            return source.path("sku").textValue();
        }
        return stamp % 4 == 0 ? null : "k" + stamp;
    }

    private Write index(long stamp, int length, @Nullable String sku, List<String> nextRoutings) {
        ObjectNode next = JsonNodeFactory.instance.objectNode().put("stamp", stamp);
        next.put("count", length).put("body", length > 10_000 ? "x".repeat(length) : Dice.text(stamp, length));
        // A change of mapping starts to index one of these.
        next.put("extra" + stamp % 20, stamp);
        next.put("secret", Entry.PRIVATE + stamp);
        if (sku != null) {
            next.put("sku", sku);
        }
        Document result = new Document(id, nextRoutings, next, seqNo, primaryTerm);
        String lines = action(source == null ? "create" : "index", seqNo, result.routing()) + next + "\n";
        return new Write(this, Intent.WRITE, stamp, lines, result);
    }

    private String action(String verb, long expectedSeqNo) {
        return action(verb, expectedSeqNo, routing());
    }

    private String action(String verb, long expectedSeqNo, @Nullable String routing) {
        ObjectNode line = JsonNodeFactory.instance.objectNode();
        ObjectNode target = line.putObject(verb).put("_id", id);
        if (routing != null) {
            target.put("routing", routing);
        }
        if (source != null) {
            target.put("if_seq_no", expectedSeqNo).put("if_primary_term", primaryTerm);
        }
        return line + "\n";
    }
}
