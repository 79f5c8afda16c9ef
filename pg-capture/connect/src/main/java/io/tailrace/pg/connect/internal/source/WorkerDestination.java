package io.tailrace.pg.connect.internal.source;

import static java.util.Objects.requireNonNullElse;

import io.tailrace.core.BufferUsage;
import io.tailrace.core.Event;
import io.tailrace.core.Obstacle;
import io.tailrace.core.Operation;
import io.tailrace.core.Position;
import io.tailrace.core.Sink;
import io.tailrace.core.event.Heartbeat;
import io.tailrace.core.event.TransactionBoundary;
import io.tailrace.core.format.CdcHeaders;
import io.tailrace.core.internal.Failure;
import io.tailrace.pg.connect.internal.records.SourceRecords;
import io.tailrace.pg.connect.internal.source.QueuedRecord.Kind;
import io.tailrace.pg.internal.config.FormatConfig;
import io.tailrace.pg.internal.event.RowChange;
import io.tailrace.pg.internal.event.SnapshotMark;
import io.tailrace.pg.internal.offset.Offset;
import io.tailrace.pg.internal.sink.Destination;
import io.tailrace.pg.internal.sink.StreamStart;
import io.tailrace.pg.internal.sink.TopicLayouts;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/** The worker as the engine's destination: events become records that carry their offsets, and wait to be polled. */
final class WorkerDestination implements Destination {
    private static final Duration STALL_TIMEOUT = Duration.ofSeconds(15);

    private final FormatConfig config;
    private final OffsetTracker offsets;
    private final HeartbeatSequence sequence;
    private final TaskNotes notes;
    private final RecordQueue queue;
    private final OffsetHeartbeats heartbeats;
    private final WorkerTruncates truncates;
    private final Runnable guard;

    // Guarded by this, which also keeps the queue in the order of its offsets.
    private @Nullable Map<String, ?> lastOffset;
    private @Nullable WorkerSink sink;

    private volatile boolean someDropped;

    WorkerDestination(
            FormatConfig config,
            WorkerOffsetStore store,
            RecordQueue queue,
            OffsetHeartbeats heartbeats,
            WorkerTruncates truncates,
            Runnable guard) {
        this.truncates = truncates;
        this.guard = guard;
        this.config = config;
        this.offsets = store.offsets();
        this.sequence = offsets.heartbeats();
        this.notes = store.notes();
        this.queue = queue;
        this.heartbeats = heartbeats;
        if (!heartbeats.canNumberOffsets()) {
            sequence.disable();
        }
    }

