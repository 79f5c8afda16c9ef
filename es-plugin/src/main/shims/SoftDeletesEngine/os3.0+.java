package io.tailrace.es.internal.compat;

import org.elasticsearch.index.engine.EngineConfig;
import org.elasticsearch.index.engine.InternalEngine;

/** The usual engine, which shows its subclasses the field that it marks dead documents with. */
abstract class SoftDeletesEngine extends InternalEngine {
    SoftDeletesEngine(EngineConfig config) {
        super(config);
    }
}
