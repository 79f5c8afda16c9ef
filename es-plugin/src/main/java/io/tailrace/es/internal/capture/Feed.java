package io.tailrace.es.internal.capture;

import static io.tailrace.es.internal.lease.Checkpoint.OPEN_ENDED;

import io.tailrace.es.internal.document.Layout;
import io.tailrace.es.internal.history.OperationBuffer;
import io.tailrace.es.internal.settings.IndexOptions;

/** What a shard's listener, its lease's keeper and its successive shippers share. Any thread may read it. */
final class Feed {
    private final String index;
    private final OperationBuffer buffer;
    private final Runnable onKeyOtherThanId;
    private final Meter meter = new Meter();

    private volatile IndexOptions options;
    private volatile Layout layout;
    private volatile long lastSeqNo = OPEN_ENDED;
    private volatile boolean ownVersions;

    Feed(String index, IndexOptions options, OperationBuffer buffer, Runnable onKeyOtherThanId) {
        this.index = index;
        this.options = options;
        this.layout = new Layout(index, options.topic(), options.records());
        this.buffer = buffer;
        this.onKeyOtherThanId = onKeyOtherThanId;
    }

    IndexOptions options() {
        return options;
    }

    void apply(IndexOptions changed) {
        // Settings that were removed altogether still govern their backlog.
        if (!changed.topic().isEmpty()) {
            layout = new Layout(index, changed.topic(), changed.records());
        }
        options = changed;
    }

    /** Sends as an earlier primary did, if the index no longer names a topic. */
    void fallBackTo(String lastTopic, IndexOptions.Records lastRecords) {
        if (layout.topic().isEmpty()) {
            layout = new Layout(index, lastTopic, lastRecords);
        }
    }

    Layout layout() {
        return layout;
    }

    /** The last operation to ship. */
    long lastSeqNo() {
        return lastSeqNo;
    }

    void endAt(long seqNo) {
        lastSeqNo = seqNo;
    }

    /** Whether the application has chosen document versions itself. */
    boolean ownVersions() {
        return ownVersions;
    }

    void noteOwnVersions() {
        ownVersions = true;
    }

    void keyDiffersFromId() {
        onKeyOtherThanId.run();
    }

    OperationBuffer buffer() {
        return buffer;
    }

    Meter meter() {
        return meter;
    }
}
