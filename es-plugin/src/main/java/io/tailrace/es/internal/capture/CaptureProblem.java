package io.tailrace.es.internal.capture;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import io.tailrace.core.Obstacle;
import io.tailrace.es.internal.checkpoint.HeldCopy;
import io.tailrace.es.internal.checkpoint.ShardProgress;
import io.tailrace.es.internal.log.ShardName;
import io.tailrace.es.internal.settings.NodeOptions;
import io.tailrace.es.internal.stats.CaptureState;
import java.util.List;

/**
 * Why a shard's capture is not moving.
 *
 * @param message the cause and the remedy
 */
public record CaptureProblem(ShardName shard, CaptureState state, String message) {
    private static final String OR_STUB = ", or set [index.cdc.oversize.handling] to [stub]";

    /** Whether the problem is in this shard alone and only an operator can solve it. Others may affect many shards. */
    public boolean needsOperator() {
        return state == CaptureState.STOPPED || state == CaptureState.GAP;
    }

    /** {@code transactionalByDefault} says that the user did not ask for transactions, and may not know what they need. */
    static CaptureProblem ofObstacle(
            ShardName shard, Obstacle obstacle, String declinedId, String topic, boolean transactionalByDefault) {
        String atDocument = "at " + document(declinedId) + ", " + obstacle.message();
        String fencing = ". In a cluster of several nodes delivery is transactional, unless [indices.cdc.exactly.once]"
                + " is false, so that a deposed primary cannot publish old values last";
        String message = obstacle.message();
        return switch (obstacle.kind()) {
            case TOO_LARGE -> new CaptureProblem(shard, CaptureState.STOPPED, atDocument + OR_STUB);
            case REJECTED -> new CaptureProblem(shard, CaptureState.STOPPED, atDocument);
            case TOPIC_MISSING -> new CaptureProblem(shard, CaptureState.WAITING, message);
            case MISCONFIGURED, UNAVAILABLE ->
                new CaptureProblem(shard, CaptureState.WAITING, transactionalByDefault ? message + fencing : message);
            case DENIED ->
                new CaptureProblem(
                        shard,
                        CaptureState.WAITING,
                        transactionalByDefault
                                ? message + fencing + "; that takes WRITE and DESCRIBE_CONFIGS on topic [" + topic
                                        + "] too"
                                : message);
        };
    }

    static CaptureProblem ofOversize(ShardName shard, String id, int bytes, NodeOptions options, boolean stubHelps) {
        String limit = options.maxRecordBytes() < options.maxRequestBytes()
                ? "this node can make, which is a 32nd of its heap; give it more, exclude the large field"
                : "[indices.cdc.max.request.size] allows; raise that, and the topic's [max.message.bytes] if need be";
        return new CaptureProblem(
                shard,
                CaptureState.STOPPED,
                "at " + document(id) + ", a record of [" + bytes + "] bytes is more than fits in the ["
                        + options.maxRecordBytes() + "] bytes that " + limit
                        + (stubHelps ? OR_STUB : ", or set [index.cdc.pk.column] to a shorter field"));
    }

    static CaptureProblem ofGap(ShardName shard, ShardProgress progress) {
        String cause = switch (progress.gap()) {
            case GONE -> "it is no longer in the shard's history";
            case UNREADABLE -> "its source cannot be read back";
            case LIMIT -> "the backlog outgrew [index.cdc.history.max.size]";
            case AHEAD ->
                "Kafka's committed position is ahead of this copy, which is a deposed primary or was restored or cloned from files";
            case NONE -> throw new IllegalArgumentException("there is no gap");
        };
        return new CaptureProblem(
                shard,
                CaptureState.GAP,
                "there is a gap at _seq_no [" + progress.nextSeqNo() + "], because " + cause + "; "
                        + command(shard, "snapshot") + " goes on with a backfill, and " + command(shard, "skip")
                        + " without; or run es-verify with --repair");
    }

    static CaptureProblem ofHold(ShardName shard, HeldCopy copy) {
        List<String> originals = copy.originalsOtherThan(shard.index());
        String cause;
        if (copy.isForeign()) {
            cause = "may have come from another cluster, which may still write to its topic";
        } else if (originals.isEmpty()) {
            cause = "was restored, and its original or another copy has its topic";
        } else {
            cause = "is a copy of " + originals + " and has inherited the topic";
        }
        return new CaptureProblem(
                shard,
                CaptureState.HELD,
                "[" + shard.index() + "] " + cause + " [" + copy.topic()
                        + "]; give it its own [index.cdc.topic], disable its capture, "
                        + (copy.isForeign() ? "" : "delete the original and any other copy that has this topic, ")
                        + "or let it write there by setting [index.cdc.copy.confirmed] to [" + shard.index() + "]");
    }

    static CaptureProblem ofBackfill(ShardName shard, String blockedReason) {
        return new CaptureProblem(
                shard,
                CaptureState.WAITING,
                "the backfill of [" + shard.index() + "] cannot go on, because " + blockedReason + "; "
                        + command(shard, "skip") + " cancels it");
    }

    /** Names only the exception's class, because its message may quote a document. */
    static CaptureProblem ofFailure(ShardName shard, Exception failure) {
        return new CaptureProblem(
                shard,
                CaptureState.STOPPED,
                "reading the shard failed with [" + failure.getClass().getName()
                        + "] and is retried every second; if that lasts, move the shard to another node");
    }

    static String document(String id) {
        return "the document with id ["
                + new String(JsonStringEncoder.getInstance().quoteAsString(id)) + "]";
    }

    private static String command(ShardName shard, String name) {
        return "POST /" + shard.index() + "/_cdc/" + name;
    }
}
