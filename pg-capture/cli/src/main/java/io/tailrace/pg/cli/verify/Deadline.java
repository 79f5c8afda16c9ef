package io.tailrace.pg.cli.verify;

import java.time.Duration;

/** The end of a wait, which progress puts off. */
final class Deadline {
    private final Duration patience;
    private long startNanos = System.nanoTime();

    Deadline(Duration patience) {
        this.patience = patience;
    }

    void renew() {
        startNanos = System.nanoTime();
    }

    boolean hasPassed() {
        return System.nanoTime() - startNanos > patience.toNanos();
    }

    @Override
    public String toString() {
        return "[" + patience.toSeconds() + "] seconds";
    }
}
