package io.tailrace.es.internal.history;

import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The ids whose latest operation was a delete, for as long as Elasticsearch remembers their versions.
 *
 * <p>History does not say whether a write created its document. Version 1 means that it did, but within
 * {@code index.gc_deletes} of a delete the versions go on counting. This tells those cases apart. It may forget early,
 * which makes a replayed insert look like an update; it never calls a live document deleted.
 */
final class RecentDeletes {
    private static final int OVERHEAD_BYTES = 100;

    private final Budget budget;
    private Generation young = new Generation();
    private @Nullable Generation old;

    RecentDeletes(Budget budget) {
        this.budget = budget;
    }

    /** Notes the shard's next operation. */
    void note(ShardOperation.Kind kind, long seqNo, String id) {
        if (kind == ShardOperation.Kind.NO_OP) {
            return;
        }
        young.remove(id);
        if (old != null) {
            old.remove(id);
        }
        if (kind == ShardOperation.Kind.DELETE && !young.add(id, seqNo)) {
            // Out of memory: the newest deletes are the likeliest to matter.
            dropOld();
            if (!young.add(id, seqNo)) {
                clear();
                young.add(id, seqNo);
            }
        }
    }

    boolean contains(String id) {
        return young.ids.contains(id) || (old != null && old.ids.contains(id));
    }

    /** Where a scan must start to learn all this again, or {@link Long#MAX_VALUE}. */
    long oldestSeqNo() {
        return old == null ? young.firstSeqNo : old.firstSeqNo;
    }

    /**
     * Forgets deletes that no operation still to be shipped can depend on. History has no times, so a generation waits
     * out {@code lifetimeMillis} from when it was read, and then until all that was written by then is delivered.
     */
    void age(long nowMillis, long lifetimeMillis, long maxSeqNo, long undeliveredSeqNo) {
        if (old != null) {
            if (old.lastDependentSeqNo == Long.MAX_VALUE && nowMillis - old.sealedAtMillis > lifetimeMillis) {
                old.lastDependentSeqNo = maxSeqNo;
            }
            if (undeliveredSeqNo > old.lastDependentSeqNo) {
                dropOld();
            }
        }
        if (old == null && young.firstSeqNo != Long.MAX_VALUE) {
            young.sealedAtMillis = nowMillis;
            old = young;
            young = new Generation();
        }
    }

    void clear() {
        dropOld();
        budget.giveBack(young.heldBytes);
        young = new Generation();
    }

    private void dropOld() {
        if (old != null) {
            budget.giveBack(old.heldBytes);
            old = null;
        }
    }

    private final class Generation {
        final Set<String> ids = new HashSet<>();
        long heldBytes;
        long firstSeqNo = Long.MAX_VALUE;
        long sealedAtMillis;
        long lastDependentSeqNo = Long.MAX_VALUE;

        boolean add(String id, long seqNo) {
            if (!budget.tryTake(sizeOf(id))) {
                return false;
            }
            ids.add(id);
            heldBytes += sizeOf(id);
            firstSeqNo = Math.min(firstSeqNo, seqNo);
            return true;
        }

        void remove(String id) {
            if (ids.remove(id)) {
                heldBytes -= sizeOf(id);
                budget.giveBack(sizeOf(id));
            }
        }
    }

    private static long sizeOf(String id) {
        return OVERHEAD_BYTES + 2L * id.length();
    }
}
