package io.tailrace.pg.connect.internal.source;

import static java.util.Objects.requireNonNullElse;

import io.tailrace.core.internal.Failure;
import io.tailrace.pg.internal.dialect.DebeziumOffset;
import io.tailrace.pg.internal.offset.Offset;
import io.tailrace.pg.internal.offset.OffsetFields;
import io.tailrace.pg.internal.offset.OffsetStore;
import io.tailrace.pg.internal.offset.StoredOffset;
import io.tailrace.pg.internal.protocol.Lsn;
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
    private final TaskFiles files;
    private final SentCommits sentCommits;
    private final Semaphore flushes = new Semaphore(0);
    private final Thread thread;
    private final @Nullable Map<String, Object> debeziumFields;
    private final StoredOffset debeziumOffset;
    private volatile boolean unused;
    private volatile @Nullable StartOffsetFile startFile;
    /** Whether the offset that was restored names the file of {@link #sentCommits}, or a later one is on disk that does. */
    private volatile boolean startIsKept;

    private volatile String location;
    private volatile boolean exactlyOnce;
    private volatile boolean lacksSentCommits;
    private volatile boolean suspended;
    private volatile boolean closed;

    /** Reads where the connector left off, or else where Debezium's did. */
    WorkerOffsetStore(String name, String topicPrefix, OffsetStorageReader reader, TaskFiles files) {
        this.name = name;
        this.reader = reader;
        this.files = files;
        this.sentCommits = new SentCommits(files);
        this.location = workersLocation();
        Map<String, Object> own = reader.offset(SourceOffsets.PARTITION);
        restore(own);
        debeziumFields = own != null ? null : reader.offset(DebeziumOffset.partition(topicPrefix));
        debeziumOffset =
                debeziumFields == null ? new StoredOffset.None() : new DebeziumOffset(debeziumFields).resolve(name);
        unused = own == null && debeziumFields == null;
        thread = new Thread(this::readBack, "tailrace-offsets-" + name);
        thread.setDaemon(true);
        thread.start();
    }

    private synchronized void restore(@Nullable Map<String, ?> fields) {
        if (fields != null) {
            unused = false;
            Offset stored = OffsetFields.parse(fields, location);
            Optional<String> id = SourceOffsets.sentCommits(fields);
            Optional<Offset> sent = id.isPresent() ? sentCommits.restore(id.get(), stored) : Optional.of(stored);
            lacksSentCommits = sent.isEmpty();
            startIsKept = id.isPresent() && sent.isPresent();
            offsets.restore(sent.orElse(stored), SourceOffsets.split(fields));
        }
        offsets.setSentCommits(exactlyOnce ? null : sentCommits.id());
    }

    /** The worker stores each offset in one transaction with its records, so nothing has to be noted ahead of them. */
    synchronized void noteExactlyOnce() {
        if (!exactlyOnce) {
            exactlyOnce = true;
            offsets.setSentCommits(null);
            sentCommits.delete();
            deleteStart();
        }
    }

    boolean isExactlyOnce() {
        return exactlyOnce;
    }

    /** An earlier task may have stored more while it still held the slot, or have sent records and stored nothing. */
    @Override
    public void takeOver(String systemId) {
        if (offsets.hasBegun()) {
            return;
        }
        Map<String, Object> own = reader.offset(SourceOffsets.PARTITION);
        StartOffsetFile file =
                new StartOffsetFile(files, systemId, own != null ? own : requireNonNullElse(debeziumFields, Map.of()));
        Optional<Map<String, ?>> start = file.read();
        startFile = file;
        location = own == null && start.isPresent() ? file.path().toString() : workersLocation();
        restore(start.orElse(own));
        // The machine from which the task had come may have sent more than this one.
        if (start.isPresent() && own != null && SourceOffsets.sentCommits(own).isPresent()) {
            lacksSentCommits = true;
        }
    }

    /** Comes before records are given to the worker, so that the next task knows of them even if no offset is stored. */
    void keepStart() {
        StartOffsetFile file = startFile;
        if (!startIsKept && !exactlyOnce && file != null) {
            startIsKept = true;
            offsets.start().ifPresent(file::write);
        }
    }

    /** The worker has stored an offset of this task's. If the user deletes that, the next start is to be a first start. */
    void deleteStart() {
        StartOffsetFile file = startFile;
        if (file != null) {
            file.delete();
        }
    }

    /** Whether there is no sign that an earlier task or Debezium has sent records. */
    boolean isUnused() {
        return unused;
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
                SourceOffsets.sentCommits(fields).ifPresent(id -> sentCommits.onStored(id, stored));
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
    public synchronized void save(Offset offset) {
        if (!exactlyOnce) {
            sentCommits.save(offset);
        }
        offsets.save(offset);
    }

    @Override
    public Timing timing() {
        return exactlyOnce ? Timing.WITH_RECORDS : Timing.AFTER_RECORDS;
    }

    @Override
    public boolean mayLackSentCommits() {
        return lacksSentCommits && !offsets.hasBegun();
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
