package io.tailrace.es.internal.compat;

import java.util.function.LongSupplier;
import org.elasticsearch.index.engine.EngineConfig;
import org.elasticsearch.index.engine.InternalEngine;

/** This version lets a plugin reach neither the making of its writer nor the value that marks a document as deleted. */
public abstract class StampingEngine extends InternalEngine {
    public static final boolean STAMPS_DELETIONS = false;

    StampingEngine(EngineConfig config) {
        super(config);
    }

    /** Never called. */
    protected abstract long softDeleteValue(LongSupplier seqNo);
}