    /** Sends one heartbeat, however often it is asked, to see which number it gets. */
    @Override
    public synchronized CompletableFuture<Boolean> hasUnnotedChanges() {
        if (sink != null || !heartbeats.canNumberOffsets() || !sequence.expectsNumber()) {
            return CompletableFuture.completedFuture(false);
        }
        if (lastOffset == null) {
            Offset stored = offsets.resumption().orElseThrow();
            new WorkerSink(stored.stream(), stored.delivered()).queueHeartbeat(stored.delivered(), Kind.HEARTBEAT);
        }
        CompletableFuture<Boolean> answer = notes.unnotedChanges().copy();
        Failure late = Failure.retriable(notAcknowledged(config.events().heartbeatTopic()));
        CompletableFuture.delayedExecutor(STALL_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
                .execute(() -> answer.completeExceptionally(late));
        return answer;
    }

    private String notAcknowledged(String topic) {
        return "Kafka has not acknowledged a record for topic [" + topic
                + "]; check that the brokers are up, and create"
                + " the topic if they do not"
                + (heartbeats.isTopic(topic) ? ", or set [heartbeat.interval.ms] to 0" : "");
    }

    @Override
    public synchronized Sink<Event> open(StreamStart start, Runnable wakeUp) {
        // The engine saves no offset before a snapshot that has no stream, but every record must carry one.
        offsets.save(start.offset().get());
        offsets.begin();
        queue.onRoom(wakeUp);
        sink = new WorkerSink(start.stream(), start.position());
        return sink;
    }

    @Override
    public Optional<String> truncateDeliveryProblem(RowChange truncate) {
        return truncates.truncateDeliveryProblem(truncate);
    }

    @Override
    public BooleanSupplier arrival() {
        return queue.arrival();
    }

    @Override
    public void close() {
        truncates.close();
    }

    /** Queues a heartbeat if one is due and no other record will take the present offset to the store. */
    void queueHeartbeatIfDue() {
        if (heartbeats.isDue()) {
            synchronized (this) {
                if (sink != null
                        && offsets.isStreaming()
                        && (sequence.needsHeartbeat(offsets.lastCommit())
                                || (heartbeats.followPosition() && isStoreBehind()))) {
                    someDropped = false;
                    sink.queueHeartbeat(offsets.taken(), Kind.HEARTBEAT);
                }
            }
        }
    }

    private boolean isStoreBehind() {
        return offsets.takeStoreRegression() || someDropped || !offsets.offset().equals(lastOffset);
    }

    /** The worker is done with a record. It stores no offset for one that a transform dropped. */
    void acknowledge(QueuedRecord record, @Nullable RecordMetadata metadata) {
        boolean dropped = metadata == null;
        if (metadata != null) {
            truncates.noteArrival(record.topic(), metadata.partition());
        } else {
            someDropped = true;
            heartbeats.noteDropped(record);
        }
        if (record.kind() != Kind.OTHER) {
            if (metadata != null && metadata.hasOffset()) {
                notes.onHeartbeatArrived(metadata.offset());
            } else {
                notes.onHeartbeatDropped();
            }
        }
        queue.acknowledge(record, dropped);
    }

    private void queue(SourceRecord record, Kind kind) {
        lastOffset = record.sourceOffset();
        queue.add(new QueuedRecord(record, kind, guard));
    }

    private final class WorkerSink implements Sink<Event> {
        private final String stream;
        private final Position start;
        private final SourceRecords records;

        /**
         * A mark in a snapshot counts as acknowledged at once. The progress that is then saved travels with a later record,
         * whose offset the worker stores only when all before it have arrived.
         */
        private volatile @Nullable Position snapshotMark;

        WorkerSink(String stream, Position start) {
            this.stream = stream;
            this.start = start;
            this.records = new SourceRecords(config, stream);
        }

        @Override
        public boolean offer(Event event) {
            if (!queue.hasRoom()) {
                return false;
            }
            if (event instanceof RowChange change && change.operation() == Operation.TRUNCATE) {
                // A truncate waits for the records in flight, whose acknowledgements may reveal more partitions.
                if (!queue.isDrained()) {
                    return false;
                }
                TopicLayouts.Layout layout = truncates.layoutFor(change);
                synchronized (WorkerDestination.this) {
                    queueMarkerIfDue();
                    take(event, event.position(), layout, Kind.OTHER);
                }
                return true;
            }
            synchronized (WorkerDestination.this) {
                if (event instanceof Heartbeat heartbeat) {
                    queueHeartbeat(heartbeat, Kind.HEARTBEAT);
                    return true;
                }
                if (event.position() != null) {
                    queueMarkerIfDue();
                }
                if (!(event instanceof TransactionBoundary.Begin begin) || offsets.takeBegin(begin.position())) {
                    take(event, completedBy(event), null, Kind.OTHER);
                }
            }
            return true;
        }

        private void queueMarkerIfDue() {
            if (sequence.needsMarker() && offsets.isStreaming()) {
                queueHeartbeat(offsets.taken(), Kind.MARKER);
            }
        }

        private void queueHeartbeat(Position position, Kind kind) {
            queueHeartbeat(new Heartbeat(position, System.currentTimeMillis()), kind);
        }

        private void queueHeartbeat(Heartbeat heartbeat, Kind kind) {
            if (kind == Kind.MARKER) {
                sequence.queueMarker();
            } else {
                sequence.queueHeartbeat(offsets.lastCommit());
            }
            take(heartbeat, null, null, kind);
        }

        /** The position that the event's last record reaches, or null if it leaves the offset as it is. */
        private @Nullable Position completedBy(Event event) {
            if (event instanceof TransactionBoundary.Begin) {
                return null;
            }
            return event instanceof RowChange row && row.snapshot() == SnapshotMark.LAST
                    ? offsets.snapshotEnd()
                    : event.position();
        }

        private void take(
                Event event, @Nullable Position completed, TopicLayouts.@Nullable Layout broadcastLayout, Kind kind) {
            List<SourceRecord> made = records.of(
                    event,
                    broadcastLayout,
                    SourceOffsets.PARTITION,
                    (number, count) -> completed == null ? offsets.offset() : offsets.offset(completed, number, count));
            Position position = event.position();
            int first = completed == null || position == null ? 0 : offsets.alreadySent(position, made.size());
            for (int number = first; number < made.size(); number++) {
                SourceRecords.stamp(made.get(number), CdcHeaders.of(event, stream, number));
                queue(made.get(number), kind);
            }
            if (completed != null) {
                offsets.take(completed);
            }
        }

        @Override
        public void mark(Position position) {
            if (Offset.isInSnapshot(position)) {
                snapshotMark = position;
            } else {
                offsets.take(position);
            }
        }

        @Override
        public Position acknowledged() {
            Position durable = offsets.durable();
            return offsets.isStreaming() && durable.isAfter(start) ? durable : requireNonNullElse(snapshotMark, start);
        }

        /** The worker stores an offset only long after its records have arrived, and that delay is no lag. */
        @Override
        public Position arrived() {
            return offsets.taken();
        }

        @Override
        public boolean isDrained() {
            return queue.isDrained();
        }

        /** The worker fails the task when a record is lost, and the next task starts from the store. */
        @Override
        public Optional<Position> takeRewind() {
            return Optional.empty();
        }

        @Override
        public Optional<Obstacle> obstacle() {
            return queue.stalledTopic(STALL_TIMEOUT)
                    .map(topic -> new Obstacle(Obstacle.Kind.UNAVAILABLE, notAcknowledged(topic)));
        }

        @Override
        public BufferUsage bufferUsage() {
            return queue.bufferUsage();
        }

        @Override
        public void close() {}
    }
}
