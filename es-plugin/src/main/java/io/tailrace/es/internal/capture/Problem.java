package io.tailrace.es.internal.capture;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import io.tailrace.core.Obstacle;
import org.elasticsearch.index.shard.ShardId;

/**
 * Why a shard's feed is not moving.
 *
 * @param stopped whether it is this shard's alone and needs a person, or else is Kafka's and may hold up many
 * @param message the cause and the remedy
 */
record Problem(ShardId shard, boolean stopped, String message) {

    static Problem of(ShardId shard, Obstacle obstacle, String declinedId) {
        return switch (obstacle.kind()) {
            case TOO_LARGE ->
                new Problem(
                        shard,
                        true,
                        atDocument(declinedId) + obstacle.message()
                                + ", or set [index.cdc.oversize.handling] to [stub]");
            case REJECTED -> new Problem(shard, true, atDocument(declinedId) + obstacle.message());
            case MISCONFIGURED, UNAVAILABLE, TOPIC_MISSING, DENIED -> new Problem(shard, false, obstacle.message());
        };
    }

    /** The promise cannot be kept for this shard, and no retry would change that. */
    static Problem deadEnd(ShardId shard, String cause) {
        return new Problem(
                shard,
                true,
                cause + "; to give up this shard's backlog, set [index.cdc.enabled] to false and back to true, then"
                        + " reload the topic's consumers from the index");
    }

    static String atDocument(String id) {
        return "at the document with id ["
                + new String(JsonStringEncoder.getInstance().quoteAsString(id)) + "], ";
    }
}
