package io.tailrace.es.internal.checkpoint;

import io.tailrace.es.internal.settings.IndexOptions;
import io.tailrace.es.internal.settings.RecordOptions;

/**
 * All that a shard's next primary needs to go on. {@link CheckpointFormat} stores it in the lease.
 *
 * @param waitingSinceMillis when the oldest undelivered operation was first seen, since the epoch; 0 if there is none
 */
public record Checkpoint(ShardProgress progress, long waitingSinceMillis, Metadata metadata) {
    public static final long OPEN_ENDED = Long.MAX_VALUE;

    /**
     * The part of a checkpoint that a new primary could not recover by sending records again. Any change to it is
     * therefore synced to the replicas at once.
     *
     * @param lastSeqNo the last operation before capture was disabled, or {@link #OPEN_ENDED}
     * @param topic where the backlog goes should the index stop naming a topic
     * @param records what its records then hold, so that an excluded field stays excluded
     * @param requests the last requests that the shard has acted on
     * @param hadPeers whether the shard has been in a cluster of several nodes, and so may have a deposed primary
     * @param hasSent whether the topic may have records of this shard
     */
    public record Metadata(
            long lastSeqNo,
            String topic,
            RecordOptions records,
            IndexOptions.Requests requests,
            KeptVersions keptVersions,
            boolean hadPeers,
            boolean hasSent,
            OutOfStepState outOfStep,
            HeldCopy heldCopy,
            Announced announced) {}

    /**
     * Says from which operation on every copy of the shard has kept the version that each operation replaced.
     *
     * @param fromSeqNo the first such operation, or {@link #OPEN_ENDED} if no version was kept so far
     * @param stampedFromSeqNo the first operation that the primary stamped on that version, or {@link #OPEN_ENDED}
     * @param allFromSeqNo the first operation that no copy applied before it had heard of capture, or {@link #OPEN_ENDED}
     * @param ownVersions whether the application may have chosen the version numbers of some operations
     */
    public record KeptVersions(long fromSeqNo, long stampedFromSeqNo, long allFromSeqNo, boolean ownVersions) {
        public static final KeptVersions NONE = new KeptVersions(OPEN_ENDED, OPEN_ENDED, OPEN_ENDED, false);

        public KeptVersions from(long seqNo) {
            return new KeptVersions(seqNo, stampedFromSeqNo, allFromSeqNo, ownVersions);
        }

        public KeptVersions stampedFrom(long seqNo) {
            return new KeptVersions(fromSeqNo, seqNo, allFromSeqNo, ownVersions);
        }

        public KeptVersions allFrom(long seqNo) {
            return new KeptVersions(fromSeqNo, stampedFromSeqNo, seqNo, ownVersions);
        }

        public KeptVersions withOwnVersions() {
            return new KeptVersions(fromSeqNo, stampedFromSeqNo, allFromSeqNo, true);
        }
    }
}
