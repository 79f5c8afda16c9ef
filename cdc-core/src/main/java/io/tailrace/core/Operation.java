package io.tailrace.core;

/** What happened to a row or document. */
public enum Operation {
    INSERT,
    UPDATE,
    DELETE,
    /** Every row of the origin was removed. The event has no key and no rows. */
    TRUNCATE,
    /** A snapshot read the row. This is state and not a change, so it has no position. */
    READ
}
