package io.tailrace.pg.internal.stream;

import io.tailrace.core.Event;
import io.tailrace.core.Operation;
import io.tailrace.core.Position;
import io.tailrace.core.event.Heartbeat;
import io.tailrace.core.event.TransactionBoundary;
import io.tailrace.core.event.TransactionOrder;
import io.tailrace.pg.internal.config.EventsConfig;
import io.tailrace.pg.internal.config.Selection;
import io.tailrace.pg.internal.event.LogicalMessage;
import io.tailrace.pg.internal.event.RowChange;
import io.tailrace.pg.internal.event.Transaction;
import io.tailrace.pg.internal.metadata.MetadataEvents;
import io.tailrace.pg.internal.protocol.Message;
import io.tailrace.pg.internal.sink.BlockingSink;
import java.time.Duration;
import java.time.Instant;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Sends the stream's events to the sink, leaving out what an earlier run has sent, and adds the boundaries of transactions
 * and the heartbeats. Between transactions it tells the sink how far the stream has come, so that the slot advances even
 * when nothing is sent.
 *
 * <p>Only rows are numbered from 1, so that no setting moves them. That leaves no position between two rows, so a
 * transaction's messages follow its last row, with far higher numbers, and its end has a higher one still. A message
 * outside a transaction is at the last byte of its WAL record: after all that came before, and before the next commit.
 */
final class EventSender implements AutoCloseable {
    private static final long MESSAGE_ORDINALS = 1L << 48;
    private static final long END_ORDINAL = 1L << 49;

    private final EventsConfig config;
    private final Selection selection;
    private final MetadataEvents events;
    private final BlockingSink sink;
    private final BiConsumer<String, String> outOfStep;
    private final LogicalMessageBuffer pendingMessages = new LogicalMessageBuffer();

    /** Everything up to here has been sent, if only by an earlier run. */
    private Position sentPosition;

    private @Nullable Transaction openTransaction;
    private long messageOrdinal;
    private TransactionCounts counts = new TransactionCounts();
    private long nextHeartbeatNanos = System.nanoTime();

    /** {@code outOfStep} is given a table and the cause. */
    EventSender(
            EventsConfig config,
            Selection selection,
            MetadataEvents events,
            BlockingSink sink,
            Position start,
            BiConsumer<String, String> outOfStep) {
        this.config = config;
        this.selection = selection;
        this.events = events;
        this.sink = sink;
        this.sentPosition = start;
        this.outOfStep = outOfStep;
    }

    Position sentPosition() {
        return sentPosition;
    }

    boolean hasSent(Position position) {
        return !position.isAfter(sentPosition);
    }

    void begin(Transaction transaction) {
        openTransaction = transaction;
        messageOrdinal = MESSAGE_ORDINALS;
    }

    void sendChange(RowChange change, Position position) {
        if (config.transactions()) {
            sendCounted(change, position);
        } else {
            send(change, position);
        }
    }

    /**
     * Sends a change with its order in the transaction's metadata. A change of key counts as a delete and an insert.
     */
    private void sendCounted(RowChange change, Position position) {
        if (!change.changesKey()) {
            send(change.withOrder(counts.add(change.origin(), 1)), position);
            return;
        }
        int deletes = selection.skips(Operation.DELETE) ? 0 : 1;
        int inserts = selection.skips(Operation.INSERT) ? 0 : 1;
        if (deletes + inserts > 0) {
            TransactionOrder ofDelete = counts.add(change.origin(), deletes);
            counts.add(change.origin(), inserts);
            send(change.withOrder(ofDelete), position);
        }
    }

    /** Sends a logical decoding message, or keeps it until its transaction's rows have been sent. */
    void sendMessage(Message.Logical message) {
        boolean wanted = config.sendsMessage(message.prefix());
        if (message.transactional()) {
            messageOrdinal++;
            if (wanted) {
                pendingMessages.add(new LogicalMessageBuffer.Entry(
                        message, messageOrdinal, counts.add(TransactionCounts.MESSAGES, 1)));
            }
        } else if (wanted) {
            Position position = new Position(message.lsn() - 1, 1);
            send(new LogicalMessage(message, null, position, null, Instant.now()), position);
            advanceTo(message.lsn());
        }
    }

    void commit(Transaction transaction) {
        finishTransaction(transaction);
        openTransaction = null;
    }

    /** Sends what follows a transaction's rows: its logical decoding messages, and the record of its end. */
    private void finishTransaction(Transaction transaction) {
        if (counts.isEmpty()) {
            return;
        }
        boolean metadata = config.transactions();
        pendingMessages.drainTo(next -> {
            Position position = new Position(transaction.commitLsn(), next.ordinal());
            send(
                    new LogicalMessage(
                            next.message(), transaction, position, metadata ? next.order() : null, transaction.time()),
                    position);
        });
        if (metadata) {
            Position position = new Position(transaction.commitLsn(), END_ORDINAL);
            send(
                    new TransactionBoundary.End(
                            transaction.label(), position, transaction.epochMillis(), counts.counts()),
                    position);
        }
        counts = new TransactionCounts();
    }

    /** Sends an event unless an earlier run has, and before it the start of its transaction, if it is the first. */
    private void send(Event event, Position position) {
        if (hasSent(position)) {
            return;
        }
        if (event instanceof RowChange change) {
            events.beforeChange(change, position);
        }
        if (openTransaction != null && config.transactions()) {
            Position before = new Position(openTransaction.commitLsn(), 0);
            if (!sentPosition.isAfter(before)) {
                sink.send(
                        new TransactionBoundary.Begin(openTransaction.label(), before, openTransaction.epochMillis()));
            }
        }
        if (event instanceof RowChange change
                && change.operation() == Operation.TRUNCATE
                && !selection.hasExplicitSkippedOperations()) {
            sink.truncateDeliveryProblem(change)
                    .ifPresent(why -> outOfStep.accept(change.origin(), "it was truncated, and " + why));
        }
        sink.send(event);
        sentPosition = position;
    }

    /** Tells the sink that all up to this place between transactions has been sent. */
    void advanceTo(long lsn) {
        Position position = new Position(lsn, 0);
        if (position.isAfter(sentPosition)) {
            sentPosition = position;
            sink.mark(position);
        }
    }

    /**
     * Sends a heartbeat if its interval has passed. The session calls this between messages, and at least each second
     * when there are none.
     */
    void sendHeartbeatIfDue() {
        Duration interval = config.heartbeatInterval();
        if (!interval.isZero() && System.nanoTime() - nextHeartbeatNanos >= 0) {
            sink.send(new Heartbeat(sentPosition, System.currentTimeMillis()));
            nextHeartbeatNanos = System.nanoTime() + interval.toNanos();
        }
    }

    @Override
    public void close() {
        pendingMessages.close();
    }
}
