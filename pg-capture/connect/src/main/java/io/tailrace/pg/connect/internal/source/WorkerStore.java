package io.tailrace.pg.connect.internal.source;

import io.tailrace.pg.internal.config.ConnectorConfig;
import io.tailrace.pg.internal.failure.Failure;
import io.tailrace.pg.internal.protocol.Lsn;
import io.tailrace.pg.internal.state.Offset;
import io.tailrace.pg.internal.state.OffsetFields;
import io.tailrace.pg.internal.state.OffsetStore;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.storage.OffsetStorageReader;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;

/**
 * The worker's offset store, as the engine sees it. Only a record can take an offset there, and the worker does not say
 * which it has stored, so the slot hears only of what has been read back. A read waits for as long as Kafka is down,
 * and so has its own thread.
 */
final class WorkerStore implements OffsetStore {
    private static final Logger log = LogManager.getLogger(WorkerStore.class);
    private static final Duration BETWEEN_READS = Duration.ofMillis(500);

    private final String name;
    private final OffsetStorageReader reader;
    private final Progress progress = new Progress();
    private final Semaphore flushes = new Semaphore(0);
    private final Thread thread;
    private final boolean imported;

    /** Reads where the connector left off, or else where Debezium's did. */
    WorkerStore(ConnectorConfig config, OffsetStorageReader reader) {
        this.name = config.name();
        this.reader = reader;
        imported = !restore() && takesOver(config.records().topicPrefix());
        thread = new Thread(this::readBack, "tailrace-offsets-" + name);
        thread.setDaemon(true);
        thread.start();
    }

    private boolean restore() {
        Map<String, Object> own = reader.offset(SourceOffsets.PARTITION);
        if (own != null) {
            progress.restore(OffsetFields.parse(own, location()), SourceOffsets.split(own));
        }
        return own != null;
    }

    /** An earlier task may have stored more while it still held the slot. */
    @Override
    public void takeOver(String systemId) {
        if (!progress.hasBegun()) {
            restore();
        }
    }

    private boolean takesOver(String topicPrefix) {
        Map<String, Object> fields = reader.offset(DebeziumOffset.partition(topicPrefix));
        if (fields == null) {
            return false;
        }
        DebeziumOffset offset = new DebeziumOffset(fields);
        if (offset.isInIncrementalSnapshot()) {
            log.warn("[{}] Debezium's incremental snapshot is not finished, and is not resumed; signal it again", name);
        }
        if (offset.isInSnapshot()) {
            log.warn("[{}] Debezium's snapshot is not finished, so this is a first start", name);
            return false;
        }
        log.info("[{}] taking over from Debezium, where its slot is; its offset is at [{}]", name, offset.lsn());
        return true;
    }

    Progress progress() {
        return progress;
    }

    /** The worker may have stored an offset. */
    void flushed() {
        flushes.release();
    }

    private void readBack() {
        try {
            while (true) {
                flushes.acquire();
                flushes.drainPermits();
                readOnce();
                Thread.sleep(BETWEEN_READS.toMillis());
            }
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
        }
    }

    private void readOnce() throws InterruptedException {
        try {
            Map<String, Object> fields = reader.offset(SourceOffsets.PARTITION);
            if (fields != null) {
                progress.stored(OffsetFields.parse(fields, location()));
            }
        } catch (ConnectException | Failure e) {
            if (e.getCause() instanceof InterruptedException closed) {
                throw closed;
            }
            log.warn("[{}] cannot read the stored offset, so the slot waits: {}", name, e.getMessage());
        }
    }

    @Override
    public Optional<Offset> load() {
        return progress.resumption();
    }

    @Override
    public boolean isImported() {
        return imported && load().isEmpty();
    }

    @Override
    public void save(Offset offset) {
        progress.save(offset);
    }

    @Override
    public Lsn confirmable(Offset saved) {
        return new Lsn(progress.durable().offset());
    }

    @Override
    public String location() {
        return "/connectors/" + name + "/offsets";
    }

    @Override
    public void close() {
        thread.interrupt();
    }
}
