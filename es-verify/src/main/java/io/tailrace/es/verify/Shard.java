package io.tailrace.es.verify;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Optional;

/**
 * What the plugin reports of one shard.
 *
 * @param stream its name in the records' headers
 * @param checkpoint Kafka has every change up to this {@code _seq_no}
 * @param backfilled how many documents a running backfill has sent, or -1 if none is running
 * @param error what holds it up, or empty
 * @param outOfStepId empty if it is in step
 */
record Shard(
        String index,
        int number,
        String state,
        String topic,
        String stream,
        long primaryTerm,
        long checkpoint,
        long maxSeqNo,
        long backfilled,
        String error,
        String outOfStepId,
        String outOfStepReason) {
    static Shard of(JsonNode stats) {
        String state = stats.path("state").asText();
        return new Shard(
                stats.path("index").asText(),
                stats.path("shard").asInt(),
                state,
                stats.path("topic").asText(""),
                stats.path("stream").asText(""),
                stats.path("primary_term").asLong(),
                stats.path("checkpoint").asLong(-1),
                stats.path("max_seq_no").asLong(-1),
                stats.hasNonNull("backfill_percent") || state.equals("backfilling")
                        ? stats.path("backfill_documents").asLong()
                        : -1,
                stats.path("error").asText(""),
                stats.path("out_of_step_id").asText(""),
                stats.path("out_of_step_reason").asText(""));
    }

    boolean hasGap() {
        return state.equals("gap");
    }

    /** Whether it has a primary that has begun to capture, so that its numbers mean something. */
    boolean isStarted() {
        return !List.of("starting", "unassigned", "unreachable").contains(state) && !stream.isEmpty();
    }

    /** Why no wait will make it deliver, or empty. */
    Optional<String> obstacle() {
        return Optional.ofNullable(
                        switch (state) {
                            case "gap" -> "has a gap; --repair goes on after it, and mends the topic";
                            case "held" -> "is a copy that is held; give it a topic of its own";
                            case "closed" -> "is closed; open the index";
                            case "ignored" -> "is of a kind that is never captured; leave the index out";
                            case "draining" -> "is no longer captured; set [index.cdc.enabled]";
                            case "no_plugin" -> "is on a node that lacks the plugin; install it there";
                            default -> null;
                        })
                .map(why -> "shard [" + number + "] " + why);
    }
}
