package io.tailrace.es.internal.compat;

import java.io.IOException;
import java.util.function.UnaryOperator;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.MergePolicy;
import org.apache.lucene.store.Directory;
import org.elasticsearch.index.engine.EngineConfig;

/**
 * Elasticsearch's usual engine, with two merge policies around those that it adds. The inner one can lie there too,
 * because it changes a merge's readers before it passes them on. That spares a copy of the engine's configuration,
 * whose constructor changes in most versions.
 */
public abstract class WrappingEngine extends StampingEngine {
    /** The superclass makes the writer before this class has any fields. */
    private static final ThreadLocal<UnaryOperator<MergePolicy>> OPENING = new ThreadLocal<>();

    protected WrappingEngine(EngineConfig config, UnaryOperator<MergePolicy> inner, UnaryOperator<MergePolicy> outer) {
        super(opening(config, policy -> outer.apply(inner.apply(policy))));
    }

    private static EngineConfig opening(EngineConfig config, UnaryOperator<MergePolicy> wrapper) {
        OPENING.set(wrapper);
        return config;
    }

    @Override
    protected IndexWriter createWriter(Directory directory, IndexWriterConfig writer) throws IOException {
        writer.setMergePolicy(OPENING.get().apply(writer.getMergePolicy()));
        OPENING.remove();
        return super.createWriter(directory, writer);
    }

    /** Both policies are in place from the start. */
    public void finishOpening(boolean keepsSegments) {}
}
