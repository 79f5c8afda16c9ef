package io.tailrace.pg.internal.sink;

import static java.util.Objects.requireNonNullElse;

import io.tailrace.core.Event;
import io.tailrace.core.Obstacle;
import io.tailrace.core.Position;
import io.tailrace.core.Sink;
import io.tailrace.core.event.MetadataEvent;
import io.tailrace.core.internal.Failure;
import io.tailrace.core.internal.kafka.ErrorClassifier;
import io.tailrace.pg.internal.config.Key;
import io.tailrace.pg.internal.event.RowChange;
import io.tailrace.pg.internal.metrics.ConnectorMetrics;
import io.tailrace.pg.internal.metrics.StreamCounters;
import io.tailrace.pg.internal.offset.Offset;
import io.tailrace.pg.internal.protocol.Lsn;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

/**
 * Wraps the destination's non-blocking {@link Sink} for the capturing thread: {@link #send} waits until there is room.
 *
 * <p>If records are lost on their way to Kafka, the source must <i>rewind</i>: read again from the acknowledged
 * position. Until then this sink discards what it is sent, and nothing more is acknowledged. The session sees that in
 * {@link #needsRewind}, and ends. A snapshot's row has no position to rewind to, so sending one then fails.
 */
public final class BlockingSink implements AutoCloseable {
    /** Why a session ends after {@link #needsRewind}. */
    public static final String RECORDS_LOST = "records did not reach Kafka, so they will be read and sent again";

    private static final Duration PAUSE = Duration.ofMillis(200);
    private static final Duration STALL_PERIOD = Duration.ofSeconds(1);
    private static final Duration DRAIN_TIMEOUT = Duration.ofSeconds(5);

    private final StreamStart start;
    private final Sink<Event> sink;
    private final ThreadControl control;
    private final Destination destination;
    private final boolean exactlyOnce;
    private final StreamCounters counters;
    private volatile boolean rewindPending;

    /** Whether nothing has been offered since the last rewind. */
    private boolean unusedSinceRewind;

    /** Whether the last event was offered and never taken. */
    private boolean hasDeclined;

    private Position markedPosition;

    /** The position of the last event or mark. */
    private Position sentPosition;

    private Runnable onStall = () -> {};

    public BlockingSink(
            Destination destination,
            StreamStart start,
            boolean exactlyOnce,
            ThreadControl control,
            ConnectorMetrics metrics) {
        this.start = start;
        this.sink = destination.open(start, control::wake);
        this.control = control;
        this.destination = destination;
        this.exactlyOnce = exactlyOnce;
        this.markedPosition = start.position();
        this.sentPosition = start.position();
        this.counters = metrics.counters();
        metrics.watch(sink);
    }

    /**
     * Sends an event, waiting for room. After a stop it still waits for a grace period, so that a clean restart repeats
     * nothing.
     */
    public void send(Event event) {
        if (!rewindPending) {
            unusedSinceRewind = false;
            hasDeclined = true;
            if (sink.offer(event) || awaitAccepted(event)) {
                hasDeclined = false;
                sentPosition = requireNonNullElse(event.position(), sentPosition);
                if (event instanceof RowChange row) {
                    counters.sent(row);
                }
                return;
            }
        }
        if (event.position() == null) {
            throw Failure.retriable(RECORDS_LOST);
        }
    }

    /** Offers the event until the sink accepts it. Returns false if a rewind becomes necessary first. */
    private boolean awaitAccepted(Event change) {
        long sinceNanos = System.nanoTime();
        do {
            if (needsRewind()) {
                return false;
            }
            sink.obstacle().filter(BlockingSink::isAboutRecord).ifPresent(obstacle -> {
                throw undeliverable(change, obstacle);
            });
            sinceNanos = pause(sinceNanos);
        } while (!sink.offer(change));
        return true;
    }

    /** From now on {@link #send} runs {@code action} for each second that one event waits. It may throw. Returns the earlier one. */
    public Runnable whenStalled(Runnable action) {
        Runnable earlier = onStall;
        onStall = action;
        return earlier;
    }

    /** See {@link Destination#truncateDeliveryProblem}. */
    public Optional<String> truncateDeliveryProblem(RowChange truncate) {
        return destination.truncateDeliveryProblem(truncate);
    }

    /** Where a source counts what does not pass through {@link #send}. */
    public StreamCounters counters() {
        return counters;
    }

    /**
     * Whether the obstacle is caused by one record. {@link #send} throws for such an obstacle, and waits out any other.
     */
    public static boolean isAboutRecord(Obstacle obstacle) {
        return obstacle.kind() == Obstacle.Kind.TOO_LARGE || obstacle.kind() == Obstacle.Kind.REJECTED;
    }

    private static Failure undeliverable(Event change, Obstacle obstacle) {
        Position position = change.position();
        String place = position == null
                ? (change instanceof MetadataEvent ? "for " + Key.EVENTS_TOPIC : "in the snapshot")
                : "at [" + new Lsn(change instanceof RowChange row ? row.lsn() : position.offset()) + "]";
        return Failure.fatal("cannot deliver " + (change instanceof RowChange ? "a row" : "a record") + " of ["
                + change.origin() + "] " + place + ": " + obstacle.message()
                + (obstacle.kind() == Obstacle.Kind.TOO_LARGE ? ", or set [oversize.handling] to stub" : ""));
    }

    /** Declares that every change up to {@code position} has been sent. */
    public void mark(Position position) {
        if (!rewindPending) {
            unusedSinceRewind = false;
            sink.mark(position);
            markedPosition = position;
            sentPosition = position;
        }
    }

