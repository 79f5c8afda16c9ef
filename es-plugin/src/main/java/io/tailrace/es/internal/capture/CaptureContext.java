package io.tailrace.es.internal.capture;

import static io.tailrace.es.internal.checkpoint.Checkpoint.OPEN_ENDED;

import io.tailrace.es.internal.checkpoint.Checkpoint.KeptVersions;
import io.tailrace.es.internal.memory.OperationBuffer;
import io.tailrace.es.internal.settings.IndexOptions;
import io.tailrace.es.internal.settings.RecordOptions;

/**
 * The state of one shard's capture that outlives a {@link Shipper}: its settings, its buffer, its counters and the last
 * operation to send. Any thread may read it.
 */
final class CaptureContext {
    /** Where records go and what they hold. */
    record Destination(String topic, RecordOptions records) {}

    private final String index;
    private final NodeContext node;
    private final OperationBuffer buffer;
    private final OutOfStepTracker outOfStepTracker;
    private final AnnouncedState announcedState = new AnnouncedState();
    private final CaptureCounters counters = new CaptureCounters();

    private volatile IndexOptions options;
    private volatile Destination destination;
    private volatile long lastSeqNo = OPEN_ENDED;
    private volatile KeptVersions keptVersions = KeptVersions.NONE;
    private volatile boolean sawOwnVersions;
    private volatile boolean hadPeers;
    private volatile boolean backfillStarting;

    CaptureContext(String index, NodeContext node, IndexOptions options, OutOfStepTracker outOfStepTracker) {
        this.index = index;
        this.node = node;
        this.options = options;
        this.destination = new Destination(options.topicOf(index), options.records());
        this.buffer = new OperationBuffer(node.budget());
        this.outOfStepTracker = outOfStepTracker;
    }

    IndexOptions options() {
        return options;
    }

    void apply(IndexOptions changed) {
        // If the capture settings were removed, the backlog is still sent with the last ones.
        if (!changed.topicTemplate().isEmpty()) {
            destination = new Destination(changed.topicOf(index), changed.records());
        }
        options = changed;
    }

    /** Uses the destination from the checkpoint if the index no longer names a topic. */
    void fallBackTo(Destination last) {
        if (destination.topic.isEmpty()) {
            destination = last;
        }
    }

    Destination destination() {
        return destination;
    }

    /** The last operation to ship. */
    long lastSeqNo() {
        return lastSeqNo;
    }

    void endAt(long seqNo) {
        lastSeqNo = seqNo;
    }

    KeptVersions keptVersions() {
        return sawOwnVersions ? keptVersions.withOwnVersions() : keptVersions;
    }

    /** Notes a write whose version the application chose, and returns whether it is the first that was seen. */
    boolean onOwnVersion() {
        if (sawOwnVersions) {
            return false;
        }
        sawOwnVersions = true;
        return true;
    }

    void setKeptVersions(KeptVersions kept) {
        keptVersions = kept;
    }

    /** Whether the cluster has ever had other nodes. It stays true, since a node that left may be a deposed primary. */
    boolean hadPeers() {
        if (!hadPeers && node.hasPeers()) {
            hadPeers = true;
        }
        return hadPeers;
    }

    void setHadPeers() {
        hadPeers = true;
    }

    /** Whether records go in transactions, which lets a new primary fence the old one. */
    boolean isTransactional() {
        return switch (node.options().exactlyOnce()) {
            case AUTO -> hadPeers();
            case FALSE -> false;
            case TRUE -> true;
        };
    }

    /** Whether a backfill's range is being chosen, of which the running shipper knows nothing. */
    boolean isBackfillStarting() {
        return backfillStarting;
    }

    void setBackfillStarting(boolean starting) {
        backfillStarting = starting;
    }

    OperationBuffer buffer() {
        return buffer;
    }

    OutOfStepTracker outOfStepTracker() {
        return outOfStepTracker;
    }

    AnnouncedState announcedState() {
        return announcedState;
    }

    CaptureCounters counters() {
        return counters;
    }
}
