package io.tailrace.pg.connect.internal.source;

import io.tailrace.core.BufferUsage;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * Holds records from when the engine queues them, through the worker's poll, until Kafka acknowledges them. It is
 * bounded in bytes.
 *
 * <p>When a broker refuses a record, the worker's producer still sends those behind it, and they would arrive before
 * its repeat. So a record that is larger than any before in its topic is a <i>probe</i>: nothing follows until it has
 * arrived.
 *
 * <p>A topic that has been quiet may have been created again, and a record for a partition that it no longer has would
 * hang while later ones arrive. So the first record for such a topic is a probe too, but only its own topic's records
 * wait for it.
 */
final class RecordQueue {
    static final long LIMIT_BYTES = 32 << 20;
    private static final long BATCH_BYTES = LIMIT_BYTES / 4;

    /** With no more than this waiting for a poll, the worker finds the records in the processor's cache, and they die young. */
    private static final long READ_AHEAD_BYTES = 512 << 10;

    private static final long SMALLEST_PROBE_BYTES = 4096;

    /** A record that has waited this long is no probe of its topic, so that these probes never limit throughput. */
    private static final Duration MAX_PROBE_DELAY = Duration.ofMillis(250);

    /** For this long after a topic's probe the whole queue is used, since only then can a backlog's records wait that long. */
    private static final Duration PROBING_LASTS = Duration.ofSeconds(10);

    private final boolean acksAtIntervals;
    private final Predicate<String> isQuiet;

    // Guarded by this.
    private final ArrayDeque<QueuedRecord> queue = new ArrayDeque<>();

    /** Each with the number of records that were added before it. */
    private final Map<QueuedRecord, Long> inFlight = new LinkedHashMap<>();

    private long added;
    private final Map<String, Long> largest = new HashMap<>();
    private @Nullable QueuedRecord probe;
    private final Map<String, QueuedRecord> topicProbes = new HashMap<>();
    private long heldBytes;
    private long queuedBytes;
    private long maxQueuedBytes = READ_AHEAD_BYTES;
    private boolean pollsAreTransactions;
    private long probingUntilNanos = System.nanoTime();
    private long movedAtNanos;
    private Runnable wakeUp = () -> {};
    private boolean closed;

    /** @param acksAtIntervals whether the worker acknowledges only at intervals, which nothing may then wait for */
    RecordQueue(boolean acksAtIntervals, Predicate<String> isQuiet) {
        this.isQuiet = isQuiet;
        this.acksAtIntervals = acksAtIntervals;
    }

    /** An exactly-once worker makes a transaction of each poll, so that is to have many records. */
    synchronized void readFarAhead() {
        pollsAreTransactions = true;
        release(0, 0);
    }

    /** Sets what to run when there is room again, or when everything has arrived. */
    synchronized void onRoom(Runnable action) {
        wakeUp = action;
    }

    synchronized boolean hasRoom() {
        return closed || (heldBytes < LIMIT_BYTES && queuedBytes < maxQueuedBytes);
    }

    synchronized void add(QueuedRecord record) {
        if (!closed) {
            queue.add(record);
            added++;
            heldBytes += record.bytes();
            queuedBytes += record.bytes();
            notifyAll();
        }
    }

    /** The next records, if some may go within the timeout. */
    @SuppressWarnings("WaitNotInLoop") // An early return is an empty poll, and the worker polls again.
    synchronized List<SourceRecord> poll(Duration timeout) throws InterruptedException {
        if (!mayPoll()) {
            wait(timeout.toMillis());
        }
        // A worker that acknowledges at intervals stops polling while a record holds up its commit.
        if (inFlight.isEmpty() || acksAtIntervals) {
            movedAtNanos = System.nanoTime();
        }
        List<SourceRecord> batch = new ArrayList<>();
        long bytes = 0;
        long recentNanos = System.nanoTime() - MAX_PROBE_DELAY.toNanos();
        while (mayPoll() && bytes < BATCH_BYTES) {
            long number = added - queue.size();
            QueuedRecord record = queue.remove();
            batch.add(record);
            inFlight.put(record, number);
            bytes += record.bytes();
            if (!acksAtIntervals && (isLargestYet(record) || record.kind() == QueuedRecord.Kind.MARKER)) {
                probe = record;
            }
            if (!acksAtIntervals && record.queuedAtNanos() - recentNanos > 0 && isQuiet.test(record.topic())) {
                topicProbes.put(record.topic(), record);
                probingUntilNanos = System.nanoTime() + PROBING_LASTS.toNanos();
            }
        }
        if (!batch.isEmpty()) {
            release(bytes, acksAtIntervals ? bytes : 0);
        }
        return batch;
    }

