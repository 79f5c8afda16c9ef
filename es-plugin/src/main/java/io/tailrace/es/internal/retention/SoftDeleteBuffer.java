package io.tailrace.es.internal.retention;

import java.time.Duration;
import java.util.function.LongSupplier;

/**
 * Flushes a shard's indexing buffer before its soft deletes become too costly for Lucene to apply.
 *
 * <p>While all the soft deletes in a buffer have one value, Lucene applies only the last for each id. Once two values are
 * mixed, as {@link DeletionStamps} may have them, it applies each to every version of its document in the buffer, and holds
 * all of those pairs in memory. A document that was written 20,000 times between two refreshes would fill a node's heap.
 *
 * <p>So the buffer is flushed before the value changes. From then on the pairs are counted, and the buffer is flushed whenever
 * they reach a limit, until the value has settled. Thread-safe.
 */
final class SoftDeleteBuffer {
    static final int MAX_PAIRS = 1 << 18;

    /** Far longer than a write takes, so that none is still under way with the value before. */
    static final Duration SETTLING_TIME = Duration.ofMinutes(1);

    /** Ids share the slots, so some 23,000 different ones reach the limit too. */
    private static final int SLOTS = 1024;

    private static final long NO_VALUE = Long.MIN_VALUE;

    private final Runnable flush;
    private final LongSupplier nanoTime;
    private final Object flushLock = new Object();

    // Written only while holding this, which is never held during a flush.
    private volatile long value = NO_VALUE;
    private volatile boolean counting;
    private int[] versions = {};
    private long pairs;
    private long changedAtNanos;

    SoftDeleteBuffer(Runnable flush, LongSupplier nanoTime) {
        this.flush = flush;
        this.nanoTime = nanoTime;
    }

    /** Returns when a soft delete with this value may be written. */
    void admit(long next) {
        if (next == value || changeWithoutFlush(next)) {
            return;
        }
        synchronized (flushLock) {
            if (!changeWithoutFlush(next)) {
                flush.run();
                startCounting(next);
            }
        }
    }

    /** The first value mixes with none, and a later one may if the pairs are counted. */
    private synchronized boolean changeWithoutFlush(long next) {
        if (counting || value == NO_VALUE) {
            value = next;
            changedAtNanos = nanoTime.getAsLong();
        }
        return value == next;
    }

    private synchronized void startCounting(long next) {
        versions = new int[SLOTS];
        pairs = 0;
        counting = true;
        changeWithoutFlush(next);
    }

    /** Returns when this id may be written or deleted. Nested objects make a write several of Lucene's documents. */
    void count(String id, int documents) {
        if (!counting || !reachesLimit(id, documents)) {
            return;
        }
        synchronized (flushLock) {
            long nowNanos = nanoTime.getAsLong();
            if (resetIfAtLimit()) {
                flush.run();
                stopCountingIfSettledAt(nowNanos);
            }
        }
    }

    private synchronized boolean reachesLimit(String id, int documents) {
        int slot = Math.floorMod(id.hashCode(), SLOTS);
        versions[slot] += documents;
        pairs += versions[slot];
        return pairs >= MAX_PAIRS;
    }

    private synchronized boolean resetIfAtLimit() {
        if (pairs < MAX_PAIRS) {
            return false;
        }
        versions = new int[SLOTS];
        pairs = 0;
        return true;
    }

    private synchronized void stopCountingIfSettledAt(long flushedAtNanos) {
        counting = flushedAtNanos - changedAtNanos < SETTLING_TIME.toNanos();
    }
}
