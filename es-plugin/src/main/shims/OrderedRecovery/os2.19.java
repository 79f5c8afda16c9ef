package io.tailrace.es.internal.compat;

import java.io.IOException;
import org.elasticsearch.index.engine.EngineConfig;
import org.elasticsearch.index.engine.InternalEngine;

/** An engine that can recover from its translog through an {@link OrderedSnapshot}. */
abstract class OrderedRecovery extends StampingEngine {
    private volatile boolean isDue;

    OrderedRecovery(EngineConfig config) {
        super(config);
    }

    void orderRecovery() {
        isDue = true;
    }

    @Override
    public InternalEngine recoverFromTranslog(TranslogRecoveryRunner runner, long lastSeqNo) throws IOException {
        TranslogRecoveryRunner ordered = (engine, whole) -> runner.run(
                engine,
                new OrderedSnapshot(
                        whole, from -> translogManager().getTranslog().newSnapshot(from, lastSeqNo)));
        return super.recoverFromTranslog(isDue ? ordered : runner, lastSeqNo);
    }
}
