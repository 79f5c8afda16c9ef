package io.tailrace.pg.internal.metrics;

import java.util.concurrent.atomic.AtomicLong;

/** A count that one thread raises and any reads. Raising it is a plain store, with no lock or fence. */
public final class Counter {
    private final AtomicLong count = new AtomicLong();

    public void increment() {
        count.setOpaque(count.getPlain() + 1);
    }

    void add(long more) {
        count.setOpaque(count.getPlain() + more);
    }

    long get() {
        return count.getOpaque();
    }
}
