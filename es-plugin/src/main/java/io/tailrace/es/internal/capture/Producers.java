package io.tailrace.es.internal.capture;

import io.tailrace.core.Position;
import io.tailrace.core.Sink;
import io.tailrace.core.format.Format;
import io.tailrace.core.kafka.ProducerPool;
import io.tailrace.core.kafka.StreamTerms;
import io.tailrace.core.kafka.TransactionalPool;
import io.tailrace.es.internal.document.DocumentChange;
import io.tailrace.es.internal.settings.NodeOptions;

/** A node's way to Kafka, in either mode of delivery. The pool that is not in use holds nothing. */
final class Producers {
    private final ProducerPool atLeastOnce;
    private final TransactionalPool exactlyOnce;

    Producers(NodeOptions options) {
        atLeastOnce = new ProducerPool(options.pool());
        exactlyOnce = new TransactionalPool(options.pool(), options.positionsTopic());
    }

    Sink<DocumentChange> open(
            boolean transactional, String stream, Position start, Format<DocumentChange> format, Runnable wakeUp) {
        return transactional
                ? exactlyOnce.open(stream, start, format, wakeUp, StreamTerms.of(stream))
                : atLeastOnce.open(stream, start, format, wakeUp);
    }

    /** A stream that is open keeps its mode, and must be opened again. */
    void reconfigure(NodeOptions options) {
        atLeastOnce.reconfigure(options.pool());
        exactlyOnce.reconfigure(options.pool(), options.positionsTopic());
        if (!options.exactlyOnce()) {
            exactlyOnce.reconnect();
        }
    }

    void reconnect() {
        atLeastOnce.reconnect();
        exactlyOnce.reconnect();
    }

    void close() {
        atLeastOnce.close();
        exactlyOnce.close();
    }
}
