package io.tailrace.es.internal.history;

import java.util.Comparator;
import java.util.PriorityQueue;
import org.apache.lucene.util.BytesRef;
import org.elasticsearch.common.bytes.BytesArray;
import org.elasticsearch.common.bytes.BytesReference;
import org.jspecify.annotations.Nullable;

/**
 * A shard's latest operations, put back in order. It is only a cache of {@link History}: it drops what does not fit,
 * and may be emptied at any time. Indexing threads add, and the shipper reads.
 */
public final class OperationBuffer {
    private static final int OVERHEAD_BYTES = 160;

    private final Budget budget;
    private PriorityQueue<ShardOperation> operations = newQueue();
    private long heldBytes;
    private long floorSeqNo;

    public OperationBuffer(Budget budget) {
        this.budget = budget;
    }

    /** Keeps a copy of the operation if there is room. Its source may be a network buffer that will be reused. */
    public void add(ShardOperation borrowed) {
        long bytes = sizeOf(borrowed);
        if (!budget.tryTake(bytes)) {
            return;
        }
        ShardOperation copy = new ShardOperation(
                borrowed.seqNo(),
                borrowed.kind(),
                borrowed.id(),
                borrowed.existed(),
                copyOf(borrowed.source()),
                borrowed.sourceType(),
                borrowed.timeMillis());
        synchronized (this) {
            if (copy.seqNo() < floorSeqNo) {
                budget.giveBack(bytes);
            } else {
                operations.add(copy);
                heldBytes += bytes;
            }
        }
    }

    /** The operation with this sequence number, if it is here. Earlier ones are dropped, now and when they come. */
    public synchronized @Nullable ShardOperation seek(long seqNo) {
        floorSeqNo = Math.max(floorSeqNo, seqNo);
        ShardOperation first = operations.peek();
        while (first != null && first.seqNo() < seqNo) {
            long bytes = sizeOf(operations.remove());
            heldBytes -= bytes;
            budget.giveBack(bytes);
            first = operations.peek();
        }
        return first != null && first.seqNo() == seqNo ? first : null;
    }

    public synchronized long heldBytes() {
        return heldBytes;
    }

    public synchronized void clear() {
        budget.giveBack(heldBytes);
        heldBytes = 0;
        operations = newQueue();
    }

    /** Empties the buffer for good. */
    public synchronized void close() {
        floorSeqNo = Long.MAX_VALUE;
        clear();
    }

    private static PriorityQueue<ShardOperation> newQueue() {
        return new PriorityQueue<>(Comparator.comparingLong(ShardOperation::seqNo));
    }

    private static long sizeOf(ShardOperation operation) {
        return OVERHEAD_BYTES
                + 2L * operation.id().length()
                + operation.source().length();
    }

    private static BytesReference copyOf(BytesReference source) {
        return new BytesArray(BytesRef.deepCopyOf(source.toBytesRef()));
    }
}
