package io.tailrace.pg.internal.offset;

import io.tailrace.pg.internal.protocol.Lsn;
import io.tailrace.pg.internal.protocol.Message;

/**
 * The last transaction with rows that was read from the slot. A server that was restored from a copy has the same system
 * id and timeline and uses the same positions again, so only this tells its history from the one that was read.
 *
 * @param commitLsn where its commit record starts
 * @param xid its id, or 0 if none has been read, and {@code commitLsn} is just before where reading began
 * @param quietUntilLsn no other transaction with rows has its commit between {@code commitLsn} and this
 * @param provisional whether later transactions may have been sent, from a primary that had not waited for its standbys
 */
public record LastCommit(long commitLsn, long xid, long epochMicros, long quietUntilLsn, boolean provisional) {
    private static final String PROVISIONAL = ",provisional";

    /** For a stream that is first read at {@code lsn}. */
    public static LastCommit noneAt(Lsn lsn) {
        return new LastCommit(lsn.value() - 1, 0, 0, lsn.value(), false);
    }

    public static LastCommit of(Message.Begin begin) {
        return new LastCommit(begin.commitLsn(), begin.xid(), begin.commitEpochMicros(), begin.commitLsn() + 1, false);
    }

    public LastCommit quietUntil(long lsn) {
        return lsn > quietUntilLsn ? new LastCommit(commitLsn, xid, epochMicros, lsn, provisional) : this;
    }

    public LastCommit withProvisional(boolean value) {
        return new LastCommit(commitLsn, xid, epochMicros, quietUntilLsn, value);
    }

    public boolean is(Message.Begin begin) {
        return begin.commitLsn() == commitLsn && begin.xid() == xid && begin.commitEpochMicros() == epochMicros;
    }

    public static LastCommit parse(String text) {
        boolean provisional = text.endsWith(PROVISIONAL);
        String[] parts = text.substring(0, text.length() - (provisional ? PROVISIONAL.length() : 0))
                .split(",", -1);
        if (parts.length != 4) {
            throw new IllegalArgumentException("[last.commit] does not have four parts");
        }
        return new LastCommit(
                Lsn.parse(parts[0]).value(),
                Long.parseLong(parts[1]),
                Long.parseLong(parts[2]),
                Lsn.parse(parts[3]).value(),
                provisional);
    }

    @Override
    public String toString() {
        return new Lsn(commitLsn) + "," + xid + "," + epochMicros + "," + new Lsn(quietUntilLsn)
                + (provisional ? PROVISIONAL : "");
    }
}
