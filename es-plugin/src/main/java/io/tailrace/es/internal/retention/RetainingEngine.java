package io.tailrace.es.internal.retention;

import io.tailrace.es.internal.compat.WrappingEngine;
import java.io.Closeable;
import java.io.IOException;
import java.util.function.LongSupplier;
import org.elasticsearch.core.CheckedRunnable;
import org.elasticsearch.index.engine.EngineConfig;
import org.elasticsearch.index.seqno.SequenceNumbers;

/**
 * Elasticsearch's usual engine, with a {@link VersionRetention} in its merges. An engine is chosen when an index opens,
 * so every index that could be captured has this one, and its retention is idle until then.
 */
public final class RetainingEngine extends WrappingEngine implements VersionRetention.Documents {
    private final VersionRetention retention;
    private final DeletionStamps stamps;

    RetainingEngine(EngineConfig config, VersionRetention retention) {
        super(config, retention::inner, retention::outer);
        this.retention = retention;
        this.stamps = new DeletionStamps(config.retentionLeasesSupplier());
        if (retention.isActive()) {
            startStamps();
        }
    }

    public DeletionStamps stamps() {
        return stamps;
    }

    @Override
    protected long softDeleteValue(LongSupplier seqNo) {
        return stamps.valueFor(seqNo);
    }

    /** Keeps versions and stamps deletions until it is closed, whatever the settings say. */
    public Closeable hold() {
        Closeable hold = retention.hold();
        startStamps();
        return hold;
    }

    private void startStamps() {
        stamps.startAt(() -> maxSeqNo() + 1);
    }

    /** See {@link VersionRetention#advance}. */
    void advance(CheckedRunnable<IOException> storeLeases) throws IOException {
        if (retention.isActive()) {
            stamps.start();
        } else {
            stamps.stopUnless(retention::isActive);
        }
        retention.advance(this, storeLeases);
    }

    public VersionRetention retention() {
        return retention;
    }

    /** The internal reader, whose refresh changes nothing that searches see, and which no user's security filters. */
    @Override
    public Searcher open(long throughSeqNo) {
        refreshIfNeeded("cdc", throughSeqNo);
        return acquireSearcher("cdc", SearcherScope.INTERNAL);
    }

    @Override
    public long maxSeqNo() {
        return getSeqNoStats(SequenceNumbers.UNASSIGNED_SEQ_NO).getMaxSeqNo();
    }

    /** Notes which documents are dead before capture begins, so that none of them passes for a previous version. */
    public void noteDeadDocuments() {
        stamps.start();
        retention.sample(this);
    }

    boolean hasClosed() {
        return isClosed.get();
    }
}
