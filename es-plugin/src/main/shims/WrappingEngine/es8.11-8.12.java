package io.tailrace.es.internal.compat;

import java.io.IOException;
import java.util.function.UnaryOperator;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.MergePolicy;
import org.elasticsearch.action.ActionListener;
import org.elasticsearch.index.engine.EngineConfig;
import org.elasticsearch.index.translog.Translog;

/**
 * Elasticsearch's usual engine, with one merge policy inside those that it adds and one around them.
 *
 * <p>The engine shows its writer only when it commits, which it cannot do until it has replayed its translog. Segments
 * are dropped only when the writer flushes, so until then this engine declines to flush it to save memory.
 */
public abstract class WrappingEngine extends StampingEngine {
    private final UnaryOperator<MergePolicy> outer;
    private volatile boolean wrapped;
    private volatile boolean keepsSegments;

    protected WrappingEngine(EngineConfig config, UnaryOperator<MergePolicy> inner, UnaryOperator<MergePolicy> outer) {
        super(EngineConfigs.withMergePolicy(config, inner.apply(config.getMergePolicy())));
        this.outer = outer;
    }

    /**
     * Call it before the first write.
     *
     * @param keepsSegments whether the outer policy has segments to keep from the start
     */
    public void finishOpening(boolean keepsSegments) {
        this.keepsSegments = keepsSegments;
    }

    @Override
    public void writeIndexingBuffer() throws IOException {
        if (wrapped || !keepsSegments) {
            super.writeIndexingBuffer();
        }
    }

    @Override
    public void recoverFromTranslog(TranslogRecoveryRunner runner, long throughSeqNo, ActionListener<Void> listener) {
        super.recoverFromTranslog(runner, throughSeqNo, listener.map(done -> {
            commitOnce();
            return null;
        }));
    }

    @Override
    public void skipTranslogRecovery() {
        super.skipTranslogRecovery();
        commitOnce();
    }

    /** This also counts as a change, so the next reader has the segments that the first one has left out. */
    private void commitOnce() {
        if (!wrapped) {
            flush(true, true, ActionListener.noop());
        }
    }

    @Override
    protected void commitIndexWriter(IndexWriter writer, Translog translog) throws IOException {
        if (!wrapped) {
            writer.getConfig().setMergePolicy(outer.apply(writer.getConfig().getMergePolicy()));
            wrapped = true;
        }
        super.commitIndexWriter(writer, translog);
    }
}
