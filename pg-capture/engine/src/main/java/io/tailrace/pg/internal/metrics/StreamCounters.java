package io.tailrace.pg.internal.metrics;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.Operation;
import io.tailrace.pg.internal.event.RowChange;
import io.tailrace.pg.internal.event.Table;
import io.tailrace.pg.internal.event.Transaction;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * What passes through the capturing thread, which alone writes here. This is on every row's path, so it reads no clock,
 * allocates nothing and takes no lock: {@link ConnectorMetrics} derives times by sampling it each second.
 */
public final class StreamCounters {
    private final Map<Operation, Counter> byOperation = new EnumMap<>(Operation.class);
    private final Counter filtered = new Counter();
    private final Counter transactions = new Counter();
    private final Counter otherActivity = new Counter();
    private final AtomicReference<@Nullable Table> lastStreamed = new AtomicReference<>();
    private final AtomicReference<@Nullable Table> lastRead = new AtomicReference<>();
    private final AtomicReference<@Nullable Transaction> latest = new AtomicReference<>();
    private final TableCounters tables = new TableCounters();
    private volatile long idleAtLsn;

    StreamCounters() {
        for (Operation operation : Operation.values()) {
            byOperation.put(operation, new Counter());
        }
    }

    /** The sink has taken a row. */
    public void sent(RowChange row) {
        requireNonNull(byOperation.get(row.operation())).increment();
        (row.operation() == Operation.READ ? lastRead : lastStreamed).setRelease(row.table());
        tables.sent(row);
    }

    /** Another thread has sent so many rows of a snapshot. */
    public void read(Table table, long rows) {
        requireNonNull(byOperation.get(Operation.READ)).add(rows);
        lastRead.setRelease(table);
        tables.read(table.qualifiedName(), rows);
    }

    public TableCounters tables() {
        return tables;
    }

    /** The settings leave a change out. */
    public void filtered() {
        filtered.increment();
    }

    /** Counts a sign of life from the server that no other method reports. */
    public void recordActivity() {
        otherActivity.increment();
    }

    public void began(Transaction transaction) {
        transactions.increment();
        latest.setRelease(transaction);
    }

    /** The server has had nothing more to send, between transactions and with its log read up to {@code lsn}. */
    public void idleAt(long lsn) {
        recordActivity();
        idleAtLsn = lsn;
    }

    Map<Operation, Long> events() {
        Map<Operation, Long> counts = new EnumMap<>(Operation.class);
        byOperation.forEach((operation, counter) -> counts.put(operation, counter.get()));
        return counts;
    }

    long filteredCount() {
        return filtered.get();
    }

    long transactionCount() {
        return transactions.get();
    }

    long changeCount() {
        return byOperation.entrySet().stream()
                .filter(entry -> entry.getKey() != Operation.READ)
                .mapToLong(entry -> entry.getValue().get())
                .sum();
    }

    long readCount() {
        return requireNonNull(byOperation.get(Operation.READ)).get();
    }

    /** A number that grows whenever anything moves. */
    long activityCount() {
        return changeCount() + readCount() + filtered.get() + transactions.get() + otherActivity.get();
    }

    @Nullable
    Table lastStreamed() {
        return lastStreamed.get();
    }

    @Nullable
    Table lastRead() {
        return lastRead.get();
    }

    @Nullable
    Transaction latest() {
        return latest.get();
    }

    /** How far the server is known to have read its log for this stream. */
    long decodedLsn() {
        Transaction last = latest.get();
        return last == null ? idleAtLsn : Math.max(idleAtLsn, last.commitLsn());
    }

    /** Whether the server has been idle since it sent this transaction. */
    boolean isIdleAfter(Transaction transaction) {
        return idleAtLsn > transaction.commitLsn();
    }
}
