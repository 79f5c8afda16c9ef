package io.tailrace.es.internal.log;

import io.tailrace.es.internal.mapping.MappedFields;
import io.tailrace.es.internal.mapping.SourceStorage;
import java.io.IOException;
import java.util.function.Consumer;

/** All that capture asks of a primary shard. Any thread may call it. */
public interface ShardLog {
    ShardName id();

    /** Changes when sequence numbers are used again, as after a restore. */
    String historyUuid();

    /** The term in which this copy is the primary. */
    long primaryTerm();

    /** Whether the last cluster state that this node has seen has the shard in this term, and so no later primary. */
    boolean isInTerm(long primaryTerm);

    /** How many shards the index has. */
    int shardCount();

    long maxSeqNo();

    /** Every in-sync copy has the operations up to here, so they cannot be rolled back. */
    long globalCheckpoint();

    /** The operations from here on are sure to be in the history. */
    long minRetainedSeqNo();

    boolean hasWritesInFlight();

    /** Runs the wake-up when the global checkpoint is at this number, at once if it is. It replaces the last one. */
    void wakeAt(long globalCheckpoint, Runnable wakeUp);

    /** With asynchronous durability, the global checkpoint moves only when somebody asks. Needs {@link #asPrimary}. */
    void syncGlobalCheckpoint();

    /** Opens a view that has every operation up to this one, refreshing the shard's internal reader if need be. */
    HistoryView history(long throughSeqNo);

    /** An estimate of the disk that the shard would give back if it kept nothing for the operations from here on. */
    long retainedBytes(long fromSeqNo) throws IOException;

    SourceStorage sourceStorage();

    /** The same object for as long as the mapping does not change. */
    MappedFields mappedFields();

    /** Whether documents keep their sequence numbers once they have left the history. */
    boolean keepsSeqNos();

    /** Whether another copy is assigned to a node. Needs {@link #asPrimary}. */
    boolean hasReplicas();

    /** Whether every copy is on a node whose plugin keeps previous versions. Needs {@link #asPrimary}. */
    boolean everyCopyKeepsVersions();

    /** Whether every copy is on a node that can give a {@link StoredVersion#deletionStamp}. Needs {@link #asPrimary}. */
    boolean everyCopyStampsDeletions();

    /** Starts to keep the history and the previous versions from being merged away. */
    CheckpointLease holdHistory();

    /** Runs a step, now or later, under a permit that proves that this copy is the primary. One callback follows. */
    void asPrimary(IoTask step, Runnable onSuccess, Consumer<Exception> onFailure);

    /** Whether this copy has handed its role to another. */
    boolean hasRelocated();

    /** Whether a failure means only that the shard is closing or is not the primary yet. */
    boolean isUnavailable(Exception failure);

    /** A clock that only goes forward. */
    long relativeMillis();

    long epochMillis();
}
