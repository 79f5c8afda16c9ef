package io.tailrace.pg.connect.internal.source;

import static java.util.Objects.requireNonNullElse;

import io.tailrace.core.internal.Failure;
import io.tailrace.pg.internal.dialect.DebeziumOffset;
import io.tailrace.pg.internal.offset.Offset;
import io.tailrace.pg.internal.offset.OffsetFields;
import io.tailrace.pg.internal.offset.OffsetStore;
import io.tailrace.pg.internal.offset.StoredOffset;
import io.tailrace.pg.internal.protocol.Lsn;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.storage.OffsetStorageReader;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;
import org.jspecify.annotations.Nullable;

/**
 * The worker's offset store, as the engine sees it. Only a record can take an offset there, and the worker does not say
 * which it has stored, so the slot is confirmed only up to what has been read back. A read waits for as long as Kafka
 * is down, and so has its own thread.
 */
final class WorkerOffsetStore implements OffsetStore {
    private static final Logger log = LogManager.getLogger(WorkerOffsetStore.class);
    private static final Duration READ_INTERVAL = Duration.ofMillis(500);

    private final String name;
    private final OffsetStorageReader reader;
    private final OffsetTracker offsets = new OffsetTracker();
    private final TaskNotes notes;
    private final Semaphore flushes = new Semaphore(0);
    private final Thread thread;
    private final Map<String, Object> debeziumFields;
    private final StoredOffset debeziumOffset;
    private volatile boolean unused;
    private volatile String location;
    private volatile boolean exactlyOnce;
    private volatile boolean suspended;
    private volatile boolean closed;

    /** Reads where the connector left off, or else where Debezium's did. */
    WorkerOffsetStore(String name, String topicPrefix, OffsetStorageReader reader, TaskFiles files) {
        this.name = name;
        this.reader = reader;
        this.notes = new TaskNotes(files, offsets);
        this.location = workersLocation();
        Map<String, Object> debezium = restore() != null ? null : reader.offset(DebeziumOffset.partition(topicPrefix));
        debeziumFields = requireNonNullElse(debezium, Map.of());
        debeziumOffset = debezium == null ? new StoredOffset.None() : new DebeziumOffset(debezium).resolve(name);
        unused = debezium == null && offsets.resumption().isEmpty();
        thread = new Thread(this::readBack, "tailrace-offsets-" + name);
        thread.setDaemon(true);
        thread.start();
    }

    private @Nullable Map<String, Object> restore() {
        Map<String, Object> own = reader.offset(SourceOffsets.PARTITION);
        if (own != null) {
            unused = false;
            notes.restore(own, workersLocation());
        }
        return own;
    }

    void noteExactlyOnce() {
        if (!exactlyOnce) {
            exactlyOnce = true;
            notes.disable();
        }
    }

    boolean isExactlyOnce() {
        return exactlyOnce;
    }

    /** An earlier task may have stored more while it still held the slot, or have sent records and stored nothing. */
    @Override
    public void takeOver(String systemId) {
        if (!offsets.hasBegun()) {
            Map<String, Object> own = restore();
            Optional<Path> start = notes.restoreStart(systemId, requireNonNullElse(own, debeziumFields));
            unused = unused && start.isEmpty();
            location = start.filter(file -> own == null).map(Path::toString).orElse(workersLocation());
        }
    }

    /** Whether there is no sign that an earlier task or Debezium has sent records. */
    boolean isUnused() {
        return unused;
    }

    TaskNotes notes() {
        return notes;
    }

    OffsetTracker offsets() {
        return offsets;
    }

    /** The worker may have stored an offset. */
    void flushed() {
        flushes.release();
    }

    /** Whether the store can be read. A distributed worker's is in Kafka, so this blocks while the brokers are away. */
    boolean answers() {
        try {
            reader.offset(SourceOffsets.PARTITION);
            return true;
        } catch (ConnectException e) {
            if (e.getCause() instanceof InterruptedException) {
                Thread.currentThread().interrupt();
            }
            return false;
        }
    }

    /**
     * Stops reading offsets back, and ends a read that is under way. The store may share the task's producer, which a read
     * flushes while it holds a lock. A worker takes that lock to cancel the task, and so would hang with the record.
     */
    void suspendReads() {
        suspended = true;
        thread.interrupt();
    }

    void resumeReads() {
        suspended = false;
        flushed();
    }

    private void readBack() {
        while (!closed) {
            try {
                flushes.acquire();
                flushes.drainPermits();
                if (!suspended) {
                    readOnce();
                }
                Thread.sleep(READ_INTERVAL.toMillis());
            } catch (InterruptedException e) {
                log.debug("[{}] no longer reads the stored offset back", name);
            }
        }
    }

    private void readOnce() throws InterruptedException {
        try {
            Map<String, Object> fields = reader.offset(SourceOffsets.PARTITION);
            if (fields != null) {
                Offset stored = OffsetFields.parse(fields, workersLocation());
                notes.onStored(fields, stored);
                if (!offsets.onReadBack(stored)) {
                    flushed();
                }
            }
        } catch (ConnectException | Failure e) {
            if (Thread.interrupted() || e.getCause() instanceof InterruptedException) {
                throw new InterruptedException();
            }
            log.warn("[{}] cannot read the stored offset, so the slot waits: {}", name, e.getMessage());
        }
    }

    @Override
    public StoredOffset load() {
        return offsets.resumption().<StoredOffset>map(StoredOffset.Own::new).orElse(debeziumOffset);
    }

    @Override
    public void save(Offset offset) {
        notes.save(offset);
        offsets.save(offset);
    }

    @Override
    public Timing timing() {
        return exactlyOnce ? Timing.WITH_RECORDS : Timing.AFTER_RECORDS;
    }

    @Override
    public boolean mayLackSentCommits() {
        return notes.lacksSentCommits() && !offsets.hasBegun();
    }

    @Override
    public Lsn confirmable(Offset saved) {
        return new Lsn(offsets.durable().offset());
    }

    @Override
    public String location() {
        return location;
    }

    private String workersLocation() {
        return "/connectors/" + name + "/offsets";
    }

    @Override
    public void close() {
        closed = true;
        thread.interrupt();
    }
}
