package io.tailrace.es.internal.compat;

import java.util.function.UnaryOperator;
import org.apache.lucene.index.MergePolicy;
import org.elasticsearch.index.engine.EngineConfig;

/**
 * The usual engine, with two merge policies inside those that it adds.
 *
 * <p>The outer one can lie there too. From Lucene 9.10 on, a range query has no scorer for a segment outside its range,
 * and the policy for soft deletes then asks those inside it whether to keep the segment.
 */
public abstract class WrappingEngine extends StampingEngine {
    protected WrappingEngine(EngineConfig config, UnaryOperator<MergePolicy> inner, UnaryOperator<MergePolicy> outer) {
        super(EngineConfigs.withMergePolicy(config, outer.apply(inner.apply(config.getMergePolicy()))));
    }

    /** Both policies are in place from the start. */
    public void finishOpening(boolean keepsSegments) {}
}
