package io.tailrace.es.internal.history;

import io.tailrace.es.internal.compat.Operations;
import io.tailrace.es.internal.compat.Shards;
import io.tailrace.es.internal.history.ShardOperation.Kind;
import java.io.IOException;
import java.util.function.BooleanSupplier;
import org.elasticsearch.index.shard.IndexShard;
import org.elasticsearch.index.translog.Translog;

/**
 * Reads a shard's operations back from Lucene, and works out what Lucene does not keep: whether the document existed.
 *
 * <p>That depends on the deletes before an operation, so every operation that is shipped, from here or from the buffer,
 * must be {@link #passed} in order. One thread at a time reads; any may ask what to retain. A read forces a refresh, and
 * an interrupt during it would fail the shard.
 */
public final class History {

    private static final int RESCAN_OPERATIONS = 4096;
    /** Elasticsearch's clock for deletes is a cached one. */
    private static final long CLOCK_SLACK_MILLIS = 1000;

    private final IndexShard shard;

    // Guarded by this.
    private final RecentDeletes deletes;
    private long rescanFromSeqNo;
    private long rescanSeqNo;
    private boolean closed;

    /** Takes operations in order, and returns false to stop before the one that it was given. */
    @FunctionalInterface
    public interface Visitor {
        boolean visit(ShardOperation operation);
    }

    /** Starts with a scan for deletes from {@code retainedSeqNo}, an earlier owner's {@link #oldestNeededSeqNo}. */
    public History(IndexShard shard, Budget deletesBudget, long retainedSeqNo) {
        this.shard = shard;
        this.deletes = new RecentDeletes(deletesBudget);
        this.rescanFromSeqNo = retainedSeqNo;
        this.rescanSeqNo = retainedSeqNo;
    }

    /**
     * Visits every operation in a range, both ends included, that lies at or below the global checkpoint.
     *
     * @param ownVersions whether the application has chosen versions itself, so that they prove nothing about a delete
     * @return false if the visitor stopped
     * @throws GoneException if an operation has been merged away
     */
    public boolean read(long fromSeqNo, long toSeqNo, BooleanSupplier ownVersions, Visitor visitor) throws IOException {
        // Elasticsearch's own check for a full range is not used, because its message can quote an operation.
        try (Translog.Snapshot snapshot = Shards.history(shard, fromSeqNo, toSeqNo)) {
            for (long seqNo = fromSeqNo; seqNo <= toSeqNo; seqNo++) {
                Translog.Operation operation = snapshot.next();
                if (operation == null || operation.seqNo() != seqNo) {
                    throw new GoneException(seqNo);
                }
                if (!visitor.visit(interpret(operation, ownVersions.getAsBoolean()))) {
                    return false;
                }
            }
            return true;
        }
    }

    private synchronized ShardOperation interpret(Translog.Operation operation, boolean ownVersions) {
        long seqNo = operation.seqNo();
        long now = System.currentTimeMillis();
        if (operation instanceof Translog.Index index) {
            String id = Operations.idOf(index);
            boolean existed = index.version() > 1 && !deletes.contains(id);
            return new ShardOperation(seqNo, Kind.INDEX, id, existed, index.source(), null, now);
        }
        if (operation instanceof Translog.Delete delete) {
            String id = Operations.idOf(delete);
            boolean existed = (ownVersions || delete.version() != 1) && !deletes.contains(id);
            return ShardOperation.delete(seqNo, id, existed, now);
        }
        return ShardOperation.noOp(seqNo);
    }

    /** Notes that the stream has moved past an operation. */
    public synchronized void passed(ShardOperation operation) {
        if (!closed) {
            deletes.note(operation.kind(), operation.seqNo(), operation.id());
        }
    }

    /** Notes that the stream has jumped from {@code seqNo}. It must {@link #catchUpTo} its new place before it goes on. */
    public synchronized void jumpedFrom(long seqNo) {
        rescanFromSeqNo = Math.min(oldestNeededSeqNo(), seqNo);
        rescanSeqNo = rescanFromSeqNo;
        deletes.clear();
    }

    /** Reads some of the deletes that come before {@code nextSeqNo}, and returns whether all of them are known. */
    public boolean catchUpTo(long nextSeqNo) throws IOException {
        long fromSeqNo = rescanSeqNo();
        if (fromSeqNo >= nextSeqNo) {
            finishRescan();
            return true;
        }
        long toSeqNo = Math.min(nextSeqNo - 1, fromSeqNo + RESCAN_OPERATIONS);
        try {
            read(fromSeqNo, toSeqNo, () -> false, operation -> {
                passed(operation);
                return true;
            });
        } catch (GoneException e) {
            // These operations are delivered, so nothing is lost. But a missing one may have revived a deleted id.
            forgetDeletes();
        }
        advanceRescan(toSeqNo + 1);
        return false;
    }

    /** The oldest operation that a replay would need for its op codes, or {@link Long#MAX_VALUE}. */
    public synchronized long oldestNeededSeqNo() {
        return Math.min(rescanFromSeqNo, deletes.oldestSeqNo());
    }

    /** Lets go of deletes that nothing from {@code undeliveredSeqNo} on can depend on. */
    public void age(long undeliveredSeqNo) {
        long lifetimeMillis = Math.max(0, shard.indexSettings().getGcDeletesInMillis()) + CLOCK_SLACK_MILLIS;
        long nowMillis = shard.getThreadPool().relativeTimeInMillis();
        long maxSeqNo = shard.seqNoStats().getMaxSeqNo();
        synchronized (this) {
            deletes.age(nowMillis, lifetimeMillis, maxSeqNo, undeliveredSeqNo);
        }
    }

    /** Gives back its memory. */
    public synchronized void close() {
        closed = true;
        deletes.clear();
    }

    private synchronized long rescanSeqNo() {
        return rescanSeqNo;
    }

    private synchronized void advanceRescan(long seqNo) {
        rescanSeqNo = seqNo;
    }

    private synchronized void finishRescan() {
        rescanFromSeqNo = Long.MAX_VALUE;
        rescanSeqNo = Long.MAX_VALUE;
    }

    private synchronized void forgetDeletes() {
        deletes.clear();
    }

    /** An operation is no longer in the shard's history. */
    public static final class GoneException extends IOException {
        private static final long serialVersionUID = 1;

        GoneException(long seqNo) {
            super("no operation with _seq_no [" + seqNo + "]");
        }
    }
}
