package io.tailrace.pg.cli.verify;

import io.tailrace.core.Position;

/**
 * What orders the records of one topic. A truncate and a change of key reach keys in other partitions than their own.
 *
 * @param stream a number for the stream of {@code position}, or {@link #NO_STREAM} for a snapshot's row
 */
record Stamp(int partition, long offset, long timeMillis, int stream, Position position) {
    static final int NO_STREAM = -1;

    boolean precedes(Stamp other) {
        if (partition == other.partition) {
            return offset < other.offset;
        }
        if (stream != NO_STREAM && stream == other.stream) {
            return other.position.isAfter(position);
        }
        return timeMillis < other.timeMillis;
    }
}
