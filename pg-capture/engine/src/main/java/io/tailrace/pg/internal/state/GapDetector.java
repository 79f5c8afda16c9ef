package io.tailrace.pg.internal.state;

import io.tailrace.pg.internal.catalog.Slot;
import io.tailrace.pg.internal.connection.Walsender;
import io.tailrace.pg.internal.offset.LastCommit;
import io.tailrace.pg.internal.offset.Offset;
import io.tailrace.pg.internal.offset.StoredOffset;
import io.tailrace.pg.internal.protocol.Lsn;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Decides whether streaming from a stored offset would miss changes. The server itself would not say. */
public final class GapDetector {
    private GapDetector() {}

    /**
     * Why changes after {@code stored} can no longer be read, or nothing if they all can.
     *
     * @param forks where the server's history left each earlier timeline
     */
    public static Optional<String> gap(
            Offset stored, Walsender.Server server, Map<Long, Lsn> forks, String slotName, @Nullable Slot slot) {
        String position = "the stored position [" + stored.lsn() + "]";
        if (!stored.systemId().equals(server.systemId())) {
            return Optional.of(position + " is from the cluster with system id [" + stored.systemId()
                    + "], and this server is [" + server.systemId() + "] at [" + server.flushedLsn() + "]");
        }
        Lsn shared = stored.timeline() == server.timeline() ? server.flushedLsn() : forks.get(stored.timeline());
        if (shared != null && slot != null && isProvedByReplay(stored, slot, shared)) {
            shared = server.flushedLsn();
        }
        if (shared == null || stored.lsn().isAfter(shared)) {
            return Optional.of(position + " on timeline [" + stored.timeline() + "] is not in the history of this"
                    + " server, which is at [" + server.flushedLsn() + "] on timeline [" + server.timeline()
                    + "], as after a restore or a failover that lost commits");
        }
        if (!stored.slot().equals(slotName)) {
            return Optional.of(
                    position + " belongs to slot [" + stored.slot() + "], but [slot.name] is [" + slotName + "]");
        }
        if (slot == null) {
            return Optional.of("slot [" + slotName + "] does not exist, so nothing has kept the changes between "
                    + position + " and the server's [" + server.flushedLsn() + "]");
        }
        if (slot.lost()) {
            return Optional.of(
                    lost(slotName) + " between " + position + " and the server's [" + server.flushedLsn() + "]");
        }
        if (slot.isPast(stored.lsn())) {
            return Optional.of("slot [" + slotName + "] is at [" + slot.confirmedLsn() + "], ahead of " + position
                    + ", so another reader has taken the changes between, or the slot was made anew");
        }
        return Optional.empty();
    }

    /**
     * Whether a {@link HistoryCheck} can decide if the stored position is in this server's history. A standby that is
     * promoted while it is read moves to a new timeline silently, so a position past the fork may well be. The check
     * proves nothing if the slot may have been created again after the fork.
     */
    private static boolean isProvedByReplay(Offset stored, Slot slot, Lsn fork) {
        LastCommit last = stored.lastCommit();
        Lsn confirmed = slot.confirmedLsn();
        return last != null
                && ((last.quietUntilLsn() >= stored.lsn().value() && !slot.isPast(fork))
                        || stored.lsn().equals(confirmed)
                        || (confirmed != null && last.isReplayedFrom(confirmed)));
    }

    /**
     * Why the server may have lost transactions that were sent and that the offset does not name, or nothing if it cannot
     * have.
     *
     * @param mayHaveBeenRestored asks whether that can have happened with no change of timeline
     */
    public static Optional<String> possibleLoss(
            Offset stored, Walsender.Server server, BooleanSupplier mayHaveBeenRestored) {
        LastCommit last = stored.lastCommit();
        if (stored.timeline() != server.timeline()) {
            return last != null && last.provisional()
                    ? Optional.of("the server failed over after the connector had ended abruptly, so its topic may have"
                            + " changes that the new primary lacks")
                    : Optional.empty();
        }
        return mayHaveBeenRestored.getAsBoolean()
                ? Optional.of(
                        "the server has been restarted, and perhaps restored, since the offset was stored, and either"
                                + " changes were sent that this worker has no note of, or others write to its heartbeat topic, so its"
                                + " topic may have changes that the server lacks")
                : Optional.empty();
    }

    /** Why a connector with no offset of its own cannot start from this slot, or nothing if it can. */
    public static Optional<String> gapWithoutOffset(StoredOffset stored, String slotName, @Nullable Slot slot) {
        if (slot == null && !stored.isEmpty()) {
            return Optional.of("slot [" + slotName + "] does not exist, so nothing has kept the changes since the"
                    + " offset that another tool stored");
        }
        return slot != null && slot.lost() ? Optional.of(lost(slotName)) : Optional.empty();
    }

    private static String lost(String slotName) {
        return "slot [" + slotName
                + "] is lost: the server has removed WAL that it needs (see [max_slot_wal_keep_size])";
    }
}
