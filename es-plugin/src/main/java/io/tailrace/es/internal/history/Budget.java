package io.tailrace.es.internal.history;

import java.util.concurrent.atomic.AtomicLong;

/** Bytes of heap that all of a node's shards share. Nobody waits for them. */
public final class Budget {
    private final AtomicLong usedBytes = new AtomicLong();
    private volatile long limitBytes;

    public Budget(long limitBytes) {
        this.limitBytes = limitBytes;
    }

    public void resize(long newLimitBytes) {
        limitBytes = newLimitBytes;
    }

    public boolean isOverHalf() {
        return usedBytes.get() > limitBytes / 2;
    }

    boolean tryTake(long bytes) {
        long limit = limitBytes;
        return usedBytes.getAndUpdate(used -> used + bytes <= limit ? used + bytes : used) + bytes <= limit;
    }

    void giveBack(long bytes) {
        usedBytes.addAndGet(-bytes);
    }
}
