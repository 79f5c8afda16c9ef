package io.tailrace.pg.internal.event;

import io.tailrace.core.Operation;
import io.tailrace.core.Position;
import io.tailrace.core.Row;
import io.tailrace.pg.internal.protocol.Message;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An event that is not about a row. */
public non-sealed interface Notice extends Event {
    @Override
    default Operation operation() {
        return Operation.INSERT;
    }

    @Override
    default @Nullable Row key() {
        return null;
    }

    @Override
    default @Nullable Row before() {
        return null;
    }

    @Override
    default @Nullable Row after() {
        return null;
    }

    /** Shows that the connector is alive. It has the position that the stream is at, and does not move it. */
    record Heartbeat(Position position, long timeMillis) implements Notice {
        @Override
        public String origin() {
            return "heartbeat";
        }
    }

    /** The start or the end of a transaction that has records. */
    sealed interface Boundary extends Notice {
        Transaction transaction();

        @Override
        default String origin() {
            return "transaction";
        }

        @Override
        default long timeMillis() {
            return transaction().epochMicros() / 1000;
        }
    }

    /**
     * No position lies between the one before a transaction and its first row's, so this shares the former, and a start
     * from there sends it again. A sink that must repeat nothing commits it with the next event, which follows at once.
     */
    record Begin(Transaction transaction) implements Boundary {
        @Override
        public Position position() {
            return new Position(transaction.commitLsn(), 0);
        }
    }

    /** {@code counts} has the number of records of each table, and of messages. */
    record End(Transaction transaction, Position position, Map<String, Long> counts) implements Boundary {}

    /**
     * What {@code pg_logical_emit_message} wrote.
     *
     * @param transaction null if the message is not transactional
     * @param order null unless it is transactional and transaction metadata is provided
     */
    record Emitted(
            Message.Logical message,
            @Nullable Transaction transaction,
            Position position,
            @Nullable Order order,
            Instant time)
            implements Notice {
        @Override
        public String origin() {
            return "message " + message.prefix();
        }

        @Override
        public long timeMillis() {
            return time.toEpochMilli();
        }
    }
}
