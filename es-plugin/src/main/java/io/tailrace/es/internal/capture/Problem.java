package io.tailrace.es.internal.capture;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import io.tailrace.core.Obstacle;
import io.tailrace.es.internal.lease.Progress;
import org.elasticsearch.index.shard.ShardId;

/**
 * Why a shard's feed is not moving.
 *
 * @param stopped whether it is this shard's alone and needs a person, or else may hold up many
 * @param message the cause and the remedy
 */
record Problem(ShardId shard, boolean stopped, String message) {

    static Problem ofObstacle(ShardId shard, Obstacle obstacle, String declinedId) {
        String atDocument = "at " + document(declinedId) + ", " + obstacle.message();
        return switch (obstacle.kind()) {
            case TOO_LARGE -> new Problem(shard, true, atDocument + ", or set [index.cdc.oversize.handling] to [stub]");
            case REJECTED -> new Problem(shard, true, atDocument);
            case MISCONFIGURED, UNAVAILABLE, TOPIC_MISSING, DENIED -> new Problem(shard, false, obstacle.message());
        };
    }

    static Problem ofGap(ShardId shard, Progress progress) {
        String cause = switch (progress.gap()) {
            case GONE -> "it is no longer in the shard's history";
            case UNREADABLE -> "its source cannot be read back";
            case LIMIT -> "the backlog outgrew [index.cdc.history.max.size]";
            case AHEAD ->
                "Kafka's committed position is ahead of this copy, which is a deposed primary or was restored or cloned from files";
            case NONE -> throw new IllegalArgumentException("there is no gap");
        };
        return new Problem(
                shard,
                true,
                "there is a gap at _seq_no [" + progress.nextSeqNo() + "], because " + cause + "; "
                        + command(shard, "snapshot") + " goes on with a backfill, and " + command(shard, "skip")
                        + " without");
    }

    static Problem ofBackfill(ShardId shard, String objection) {
        return new Problem(
                shard,
                false,
                "the backfill of [" + shard.getIndexName() + "] cannot go on, because " + objection + "; "
                        + command(shard, "skip") + " cancels it");
    }

    /** Names only the exception's class, because its message may quote a document. */
    static Problem ofFailure(ShardId shard, Exception failure) {
        return new Problem(
                shard,
                true,
                "reading the shard failed with [" + failure.getClass().getName()
                        + "] and is retried every second; if that lasts, move the shard to another node");
    }

    static String document(String id) {
        return "the document with id ["
                + new String(JsonStringEncoder.getInstance().quoteAsString(id)) + "]";
    }

    private static String command(ShardId shard, String name) {
        return "POST /" + shard.getIndexName() + "/_cdc/" + name;
    }
}
