package io.tailrace.es.internal.compat;

import java.io.IOException;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.apache.lucene.index.FilterMergePolicy;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.MergePolicy;
import org.apache.lucene.index.MergeTrigger;
import org.apache.lucene.index.SegmentInfos;
import org.apache.lucene.util.IOUtils;
import org.elasticsearch.index.engine.EngineConfig;
import org.elasticsearch.index.engine.EngineCreationFailureException;
import org.elasticsearch.index.shard.ElasticsearchMergePolicy;
import org.jspecify.annotations.Nullable;

/** Elasticsearch's usual engine, with one merge policy inside those that it adds and one around them. */
public abstract class WrappingEngine extends StampingEngine {
    /** The engine keeps its writer to itself, but the writer shows itself to a policy when it asks for merges. */
    private static final class Inner extends FilterMergePolicy {
        volatile @Nullable IndexWriter writer;

        Inner(MergePolicy policy) {
            super(policy);
        }

        @Override
        public @Nullable MergeSpecification findMerges(MergeTrigger trigger, SegmentInfos infos, MergeContext context)
                throws IOException {
            if (writer == null) {
                writer = (IndexWriter) context;
                return null;
            }
            return super.findMerges(trigger, infos, context);
        }
    }

    private final UnaryOperator<MergePolicy> outer;

    protected WrappingEngine(EngineConfig config, UnaryOperator<MergePolicy> inner, UnaryOperator<MergePolicy> outer) {
        super(EngineConfigs.withMergePolicy(config, new Inner(inner.apply(config.getMergePolicy()))));
        this.outer = outer;
    }

    /**
     * Puts the outer policy in place. Call it before the first write.
     *
     * @param keepsSegments whether that policy may keep segments which the engine's first reader has left out
     */
    public void finishOpening(boolean keepsSegments) {
        try {
            // This only asks for merges, and is given none.
            forceMerge(false, -1, false, false, false, null);
            IndexWriter writer = Objects.requireNonNull(((Inner) config().getMergePolicy()).writer);
            // A forced merge needs a policy of this class outermost.
            MergePolicy own = ((ElasticsearchMergePolicy) writer.getConfig().getMergePolicy()).getDelegate();
            writer.getConfig().setMergePolicy(new ElasticsearchMergePolicy(outer.apply(own)));
            if (keepsSegments && hidesSegments()) {
                // This counts as a change, so the refresh that ends a recovery opens a new reader.
                writer.setLiveCommitData(writer.getLiveCommitData());
            }
        } catch (IOException | RuntimeException e) {
            IOUtils.closeWhileHandlingException(this);
            throw new EngineCreationFailureException(shardId, "failed to set the merge policy for capture", e);
        }
    }

    private boolean hidesSegments() {
        try (Searcher searcher = acquireSearcher("cdc", SearcherScope.INTERNAL)) {
            return searcher.getIndexReader().leaves().size()
                    < getLastCommittedSegmentInfos().size();
        }
    }
}
