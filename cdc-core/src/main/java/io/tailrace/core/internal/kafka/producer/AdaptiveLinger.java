package io.tailrace.core.internal.kafka.producer;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * Decides when a producer's linger is cut short by a flush. Under light load, records are flushed after 2 ms. Under
 * heavy load they are left to the producer's own {@code linger.ms}, because fewer and larger requests save much work
 * both here and on the broker.
 *
 * <p>Any thread may call {@link #onRecord}, and one thread calls {@link #step} in a loop.
 */
final class AdaptiveLinger {
    static final int SHORT_MILLIS = 2;
    static final int LONG_MILLIS = 25;

    /** Heavy load begins with this many records in one short linger. */
    private static final int HEAVY_LOAD_BEGINS = 100;

    /** It lasts while at least this many come in each long interval. */
    private static final int HEAVY_LOAD_LASTS = 200;

    /** A large record counts as one more for each time that it has this size. */
    private static final int RECORD_BYTES = 2048;

    /** How the stepping thread waits. */
    interface Clock {
        void sleep(int millis) throws InterruptedException;

        /** Waits until {@link #onRecord} has returned true. It may return earlier. */
        void awaitRecord();
    }

    private final Clock clock;
    private final Runnable flush;
    private final AtomicInteger uncountedRecords = new AtomicInteger();

    AdaptiveLinger(Clock clock, Runnable flush) {
        this.clock = clock;
        this.flush = flush;
    }

    /** Counts a record that was sent, and returns whether the stepping thread must be woken. */
    boolean onRecord(int bytes) {
        return uncountedRecords.getAndAdd(1 + bytes / RECORD_BYTES) == 0;
    }

    /** Waits for a record, or lingers briefly and flushes, or sits out a period of heavy load. */
    void step() throws InterruptedException {
        if (uncountedRecords.get() == 0) {
            clock.awaitRecord();
        } else if (recordsAfter(SHORT_MILLIS) < HEAVY_LOAD_BEGINS) {
            flush.run();
        } else {
            awaitEndOfHeavyLoad();
            flush.run();
        }
    }

    private void awaitEndOfHeavyLoad() throws InterruptedException {
        int records;
        do {
            records = recordsAfter(LONG_MILLIS);
        } while (records >= HEAVY_LOAD_LASTS);
    }

    /** Sleeps, and returns how many records have been sent since the last count. */
    private int recordsAfter(int millis) throws InterruptedException {
        clock.sleep(millis);
        return uncountedRecords.getAndSet(0);
    }
}
