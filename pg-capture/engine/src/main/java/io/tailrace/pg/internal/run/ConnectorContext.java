package io.tailrace.pg.internal.run;

import io.tailrace.pg.internal.catalog.SlotLease;
import io.tailrace.pg.internal.catalog.SlotLock;
import io.tailrace.pg.internal.config.CaptureConfig;
import io.tailrace.pg.internal.config.ConnectorConfig;
import io.tailrace.pg.internal.config.RecordConfig;
import io.tailrace.pg.internal.connection.Connections;
import io.tailrace.pg.internal.metrics.ConnectorMetrics;
import io.tailrace.pg.internal.offset.Offset;
import io.tailrace.pg.internal.offset.OffsetStore;
import io.tailrace.pg.internal.sink.BlockingSink;
import io.tailrace.pg.internal.sink.Destination;
import io.tailrace.pg.internal.sink.StreamStart;
import io.tailrace.pg.internal.sink.ThreadControl;
import org.jspecify.annotations.Nullable;

/**
 * The objects that all of a connector's {@link Session}s share. Only the capturing thread uses them, unless their own
 * documentation says otherwise.
 */
final class ConnectorContext implements AutoCloseable {
    final CaptureConfig config;
    final Connections connections;

    /** These are not marked as a holder's, since an instance that only waits must not be ended. */
    final Connections leaseConnections;

    final OffsetManager offsets;
    final Destination destination;
    final SlotLock slotLock;
    final RetryPolicy retries;
    final ConnectorMetrics metrics;
    final ThreadControl control = new ThreadControl();

    final boolean hasDebeziumKeys;
    final boolean standsBy;
    private final boolean exactlyOnce;
    private @Nullable BlockingSink sink;

    ConnectorContext(
            ConnectorConfig config,
            OffsetStore store,
            Destination destination,
            ConnectorMetrics metrics,
            boolean standsBy) {
        this.standsBy = standsBy;
        this.config = standsBy ? SlotLease.marking(config.capture()) : config.capture();
        this.hasDebeziumKeys = config.format().records().format() == RecordConfig.FormatName.DEBEZIUM;
        this.exactlyOnce = config.delivery().exactlyOnce();
        this.connections = new Connections(this.config.database());
        this.leaseConnections = new Connections(config.capture().database());
        this.offsets = new OffsetManager(store, exactlyOnce);
        this.destination = destination;
        // An offset in Kafka has no lock of its own, as a file has.
        this.slotLock = new SlotLock(config.capture(), config.delivery().offsetsTopic() != null);
        this.retries =
                new RetryPolicy(config.maxRetries(), config.capture().source().slotTimeout());
        this.metrics = metrics;
    }

    /** Whether no session has yet got as far as {@link #sinkFor}. */
    boolean isFirstStart() {
        return sink == null;
    }

    /** Returns the previous session's sink if it has rewound to this offset, and otherwise opens a new one. */
    BlockingSink sinkFor(Offset offset) {
        if (sink == null || !sink.resumeAt(offset.stream(), offset.delivered())) {
            close();
            StreamStart start = new StreamStart(
                    offset.stream(), offset.delivered(), config.source().streams() ? offsets::latest : () -> offset);
            sink = new BlockingSink(destination, start, exactlyOnce, control, metrics);
        }
        return sink;
    }

    @Override
    public void close() {
        if (sink != null) {
            sink.close();
        }
    }
}
