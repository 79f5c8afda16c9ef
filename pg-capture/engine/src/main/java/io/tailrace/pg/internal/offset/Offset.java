package io.tailrace.pg.internal.offset;

import io.tailrace.core.Position;
import io.tailrace.pg.internal.protocol.Lsn;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A connector's stored progress: its position in the slot, and the state that it needs to go on from there.
 *
 * @param stream the name in the {@code cdc.position} header
 * @param position everything up to here has been acknowledged. Streaming from its LSN replays the whole of a
 *     transaction that it lies within.
 * @param snapshotPending whether a snapshot must be completed before the stream
 * @param state the parts of the state that are not empty, each in its own encoding
 * @param lastCommit what identifies the history that was read, or null before the stream
 * @param obstacle what is blocking delivery, for the {@code status} command to show; or empty
 */
public record Offset(
        String systemId,
        long timeline,
        String slot,
        String publication,
        String stream,
        Position position,
        boolean snapshotPending,
        Map<State, String> state,
        @Nullable LastCommit lastCommit,
        String obstacle) {

    /** The parts of the state. */
    public enum State {
        /** How far a pending snapshot has come. */
        SNAPSHOT("snapshot.progress"),
        /** The incremental snapshots that are under way. */
        INCREMENTAL("incremental"),
        /** What is remembered of the captured tables. */
        TABLES("tables"),
        /** What the events topic has been told. */
        EVENTS("events"),
        /** The {@link ServerRun} in which the offset was saved, for a store that trails the records. */
        RECOVERY("recovery");

        final String field;

        State(String field) {
            this.field = field;
        }
    }

    /** An offset that remembers nothing but its position. */
    public static Offset of(
            String systemId,
            long timeline,
            String slot,
            String publication,
            String stream,
            Position position,
            boolean snapshotPending) {
        return new Offset(systemId, timeline, slot, publication, stream, position, snapshotPending, Map.of(), null, "");
    }

    /**
     * Whether a position comes before the stream. A snapshot marks such positions, with the LSN 0, to learn which of its
     * rows have arrived.
     */
    public static boolean isInSnapshot(Position position) {
        return position.offset() == 0;
    }

    public Lsn lsn() {
        return new Lsn(position.offset());
    }

    /** This offset once everything up to {@code reached} has arrived. A position in the stream completes any snapshot. */
    public Offset at(Position reached) {
        if (isInSnapshot(reached)) {
            return this;
        }
        Map<State, String> rest = snapshotPending ? with(State.SNAPSHOT, "").state : state;
        return new Offset(systemId, timeline, slot, publication, stream, reached, false, rest, lastCommit, obstacle);
    }

    /** A part of the state, which may be empty. */
    public String get(State part) {
        return state.getOrDefault(part, "");
    }

    public Offset with(State part, String encoded) {
        Map<State, String> parts = new HashMap<>(state);
        parts.put(part, encoded);
        parts.values().removeIf(String::isEmpty);
        return with(Map.copyOf(parts), lastCommit, obstacle);
    }

    public Offset withLastCommit(@Nullable LastCommit commit) {
        return with(state, commit, obstacle);
    }

    public Offset withObstacle(String message) {
        return with(state, lastCommit, message);
    }

    /** This position, with all that {@code other} remembers of the source. */
    public Offset withStateOf(Offset other) {
        return with(other.state, other.lastCommit, obstacle);
    }

    private Offset with(Map<State, String> newState, @Nullable LastCommit commit, String newObstacle) {
        return new Offset(
                systemId,
                timeline,
                slot,
                publication,
                stream,
                position,
                snapshotPending,
                newState,
                commit,
                newObstacle);
    }

    /**
     * The position that a new sink starts out as having acknowledged. It is zero while a snapshot is pending, because a
     * snapshot comes before every position.
     */
    public Position delivered() {
        return snapshotPending ? Position.ZERO : position;
    }
}