    private boolean mayPoll() {
        return !queue.isEmpty()
                && probe == null
                && !topicProbes.containsKey(queue.element().topic());
    }

    private boolean isLargestYet(QueuedRecord record) {
        if (record.bytes() <= largest.getOrDefault(record.topic(), SMALLEST_PROBE_BYTES)) {
            return false;
        }
        largest.put(record.topic(), record.bytes());
        return true;
    }

    /** The record has arrived, or a transform has dropped it. */
    synchronized void acknowledge(QueuedRecord record, boolean dropped) {
        // Only the oldest record's acknowledgement counts as progress, since a later one moves no offset.
        if (!inFlight.isEmpty() && inFlight.keySet().iterator().next().equals(record)) {
            movedAtNanos = System.nanoTime();
        }
        if (inFlight.remove(record) != null) {
            if (topicProbes.remove(record.topic(), record)) {
                notifyAll();
            }
            if (record.equals(probe)) {
                probe = null;
                if (dropped) {
                    // A dropped probe has not shown that the broker accepts its size.
                    largest.remove(record.topic());
                }
                notifyAll();
            }
            release(0, acksAtIntervals ? 0 : record.bytes());
        }
    }

    private void release(long polledBytes, long doneBytes) {
        boolean wasFull = !hasRoom();
        if (polledBytes > 0 || pollsAreTransactions) {
            boolean far = pollsAreTransactions || System.nanoTime() - probingUntilNanos < 0;
            maxQueuedBytes = far ? LIMIT_BYTES : READ_AHEAD_BYTES;
        }
        queuedBytes -= polledBytes;
        heldBytes -= doneBytes;
        if ((wasFull && hasRoom()) || isDrained()) {
            wakeUp.run();
        }
    }

    /** The records that were polled and are not acknowledged. */
    synchronized List<QueuedRecord> inFlight() {
        return List.copyOf(inFlight.keySet());
    }

    synchronized BufferUsage bufferUsage() {
        return new BufferUsage(heldBytes, Math.min(LIMIT_BYTES, heldBytes - queuedBytes + maxQueuedBytes));
    }

    synchronized boolean hasQueued() {
        return !queue.isEmpty();
    }

    /** A test of whether the records that have been added until now have all arrived. */
    synchronized BooleanSupplier arrival() {
        long count = added;
        return () -> oldestNumber() >= count;
    }

    boolean hasFirstArrived() {
        return oldestNumber() > 0;
    }

    private synchronized long oldestNumber() {
        return inFlight.isEmpty()
                ? added - queue.size()
                : inFlight.values().iterator().next();
    }

    synchronized boolean isDrained() {
        return queue.isEmpty() && inFlight.isEmpty();
    }

    /** The topic of the oldest record on its way, if it has been the oldest for that long. */
    synchronized Optional<String> stalledTopic(Duration timeout) {
        return System.nanoTime() - movedAtNanos > timeout.toNanos()
                ? inFlight.keySet().stream().findFirst().map(QueuedRecord::topic)
                : Optional.empty();
    }

    /** The worker will poll no more, so no offset can move, and the engine need wait for nothing. */
    synchronized void close() {
        closed = true;
        queue.clear();
        inFlight.clear();
        wakeUp.run();
    }
}
