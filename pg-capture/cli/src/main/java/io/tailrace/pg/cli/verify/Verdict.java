package io.tailrace.pg.cli.verify;

/** What a verification found. Of two, the later in this order counts. */
public enum Verdict {
    AGREES(0),
    UNKNOWN(3),
    DIFFERS(1);

    private final int exitCode;

    Verdict(int exitCode) {
        this.exitCode = exitCode;
    }

    public int exitCode() {
        return exitCode;
    }

    public Verdict and(Verdict other) {
        return compareTo(other) >= 0 ? this : other;
    }
}
