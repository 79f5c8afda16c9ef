package io.tailrace.pg.internal.offset;

import io.tailrace.pg.internal.protocol.Lsn;
import io.tailrace.pg.internal.protocol.Message;
import java.util.Objects;

/**
 * The last transaction with rows or messages that was read from the slot. A server that was restored from a copy has the
 * same system id and timeline and uses the same positions again, so only this tells its history from the one that was
 * read. A message outside a transaction counts as a transaction of its own.
 *
 * @param commitLsn where its commit record starts, or the last byte of such a message
 * @param xid its id; or a negative hash of such a message; or 0 if none has been read, and {@code commitLsn} is just
 *     before where reading began
 * @param quietFromLsn no other such transaction has its commit from here up to {@code quietUntilLsn}
 * @param provisional whether later transactions may have been sent, from a primary that had not waited for its standbys
 */
public record LastCommit(
        long commitLsn, long xid, long epochMicros, long quietFromLsn, long quietUntilLsn, boolean provisional) {
    private static final String PROVISIONAL = ",provisional";

    /** One that is known to be the last before {@code quietUntilLsn}. */
    public LastCommit(long commitLsn, long xid, long epochMicros, long quietUntilLsn, boolean provisional) {
        this(commitLsn, xid, epochMicros, commitLsn + 1, quietUntilLsn, provisional);
    }

    /** For a stream that is first read at {@code lsn}. */
    public static LastCommit noneAt(Lsn lsn) {
        return new LastCommit(lsn.value() - 1, 0, 0, lsn.value(), false);
    }

    public static LastCommit of(Message.Begin begin) {
        return new LastCommit(begin.commitLsn(), begin.xid(), begin.commitEpochMicros(), begin.commitLsn() + 1, false);
    }

    /** For a message outside a transaction, which has neither an id nor a time. */
    public static LastCommit of(Message.Logical message) {
        long hash = Integer.toUnsignedLong(Objects.hash(message.prefix(), message.content()));
        return new LastCommit(message.lsn() - 1, -1 - hash, 0, message.lsn(), false);
    }

    /** Whether the message makes the transaction that it is in one that counts. */
    public static boolean marksTransaction(Message message) {
        return message instanceof Message.Write
                || message instanceof Message.Truncate
                || (message instanceof Message.Logical logical && logical.transactional());
    }

    public boolean isMessage() {
        return xid < 0;
    }

    /** Whether a slot that is confirmed up to this position sends it again. A message begins before its last byte. */
    public boolean isReplayedFrom(Lsn confirmed) {
        return xid != 0 && commitLsn - (isMessage() ? 1 : 0) >= confirmed.value();
    }

    public LastCommit quietUntil(long lsn) {
        return lsn > quietUntilLsn ? new LastCommit(commitLsn, xid, epochMicros, quietFromLsn, lsn, provisional) : this;
    }

    /** For a stream that is read from {@code lsn}. If that is further on, nothing is known of the transactions in between. */
    public LastCommit resumedAt(Lsn lsn) {
        return lsn.value() > quietUntilLsn
                ? new LastCommit(commitLsn, xid, epochMicros, lsn.value(), lsn.value(), provisional)
                : this;
    }

    public LastCommit withProvisional(boolean value) {
        return new LastCommit(commitLsn, xid, epochMicros, quietFromLsn, quietUntilLsn, value);
    }

    public boolean isSameTransaction(LastCommit other) {
        return other.commitLsn == commitLsn && other.xid == xid && other.epochMicros == epochMicros;
    }

    public static LastCommit parse(String text) {
        boolean provisional = text.endsWith(PROVISIONAL);
        String[] parts = text.substring(0, text.length() - (provisional ? PROVISIONAL.length() : 0))
                .split(",", -1);
        if (parts.length != 4 && parts.length != 5) {
            throw new IllegalArgumentException("[last.commit] does not have four or five parts");
        }
        long commitLsn = Lsn.parse(parts[0]).value();
        return new LastCommit(
                commitLsn,
                Long.parseLong(parts[1]),
                Long.parseLong(parts[2]),
                parts.length == 5 ? Lsn.parse(parts[3]).value() : commitLsn + 1,
                Lsn.parse(parts[parts.length - 1]).value(),
                provisional);
    }

    @Override
    public String toString() {
        return new Lsn(commitLsn) + "," + xid + "," + epochMicros + ","
                + (quietFromLsn == commitLsn + 1 ? "" : new Lsn(quietFromLsn) + ",")
                + new Lsn(quietUntilLsn)
                + (provisional ? PROVISIONAL : "");
    }
}
