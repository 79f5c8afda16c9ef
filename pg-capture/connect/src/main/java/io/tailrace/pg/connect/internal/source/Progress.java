package io.tailrace.pg.connect.internal.source;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.Position;
import io.tailrace.pg.internal.state.Offset;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Which offset each record carries, and how far the worker's store has come. It does no I/O.
 *
 * <p>The worker stores a record's offset once that record and all before it have arrived, or else fails the task. So a
 * new session of the same task goes on from what was <i>taken</i>, and repeats nothing, while the slot is confirmed only
 * up to what is <i>durable</i>.
 */
final class Progress {
    /** What the engine saved last, which for a new stream counts only from {@link #begin}. */
    private @Nullable Offset saved;

    /** The session's offset. Its position is {@link #taken} unless a snapshot is under way. */
    private @Nullable Offset session;

    private Position taken = Position.ZERO;
    private Position durable = Position.ZERO;
    private @Nullable SplitChange split;
    private boolean storeWentBack;

    /** Starts from what an earlier task stored. */
    synchronized void restore(Offset stored, @Nullable SplitChange storedSplit) {
        saved = stored;
        split = storedSplit;
    }

    /** Where the next session starts. */
    synchronized Optional<Offset> resumption() {
        return Optional.ofNullable(session == null ? saved : at(taken));
    }

    synchronized void save(Offset offset) {
        if (saved != null
                && !(saved.stream().equals(offset.stream())
                        && saved.publication().equals(offset.publication()))) {
            // Its position would be another change's.
            split = null;
        }
        saved = offset;
        if (session != null) {
            session = session.withIncremental(offset.incremental());
        }
    }

    /** A session begins at the offset that was saved last. */
    synchronized void begin() {
        Offset next = requireNonNull(saved);
        if (session == null || !session.stream().equals(next.stream())) {
            // This is the stored position, or the slot's own.
            durable = next.position();
        }
        session = next;
        taken = next.delivered();
    }

    synchronized boolean hasBegun() {
        return session != null;
    }

    /** Where the stream starts after the session's snapshot. */
    synchronized Position snapshotEnd() {
        return requireNonNull(session).position();
    }

    /** Everything up to here, and so any snapshot, has its records in the queue. */
    synchronized void take(Position position) {
        taken = position;
        if (split != null && !split.addsTo(position)) {
            split = null;
        }
    }

    /** Whether a session has begun, and is past its snapshot. */
    synchronized boolean isStreaming() {
        return !taken.equals(Position.ZERO);
    }

    synchronized Position taken() {
        return taken;
    }

    /** The offset of all that was taken. */
    synchronized Map<String, String> offset() {
        return SourceOffsets.fields(at(taken), split);
    }

    /** The offset of record {@code number} of a change. Only the last one completes it. */
    synchronized Map<String, String> offset(Position change, int number, int count) {
        return number + 1 < count
                ? SourceOffsets.fields(at(taken), new SplitChange(change, number + 1, count))
                : SourceOffsets.fields(at(change), split != null && split.addsTo(change) ? split : null);
    }

    /** How many of a change's records an earlier task delivered. Other settings may have made other records. */
    synchronized int alreadySent(Position change, int count) {
        return split != null && split.position().equals(change) && split.count() == count ? split.sent() : 0;
    }

    /** Takes the record that begins a transaction, unless it has gone before, and says which. */
    synchronized boolean takeBegin(Position begin) {
        if (split != null && split.position().offset() == begin.offset()) {
            return false;
        }
        split = new SplitChange(begin, 1, 1);
        taken = begin;
        return true;
    }

    private Offset at(Position position) {
        Offset current = requireNonNull(session);
        return position.equals(Position.ZERO) ? current : current.at(position);
    }

    /** The worker's store has this offset. */
    synchronized void stored(Offset offset) {
        if (session == null || !session.stream().equals(offset.stream())) {
            return;
        }
        // A task that has lost its place in the cluster may still store offsets, on either side of this one's.
        if (durable.isAfter(offset.position())) {
            storeWentBack = true;
        } else if (!offset.position().isAfter(taken)) {
            durable = offset.position();
        }
    }

    /** Reports, once, that the store has fallen behind what was confirmed, and needs the offset again. */
    synchronized boolean takeSetback() {
        boolean due = storeWentBack;
        storeWentBack = false;
        return due;
    }

    synchronized Position durable() {
        return durable;
    }
}
