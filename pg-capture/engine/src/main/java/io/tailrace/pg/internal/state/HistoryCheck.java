package io.tailrace.pg.internal.state;

import io.tailrace.pg.internal.offset.LastCommit;
import io.tailrace.pg.internal.protocol.Lsn;
import io.tailrace.pg.internal.protocol.Message;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Compares what a slot sends from its confirmed position with the {@link LastCommit} of an offset. It does no I/O.
 *
 * <p>A slot is confirmed only in the history that was read, so what lies before its position needs no check.
 */
public final class HistoryCheck {
    private final LastCommit expected;
    private final long endLsn;
    private boolean lacksExpectedCommit;
    private boolean hasOtherTransaction;
    private boolean done;
    private Message.@Nullable Begin open;

    public HistoryCheck(LastCommit expected, Lsn stored, Lsn confirmed, Lsn walEnd) {
        this.expected = expected;
        // Past the stored position nothing is skipped, so only the transaction that may have been sent matters there.
        this.endLsn = Math.max(expected.commitLsn() + 1, Math.min(expected.quietUntilLsn(), stored.value()));
        this.lacksExpectedCommit = expected.isReplayedFrom(confirmed);
        this.done = confirmed.value() >= endLsn || endLsn > walEnd.value();
    }

    /** Whether it needs no more messages. */
    public boolean isDone() {
        return done;
    }

    public void accept(Message message) {
        if (message instanceof Message.Begin begin) {
            open = begin;
            done = begin.commitLsn() >= endLsn;
        } else if (message instanceof Message.Commit commit) {
            open = null;
            done = commit.endLsn() >= endLsn;
        } else if (message instanceof Message.Keepalive keepalive) {
            done = open == null && keepalive.decodedLsn() >= endLsn;
        } else if (open != null && LastCommit.marksTransaction(message)) {
            compare(LastCommit.of(open));
        } else if (message instanceof Message.Logical logical) {
            done = logical.lsn() > endLsn;
            if (!done) {
                compare(LastCommit.of(logical));
            }
        }
    }

    private void compare(LastCommit found) {
        if (expected.isSameTransaction(found)) {
            lacksExpectedCommit = false;
            done = endLsn == expected.commitLsn() + 1;
        } else if (found.commitLsn() >= expected.quietFromLsn()) {
            hasOtherTransaction = true;
            done = true;
        }
    }

    /** Once it is done, how the server's history differs from the one that was read, if it does. */
    public Optional<String> gap() {
        if (!lacksExpectedCommit && !hasOtherTransaction) {
            return Optional.empty();
        }
        return Optional.of("the server's history is not the one that was read up to [" + new Lsn(endLsn) + "]: it "
                + (lacksExpectedCommit
                        ? "lacks " + (expected.isMessage() ? "the message" : "transaction [" + expected.xid() + "]")
                                + " at [" + new Lsn(expected.commitLsn()) + "]"
                        : "has other transactions before that position")
                + ", as after a restore or a failover that lost commits");
    }
}