    /** Marks the place that a snapshot has reached, and returns its position. There is none in the midst of a row, or after a loss. */
    public Optional<Position> markInSnapshot() {
        if (rewindPending || hasDeclined) {
            return Optional.empty();
        }
        mark(new Position(0, markedPosition.ordinal() + 1));
        return Optional.of(markedPosition);
    }

    /** A test of whether all that has been sent until now has arrived. */
    public BooleanSupplier arrival() {
        Position last = sentPosition;
        BooleanSupplier early = destination.arrival();
        return () -> isDrained() || acknowledged().isAfter(last) || early.getAsBoolean();
    }

    /** See {@link Destination#snapshotLanes}. */
    public Optional<Destination> snapshotLanes(int count) {
        return destination.snapshotLanes(count);
    }

    /** Opens a sink on {@link #snapshotLanes} for the calling thread. What it sends is not counted. */
    public BlockingSink openLane(Destination lanes) {
        return new BlockingSink(
                lanes,
                new StreamStart(start.stream(), Position.ZERO, start.offset()),
                false,
                new ThreadControl(),
                new ConnectorMetrics(() -> 0));
    }

    /** See {@link Destination#keepsTotalOrder}. */
    public boolean keepsTotalOrder() {
        return destination.keepsTotalOrder();
    }

    /** See {@link Destination#endOffsets}. */
    public CompletableFuture<Optional<Map<String, List<Long>>>> endOffsets(Set<String> topics) {
        return destination.endOffsets(topics);
    }

    /**
     * Makes sure that nothing which is sent from now on can be seen before what has been sent, whatever its topic. It
     * waits unless the destination keeps that order by itself, or will commit the two together.
     */
    public void awaitOrder() {
        boolean inTransaction = exactlyOnce && sentPosition.isAfter(markedPosition);
        if (!inTransaction && !destination.keepsTotalOrder()) {
            awaitDrained();
        }
    }

    /** Whether records were lost on their way, so that the source must be read again from {@link #acknowledged}. */
    public boolean needsRewind() {
        if (takeRewind()) {
            sink.obstacle().filter(this::wouldEndEverySnapshot).ifPresent(obstacle -> {
                throw Failure.fatal("cannot deliver the snapshot: " + obstacle.message());
            });
        }
        return rewindPending;
    }

    /**
     * Whether a snapshot would meet this obstacle at every attempt, each of which would send the earlier tables again.
     */
    private boolean wouldEndEverySnapshot(Obstacle obstacle) {
        boolean refusal = (obstacle.kind() == Obstacle.Kind.MISCONFIGURED || obstacle.kind() == Obstacle.Kind.DENIED)
                && !ErrorClassifier.isAboutLogin(obstacle);
        return obstacle.kind() == Obstacle.Kind.REJECTED
                || (exactlyOnce && refusal && Offset.isInSnapshot(sink.acknowledged()));
    }

    private boolean takeRewind() {
        boolean due = sink.takeRewind().isPresent();
        if (due) {
            unusedSinceRewind = true;
            rewindPending = true;
        }
        return due;
    }

    /** Waits for as long as it takes until all that was sent has arrived, and fails if some is lost. */
    public void awaitDrained() {
        long sinceNanos = System.nanoTime();
        while (!isDrained()) {
            if (needsRewind()) {
                throw Failure.retriable(RECORDS_LOST);
            }
            sinceNanos = pause(sinceNanos);
        }
    }

    /** Waits a short while for what is under way, so that it need not be sent again. */
    public void drain() {
        long startNanos = System.nanoTime();
        // Under exactly.once, the records after the last marked position belong to an unfinished source transaction.
        // They are never committed, so there is no use in waiting for them.
        while (!rewindPending
                && (exactlyOnce ? markedPosition.isAfter(sink.acknowledged()) : !sink.isDrained())
                && !takeRewind()
                && !control.isGracePeriodOver()
                && System.nanoTime() - startNanos < DRAIN_TIMEOUT.toNanos()) {
            control.await(PAUSE);
        }
    }

    /** Waits a moment, in a stall that has lasted since this time. Returns the time to count the stall from next. */
    private long pause(long sinceNanos) {
        control.checkFailure();
        if (control.isGracePeriodOver()) {
            throw new ThreadControl.Stopped();
        }
        control.await(PAUSE);
        if (System.nanoTime() - sinceNanos <= STALL_PERIOD.toNanos()) {
            return sinceNanos;
        }
        onStall.run();
        return System.nanoTime();
    }

    /**
     * Resumes after a rewind, if the sink has rewound to exactly this stream and position, and returns whether it has.
     * Reusing the sink is better than opening a new one, because it remembers which records must be sent alone.
     */
    public boolean resumeAt(String wantedStream, Position position) {
        boolean atPosition = unusedSinceRewind
                && start.stream().equals(wantedStream)
                && (Offset.isInSnapshot(position)
                        ? Offset.isInSnapshot(sink.acknowledged())
                        : sink.acknowledged().equals(position));
        if (atPosition) {
            rewindPending = false;
            hasDeclined = false;
            markedPosition = sink.acknowledged();
            sentPosition = markedPosition;
        }
        return atPosition;
    }

    /** Any thread may ask. */
    public Position acknowledged() {
        return sink.acknowledged();
    }

    /** Whether everything that was sent has arrived. Any thread may ask. */
    public boolean isDrained() {
        return !rewindPending && sink.isDrained();
    }

    /** Any thread may ask. */
    public Optional<Obstacle> obstacle() {
        return sink.obstacle();
    }

    @Override
    public void close() {
        sink.close();
    }
}
