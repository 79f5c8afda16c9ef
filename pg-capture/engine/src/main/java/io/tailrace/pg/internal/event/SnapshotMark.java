package io.tailrace.pg.internal.event;

/** A row's place in a snapshot. In lower case these are the values of Debezium's {@code source.snapshot}. */
public enum SnapshotMark {
    TRUE,
    FIRST,
    FIRST_IN_DATA_COLLECTION,
    LAST_IN_DATA_COLLECTION,
    LAST,
    /** A change, and not part of a snapshot. */
    FALSE,
    /** A row that an incremental snapshot read, in the midst of the stream. */
    INCREMENTAL
}
