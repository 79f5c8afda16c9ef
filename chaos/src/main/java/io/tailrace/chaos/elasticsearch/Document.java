package io.tailrace.chaos.elasticsearch;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tailrace.chaos.check.Change;
import io.tailrace.chaos.rig.Dice;
import java.util.Random;
import org.jspecify.annotations.Nullable;

/**
 * An id, and what its one writer knows it to hold.
 *
 * <p>Elasticsearch sends a request again when a primary fails, so every write that can be is conditional on the last, and takes
 * effect once at most. An id whose write has no clear answer is never written again, so the index shows in the end
 * whether that write committed.
 *
 * @param source null while there is no such document
 */
record Document(String id, @Nullable ObjectNode source, long seqNo, long primaryTerm) {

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
     * @param result the document as it is if the write succeeds
     */
    record Write(Document before, Intent intent, long stamp, String lines, ObjectNode result) {
        Change change() {
            return Change.of(before.id, before.source == null ? Records.INSERT : Records.UPDATE, result);
        }

        Change deletion(String mark) {
            return new Change(before.id, stamp, mark, Records.DELETE);
        }

        Document after(JsonNode answer) {
            return new Document(
                    before.id,
                    intent == Intent.WRITE ? result : null,
                    answer.path("_seq_no").asLong(),
                    answer.path("_primary_term").asLong());
        }
    }

    static Document missing(String id) {
        return new Document(id, null, 0, 0);
    }

    Write improvise(long stamp, Random random) {
        ObjectNode stamped = JsonNodeFactory.instance.objectNode().put("stamp", stamp);
        int choice = random.nextInt(16);
        if (choice == 0) {
            stamped.put("count", "not a number");
            return new Write(this, Intent.NOTHING, stamp, action("index", seqNo) + stamped + "\n", stamped);
        }
        if (source == null) {
            return choice < 3
                    ? new Write(this, Intent.DELETE_MISSING, stamp, action("delete", seqNo), stamped)
                    : put(stamp, random.nextInt(200));
        }
        return switch (choice) {
            case 1 ->
                new Write(this, Intent.NOTHING, stamp, action("index", seqNo + (1L << 40)) + stamped + "\n", stamped);
            case 2 ->
                new Write(this, Intent.NOTHING, stamp, action("update", seqNo) + "{\"doc\":" + source + "}\n", stamped);
            case 3, 4, 5 -> new Write(this, Intent.DELETE, stamp, action("delete", seqNo), stamped);
            case 6, 7, 8 -> {
                String lines = action("update", seqNo) + "{\"doc\":" + stamped + "}\n";
                yield new Write(
                        this, Intent.WRITE, stamp, lines, source.deepCopy().setAll(stamped));
            }
            default -> put(stamp, choice == 9 ? 5000 : random.nextInt(200));
        };
    }

    Write put(long stamp, int length) {
        ObjectNode next = JsonNodeFactory.instance.objectNode().put("stamp", stamp);
        next.put("count", length).put("body", length > 10_000 ? "x".repeat(length) : Dice.text(stamp, length));
        // A change of mapping starts to index one of these.
        next.put("extra" + stamp % 20, stamp);
        String lines = action(source == null ? "create" : "index", seqNo) + next + "\n";
        return new Write(this, Intent.WRITE, stamp, lines, next);
    }

    private String action(String verb, long expectedSeqNo) {
        ObjectNode line = JsonNodeFactory.instance.objectNode();
        ObjectNode target = line.putObject(verb).put("_id", id);
        if (source != null) {
            target.put("if_seq_no", expectedSeqNo).put("if_primary_term", primaryTerm);
        }
        return line + "\n";
    }
}
