package io.tailrace.es.internal.compat;

import java.io.IOException;
import java.util.function.LongSupplier;
import org.elasticsearch.index.engine.EngineConfig;

/** An engine whose subclass chooses the value that marks a document as deleted. Lucene asks only whether there is one. */
public abstract class StampingEngine extends SoftDeletesEngine {
    public static final boolean STAMPS_DELETIONS = true;

    private final Object stampLock = new Object();

    StampingEngine(EngineConfig config) {
        super(config);
    }

    /** {@code seqNo} gives the number of the operation that is about to be written, or of one that is written with it. */
    protected abstract long softDeleteValue(LongSupplier seqNo);

    @Override
    public IndexResult index(Index index) throws IOException {
        stamp(index.seqNo());
        return super.index(index);
    }

    @Override
    public DeleteResult delete(Delete delete) throws IOException {
        stamp(delete.seqNo());
        return super.delete(delete);
    }

    @Override
    protected long generateSeqNoForOperationOnPrimary(Operation operation) {
        long seqNo = super.generateSeqNoForOperationOnPrimary(operation);
        stamp(seqNo);
        return seqNo;
    }

    /** A primary's operation has no number at first. */
    private void stamp(long number) {
        LongSupplier seqNo = () -> number;
        if (number >= 0
                && softDeleteValue(seqNo) != softDeletesField.numericValue().longValue()) {
            // All threads share the field, so it is set from the latest value.
            synchronized (stampLock) {
                softDeletesField.setLongValue(softDeleteValue(seqNo));
            }
        }
    }
}
