package io.tailrace.pg;

import io.tailrace.core.BufferUsage;
import io.tailrace.core.Event;
import io.tailrace.core.Obstacle;
import io.tailrace.core.Position;
import io.tailrace.core.Sink;
import io.tailrace.core.Watermark;
import io.tailrace.core.event.MetadataEvent;
import io.tailrace.core.internal.Failure;
import io.tailrace.pg.internal.event.RowChange;
import io.tailrace.pg.internal.protocol.Tuple;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Calls a user's handler, and declines changes while too many are unacknowledged. */
final class HandlerSink implements Sink<Event> {
    private static final long LIMIT_BYTES = 32 << 20;
    private static final int OVERHEAD_BYTES = 300;
    private static final Duration STALL = Duration.ofSeconds(10);

    private final ChangeHandler handler;
    private final Consumer<MetadataEvent> eventHandler;
    private final String stream;
    private final Runnable wakeUp;

    // Guarded by this.
    private final Watermark watermark;
    private final Deque<Receipt> receipts = new ArrayDeque<>();
    private long heldBytes;
    private long offeredAtNanos;

    HandlerSink(
            ChangeHandler handler,
            Consumer<MetadataEvent> eventHandler,
            String stream,
            Position start,
            Runnable wakeUp) {
        this.eventHandler = eventHandler;
        this.handler = handler;
        this.stream = stream;
        this.watermark = new Watermark(start);
        this.wakeUp = wakeUp;
    }

    private interface HandlerCall {
        void run() throws Exception;
    }

    /** One change's claim on the limit, which lasts until every change before it is acknowledged too. */
    private final class Receipt implements Runnable {
        private final Watermark.Ticket ticket = watermark.ticket();
        private final long bytes;
        private boolean acknowledged;

        Receipt(long bytes) {
            this.bytes = bytes;
        }

        @Override
        public void run() {
            synchronized (HandlerSink.this) {
                ticket.acknowledge();
                acknowledged = true;
                while (!receipts.isEmpty() && receipts.getFirst().acknowledged) {
                    heldBytes -= receipts.removeFirst().bytes;
                }
            }
            wakeUp.run();
        }
    }

    @Override
    public boolean offer(Event event) {
        if (event instanceof MetadataEvent metadata) {
            call(() -> eventHandler.accept(metadata), () -> metadata.type() + " event of " + metadata.origin());
            return true;
        }
        if (!(event instanceof RowChange change)) {
            // This is a heartbeat, or a message that no setting has asked for. Asking for more is refused.
            return true;
        }
        Receipt receipt = admit(change);
        if (receipt == null) {
            return false;
        }
        Change copy = new Change(change, stream, receipt);
        call(() -> handler.handle(copy), copy::toString);
        return true;
    }

    private static void call(HandlerCall call, Supplier<String> subject) {
        try {
            call.run();
        } catch (Exception e) {
            throw Failure.fatal(
                    "the handler failed on [" + subject.get() + "] with ["
                            + e.getClass().getName() + "]; the next start delivers again what it has not acknowledged",
                    e);
        } finally {
            // A handler's leftover interrupt would close the offset file's channel at the next write.
            Thread.interrupted();
        }
    }

    private synchronized @Nullable Receipt admit(RowChange change) {
        if (heldBytes > LIMIT_BYTES) {
            return null;
        }
        Tuple row = change.newRow() != null ? change.newRow() : change.oldRow();
        Receipt receipt = new Receipt(OVERHEAD_BYTES + (row == null ? 0L : row.heldBytes()));
        receipts.addLast(receipt);
        heldBytes += receipt.bytes;
        offeredAtNanos = System.nanoTime();
        if (change.position() != null) {
            watermark.mark(change.position());
        }
        return receipt;
    }

    @Override
    public synchronized void mark(Position position) {
        watermark.mark(position);
    }

    @Override
    public synchronized Position acknowledged() {
        return watermark.reached();
    }

    @Override
    public synchronized boolean isDrained() {
        return watermark.isDrained();
    }

    @Override
    public Optional<Position> takeRewind() {
        return Optional.empty();
    }

    @Override
    public synchronized Optional<Obstacle> obstacle() {
        if (heldBytes <= LIMIT_BYTES || System.nanoTime() - offeredAtNanos < STALL.toNanos()) {
            return Optional.empty();
        }
        return Optional.of(new Obstacle(
                Obstacle.Kind.UNAVAILABLE,
                "the handler has been given 32 MB of changes since the oldest that it has not acknowledged; call"
                        + " acknowledge() on every change"));
    }

    @Override
    public synchronized BufferUsage bufferUsage() {
        return new BufferUsage(heldBytes, LIMIT_BYTES);
    }

    @Override
    public void close() {}
}
