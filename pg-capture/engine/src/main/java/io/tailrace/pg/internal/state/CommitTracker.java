package io.tailrace.pg.internal.state;

import io.tailrace.pg.internal.offset.LastCommit;
import io.tailrace.pg.internal.offset.Offset;
import io.tailrace.pg.internal.protocol.Lsn;
import io.tailrace.pg.internal.protocol.Message;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the {@link LastCommit} of a stream, and says when it must be stored before more is sent. One thread gives it the
 * messages, and any may ask for the last commit.
 *
 * <p>After a crash, only the stored commit can show that the server has lost what was sent. So nothing is sent that was
 * committed more than {@link #MAX_UNSTORED} after that one, or in another run of the server.
 */
public final class CommitTracker {
    /** Longer than the time between checkpoints, so that a steady stream never waits for the store. */
    static final Duration MAX_UNSTORED = Duration.ofSeconds(2);

    private final long startEndLsn;
    private volatile boolean provisional;
    private volatile LastCommit last;
    private Message.@Nullable Begin open;

    /**
     * Follows a stream from {@code start}.
     *
     * @param walEnd where the server's WAL ends now. It may have been stopped and copied just before.
     * @param outrunsStandbys whether the server sends transactions that its standbys do not have yet
     */
    public CommitTracker(Offset start, Lsn walEnd, boolean outrunsStandbys) {
        LastCommit stored = start.lastCommit();
        // On Kafka Connect, where records carry the position, it may be ahead of the stored last commit.
        last = stored == null ? LastCommit.noneAt(start.lsn()) : stored.resumedAt(start.lsn());
        startEndLsn = walEnd.value();
        provisional = outrunsStandbys;
    }

    /** Must come before the message's changes are sent. Returns whether it has made a new last commit. */
    public boolean accept(Message message) {
        if (LastCommit.marksTransaction(message)) {
            Message.Begin begin = open;
            if (begin != null && begin.commitLsn() > last.commitLsn()) {
                last = LastCommit.of(begin);
                return true;
            }
        } else if (message instanceof Message.Logical logical) {
            if (logical.lsn() - 1 > last.commitLsn()) {
                last = LastCommit.of(logical);
                return true;
            }
        } else if (message instanceof Message.Begin begin) {
            open = begin;
        } else if (message instanceof Message.Commit commit) {
            open = null;
            last = last.quietUntil(commit.endLsn());
        } else if (message instanceof Message.Keepalive keepalive && open == null) {
            last = last.quietUntil(keepalive.decodedLsn());
        }
        return false;
    }

    /** Whether the last transaction may be sent while the offset still has {@code stored}. */
    public boolean isCoveredBy(@Nullable LastCommit stored) {
        LastCommit next = last;
        return stored != null
                && (stored.provisional() || !provisional)
                && (stored.commitLsn() >= startEndLsn || next.commitLsn() < startEndLsn)
                && (next.isMessage()
                        || Math.abs(next.epochMicros() - stored.epochMicros())
                                <= TimeUnit.MICROSECONDS.convert(MAX_UNSTORED));
    }

    /** Moves on to the last transaction among the messages that are to come, so that one write covers them all. */
    public void skipTo(Iterable<Message> upcoming) {
        Message.Begin begin = null;
        for (Message message : upcoming) {
            if (message instanceof Message.Begin next) {
                begin = next;
            } else if (begin != null && LastCommit.marksTransaction(message)) {
                last = LastCommit.of(begin);
                begin = null;
            }
        }
    }

    /** A server that did not outrun its standbys may begin to, when it is promoted or its settings change. */
    public void recheck(BooleanSupplier outrunsStandbys) {
        provisional = provisional || outrunsStandbys.getAsBoolean();
    }

    /** Notes that no later transaction will be sent. */
    public void end() {
        provisional = false;
    }

    public LastCommit last() {
        // The flag is read first: once the end has turned it off, the commit no longer changes.
        boolean mayChange = provisional;
        return last.withProvisional(mayChange);
    }
}
