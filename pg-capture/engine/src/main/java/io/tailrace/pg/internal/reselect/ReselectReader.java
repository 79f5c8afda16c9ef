package io.tailrace.pg.internal.reselect;

import io.tailrace.core.internal.Failure;
import io.tailrace.pg.internal.catalog.OpenTransactions;
import io.tailrace.pg.internal.catalog.Publication;
import io.tailrace.pg.internal.catalog.PublishedTable;
import io.tailrace.pg.internal.catalog.TableVersions;
import io.tailrace.pg.internal.config.CaptureConfig;
import io.tailrace.pg.internal.connection.Sql;
import io.tailrace.pg.internal.connection.VisibilitySnapshot;
import io.tailrace.pg.internal.event.Column;
import io.tailrace.pg.internal.protocol.RowKey;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Runs the queries for one table. The whole stream waits meanwhile, so each wait is short, and once one has run out, the
 * next query does not wait at all. One thread uses it at a time.
 */
final class ReselectReader {
    private static final Duration MAX_WAIT = Duration.ofMillis(500);
    private static final Duration PAUSE = Duration.ofMillis(1);

    /** How long to go on without asking again once the role was refused, so that the server's log does not fill. */
    private static final Duration REFUSAL_HOLDS = Duration.ofSeconds(1);

    /** The same once a lock has been in the way, so that the changes are put off in a few large batches. */
    private static final Duration LOCK_HOLDS = Duration.ofMillis(100);

    private static final int MAX_KEYS = 512;
    private static final String BEGIN = "BEGIN READ ONLY; SET LOCAL statement_timeout = '10s';"
            + " SET LOCAL enable_seqscan = off; SET LOCAL lock_timeout = ";

    private final CaptureConfig config;
    private int limit = 16;
    private boolean waits = true;
    private Outcome held = Outcome.REFUSED;
    private long heldUntilNanos = System.nanoTime();

    /** The version of the table that {@link #rowFilter} was read at. */
    private String filterVersion = "";

    private @Nullable String rowFilter;

    /** How a query has ended. */
    enum Outcome {
        READ(""),
        ALTERED("it was being altered"),
        LOCKED("it is locked"),
        INVISIBLE("a commit that changed it is not visible yet, as when it waits for a synchronous standby"),
        REFUSED("the role may not read them"),
        FAILED("the query failed or was too slow, as the server's log shows");

        final String cause;

        Outcome(String cause) {
            this.cause = cause;
        }
    }

    ReselectReader(CaptureConfig config) {
        this.config = config;
    }

    /** The most changes that the next batch should have. It follows the size of the values. */
    int limit() {
        return isHeld() ? Integer.MAX_VALUE : limit;
    }

    private boolean isHeld() {
        return System.nanoTime() - heldUntilNanos < 0;
    }

    /** Reads the values of the batch's first change, and of as many others as fit in {@code maxBytes}. */
    Outcome read(Sql sql, ReselectBatch batch, long maxBytes) {
        if (isHeld()) {
            return held;
        }
        batch.keepFirst(limit);
        Outcome outcome = awaitVisible(sql, batch) ? inTransaction(sql, batch, maxBytes) : Outcome.INVISIBLE;
        waits = outcome != Outcome.LOCKED && outcome != Outcome.INVISIBLE;
        if (outcome == Outcome.REFUSED || outcome == Outcome.LOCKED) {
            held = outcome;
            heldUntilNanos = System.nanoTime() + (outcome == Outcome.REFUSED ? REFUSAL_HOLDS : LOCK_HOLDS).toNanos();
        } else if (outcome == Outcome.FAILED) {
            limit = Math.max(1, limit / 8);
        }
        return outcome;
    }

    /**
     * A commit is streamed before others can see it, and a query would then give the row as it was before. This cuts the
     * batch down to the changes that are visible, or else to those of the first transaction, which is not.
     */
    private boolean awaitVisible(Sql sql, ReselectBatch batch) {
        long first = batch.entries().get(0).xid();
        long deadlineNanos = System.nanoTime() + (waits ? MAX_WAIT.toNanos() : 0);
        while (true) {
            VisibilitySnapshot now = VisibilitySnapshot.now(sql, null);
            if (now.hadEnded(first) || !OpenTransactions.isOpen(sql, first)) {
                batch.keepWhile(entry -> entry.xid() == first || now.hadEnded(entry.xid()));
                return true;
            }
            if (System.nanoTime() - deadlineNanos >= 0) {
                batch.keepWhile(entry -> entry.xid() == first);
                return false;
            }
            LockSupport.parkNanos(PAUSE.toNanos());
        }
    }

    private Outcome inTransaction(Sql sql, ReselectBatch batch, long maxBytes) {
        PublishedTable table = batch.plan().published();
        String task = "read the large values of table [" + table.qualifiedName() + "]";
        Outcome outcome;
        try {
            sql.execute(task, BEGIN + (waits ? MAX_WAIT.toMillis() : 1) + "; " + table.lockStatement("false"));
            outcome = TableVersions.of(sql, table.oid()).equals(batch.plan().version())
                    ? query(sql, batch, maxBytes)
                    : Outcome.ALTERED;
        } catch (Failure e) {
            if (Sql.endsSession(e)) {
                throw e;
            }
            outcome = switch (Sql.stateOf(e)) {
                case "55P03", "40P01" -> Outcome.LOCKED;
                case "42P01", "3F000" -> Outcome.ALTERED;
                case "42501" -> Outcome.REFUSED;
                default -> Outcome.FAILED;
            };
        }
        sql.execute(task, "ROLLBACK");
        return outcome;
    }

    private Outcome query(Sql sql, ReselectBatch batch, long maxBytes) {
        ReselectPlan plan = batch.plan();
        if (!filterVersion.equals(plan.version())) {
            rowFilter =
                    new Publication(sql, config).withRowFilter(plan.published()).rowFilter();
            filterVersion = plan.version();
        }
        List<RowKey> keys = batch.keys();
        List<Column> columns = batch.chooseColumns();
        Set<RowKey> leftOver = new HashSet<>();
        if (!columns.isEmpty()) {
            IntPredicate isText = place -> place > 0 && plan.isText(columns.get(place - 1));
            plan.query(keys, columns, rowFilter).readLongValues(sql, config.database(), isText, row -> {
                RowKey key = plan.keyOfResult(row, keys);
                if (batch.heapBytes() < maxBytes || key.equals(keys.get(0))) {
                    batch.found(key, row);
                } else {
                    leftOver.add(key);
                }
            });
        }
        boolean wasFull = batch.entries().size() >= limit;
        batch.keepWhile(entry -> !leftOver.contains(entry.key()));
        if (!leftOver.isEmpty()) {
            limit = Math.max(1, batch.rowCount());
        } else if (wasFull) {
            // A tenth is left free, so that a batch of slightly larger values still fits.
            long fitting = limit * (maxBytes - maxBytes / 10) / Math.max(1, batch.heapBytes());
            limit = (int) Math.max(limit, Math.min(fitting, Math.min(MAX_KEYS, 2 * limit)));
        }
        return Outcome.READ;
    }
}
