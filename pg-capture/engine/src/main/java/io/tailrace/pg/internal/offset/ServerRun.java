package io.tailrace.pg.internal.offset;

import java.math.BigDecimal;
import java.util.Optional;

/**
 * One run of a server, from a start of its postmaster to the end. Only between two runs can its files be replaced by a
 * copy. Times are in epoch seconds with a fraction.
 *
 * @param startedAt when the postmaster was started, which stays when only a backend crashes
 * @param statisticsResetAt empty if the role may not see it
 */
public record ServerRun(String startedAt, String statisticsResetAt) {
    /** The run in which the offset was saved. Only an offset that is stored after its records says that. */
    public static Optional<ServerRun> of(Offset offset) {
        String[] parts = offset.get(Offset.State.RECOVERY).split(",", -1);
        return parts.length == 2 && parts[0].matches("[0-9]+(\\.[0-9]+)?")
                ? Optional.of(new ServerRun(parts[0], parts[1]))
                : Optional.empty();
    }

    public boolean hasRestartedSince(ServerRun earlier) {
        return !startedAt.equals(earlier.startedAt);
    }

    /**
     * Whether the server has since been started after a crash, or from a copy of its running disk. Recovery resets all
     * statistics, which a clean restart keeps. If they cannot be seen, every restart counts.
     */
    public boolean hasRecoveredSince(ServerRun earlier) {
        return hasRestartedSince(earlier)
                && (statisticsResetAt.isEmpty() || !statisticsResetAt.equals(earlier.statisticsResetAt));
    }

    public long startEpochMicros() {
        return new BigDecimal(startedAt).movePointRight(6).longValue();
    }

    public String encode() {
        return startedAt + ',' + statisticsResetAt;
    }
}
