package io.tailrace.pg.connect.internal.source;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.Position;
import io.tailrace.pg.internal.offset.LastCommit;
import io.tailrace.pg.internal.offset.Offset;
import io.tailrace.pg.internal.offset.ServerRun;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Decides which source offset each record carries, and tracks how far the worker has stored them. It does no I/O. A
 * position is <i>taken</i> once its records are in the {@link RecordQueue}, and <i>durable</i> once it has been read
 * back from the worker's offset store.
 *
 * <p>The worker stores a record's offset once that record and all before it have arrived, or else fails the task. So a
 * new session of the same task goes on from what was <i>taken</i>, and repeats nothing, while the slot is confirmed
 * only up to what is <i>durable</i>.
 */
final class OffsetTracker {
    private final HeartbeatSequence heartbeats = new HeartbeatSequence();

    /** What the engine saved last, which for a new stream counts only from {@link #begin}. */
    private @Nullable Offset saved;

    /** The session's offset. Its position is {@link #taken} unless a snapshot is under way. */
    private @Nullable Offset session;

    /** Where the first session began. */
    private @Nullable Map<String, String> start;

    private Position taken = Position.ZERO;
    private Position durable = Position.ZERO;
    private @Nullable PartialChange partial;
    private @Nullable String sentCommits;
    private boolean storeWentBack;

    /** Has later offsets carry this id of {@link SentCommits}, or none. */
    synchronized void setSentCommits(@Nullable String id) {
        sentCommits = id;
    }

    HeartbeatSequence heartbeats() {
        return heartbeats;
    }

    /** Starts from what an earlier task stored. */
    synchronized void restore(Offset stored, @Nullable PartialChange storedPartial) {
        saved = stored;
        partial = storedPartial;
    }

    /** Where the next session starts. */
    synchronized Optional<Offset> resumption() {
        return Optional.ofNullable(session == null ? saved : at(taken));
    }

    synchronized void save(Offset offset) {
        if (saved != null
                && !(saved.stream().equals(offset.stream())
                        && saved.publication().equals(offset.publication()))) {
            // In another stream or publication, the partial change's position would name a different change.
            partial = null;
        }
        saved = offset;
        if (session != null) {
            session = session.withStateOf(offset);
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
        heartbeats.beginSession(
                ServerRun.of(next).map(ServerRun::startEpochMicros).orElse(0L));
        if (start == null) {
            start = offset();
        }
        assert invariant();
    }

    synchronized Optional<Map<String, String>> start() {
        return Optional.ofNullable(start);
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
        if (taken.isAfter(position)) {
            throw new IllegalStateException("cannot take [" + position + "]: the stream is at [" + taken + "]");
        }
        taken = position;
        if (partial != null && !partial.addsTo(position)) {
            partial = null;
        }
    }

    /** Whether a session has begun, and is past its snapshot. */
    synchronized boolean isStreaming() {
        return !taken.equals(Position.ZERO);
    }

    synchronized Position taken() {
        return taken;
    }

    synchronized @Nullable LastCommit lastCommit() {
        return resumption().map(Offset::lastCommit).orElse(null);
    }

    /** The offset of all that was taken, or before the first session the one that was restored. */
    synchronized Map<String, String> offset() {
        return fields(resumption().orElseThrow(), partial);
    }

    /** The offset of record {@code number} of a change. Only the last one completes it. */
    synchronized Map<String, String> offset(Position change, int number, int count) {
        return number + 1 < count
                ? fields(at(taken), new PartialChange(change, number + 1, count))
                : fields(at(change), partial != null && partial.addsTo(change) ? partial : null);
    }

    private Map<String, String> fields(Offset offset, @Nullable PartialChange split) {
        return SourceOffsets.fields(offset, split, sentCommits, heartbeats.number(offset.lastCommit()));
    }

    /** How many of a change's records an earlier task delivered. Other settings may have made other records. */
    synchronized int alreadySent(Position change, int count) {
        return partial != null && partial.position().equals(change) && partial.count() == count ? partial.sent() : 0;
    }

    /** Takes the record that begins a transaction. Returns false if that record was already sent. */
    synchronized boolean takeBegin(Position begin) {
        if (partial != null && partial.position().offset() == begin.offset()) {
            return false;
        }
        partial = new PartialChange(begin, 1, 1);
        taken = begin;
        return true;
    }

    private Offset at(Position position) {
        Offset current = requireNonNull(session);
        return position.equals(Position.ZERO) ? current : current.at(position);
    }

    /**
     * Notes an offset that was read back from the worker's store.
     *
     * @return false if it is past what was taken, and so has to be read again. A record is queued just before its
     *     position is taken, and the worker may store it in between.
     */
    synchronized boolean onReadBack(Offset offset) {
        if (session == null || !session.stream().equals(offset.stream())) {
            return true;
        }
        // A task that has lost its place in the cluster may still store offsets, on either side of this one's.
        if (durable.isAfter(offset.position())) {
            storeWentBack = true;
        } else if (offset.position().isAfter(taken)) {
            return false;
        } else {
            durable = offset.position();
        }
        assert invariant();
        return true;
    }

    /** Reports, once, that the store has fallen behind what was confirmed, and needs the offset again. */
    synchronized boolean takeStoreRegression() {
        boolean due = storeWentBack;
        storeWentBack = false;
        return due;
    }

    /** The slot is confirmed up to what is durable, so that must never be more than the worker was given. */
    private boolean invariant() {
        return session == null || !durable.isAfter(taken) || !durable.isAfter(session.position());
    }

    synchronized Position durable() {
        return durable;
    }
}
