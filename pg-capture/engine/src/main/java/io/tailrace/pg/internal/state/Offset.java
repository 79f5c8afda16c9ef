package io.tailrace.pg.internal.state;

import io.tailrace.core.Position;
import io.tailrace.pg.internal.protocol.Lsn;

/**
 * How far a connector has come.
 *
 * @param stream the name in the {@code cdc.position} header
 * @param position everything up to here has arrived. Streaming from its offset replays a transaction that is under way.
 * @param snapshotPending whether a snapshot must be read, from its start, before the stream
 * @param incremental the state of the incremental snapshots that are under way, or empty
 */
public record Offset(
        String systemId,
        long timeline,
        String slot,
        String publication,
        String stream,
        Position position,
        boolean snapshotPending,
        String incremental) {

    public Lsn lsn() {
        return new Lsn(position.offset());
    }

    /** This offset once everything up to {@code reached} has arrived, and so any snapshot too. */
    public Offset at(Position reached) {
        return new Offset(systemId, timeline, slot, publication, stream, reached, false, incremental);
    }

    public Offset withIncremental(String state) {
        return new Offset(systemId, timeline, slot, publication, stream, position, snapshotPending, state);
    }

    /** What a sink has acknowledged before it is given anything. A snapshot comes before every position. */
    public Position delivered() {
        return snapshotPending ? Position.ZERO : position;
    }
}
