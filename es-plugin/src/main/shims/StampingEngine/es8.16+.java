package io.tailrace.es.internal.compat;

import java.io.IOException;
import java.util.function.LongSupplier;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.store.Directory;
import org.elasticsearch.index.engine.EngineConfig;
import org.elasticsearch.index.engine.InternalEngine;

/** An engine whose subclass chooses the value that marks a document as deleted. Lucene asks only whether there is one. */
public abstract class StampingEngine extends InternalEngine {
    public static final boolean STAMPS_DELETIONS = true;

    StampingEngine(EngineConfig config) {
        super(config);
    }

    /** {@code seqNo} gives the number of the operation that is about to be written, or of one that is written with it. */
    protected abstract long softDeleteValue(LongSupplier seqNo);

    @Override
    protected IndexWriter createWriter(Directory directory, IndexWriterConfig config) throws IOException {
        // The engine counts an operation before it writes it.
        LongSupplier seqNo = () -> getSeqNoStats(-1).getMaxSeqNo();
        return new StampingWriter(directory, config, () -> softDeleteValue(seqNo));
    }
}
