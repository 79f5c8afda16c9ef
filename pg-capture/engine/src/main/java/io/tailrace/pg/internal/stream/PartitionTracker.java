package io.tailrace.pg.internal.stream;

import io.tailrace.pg.internal.catalog.KnownTables;
import io.tailrace.pg.internal.catalog.PartitionTruncates;
import io.tailrace.pg.internal.catalog.PartitionedNames;
import io.tailrace.pg.internal.config.CaptureConfig;
import io.tailrace.pg.internal.connection.Sql;
import io.tailrace.pg.internal.event.RowChange;
import io.tailrace.pg.internal.event.Transaction;
import io.tailrace.pg.internal.protocol.Message;
import java.util.Optional;

/**
 * Finds out what the stream leaves unsaid about partitioned tables, whose changes all come under the root's name: which
 * partition a change was made in, and what the root is now called. It tells {@link KnownTables} what it will need to notice
 * that a partition has lost rows.
 */
final class PartitionTracker {
    private final KnownTables knownTables;
    private final PartitionedNames names;
    private final PartitionTruncates truncates;

    // Before a partition's first change, PostgreSQL describes the partitioned table and then the partition.
    private long secondLastOid;
    private long lastOid;

    /** The partition that the present write was made in, or 0 unless it is the first since that was described. */
    private long partition;

    private boolean isFirstRow;

    PartitionTracker(Sql sql, CaptureConfig config, KnownTables knownTables) {
        this.knownTables = knownTables;
        this.names = new PartitionedNames(sql, config.selection(), knownTables);
        this.truncates = new PartitionTruncates(sql, config, knownTables);
    }

    /** Notes the stream's description of a table, and returns it under the name that its changes are to have. */
    Message.Relation described(Message.Relation relation) {
        secondLastOid = lastOid;
        lastOid = relation.oid();
        return names.current(relation);
    }

    /** Begins a write, and returns its table's description if that has another name from here on. */
    Optional<Message.Relation> beginWrite(long oid, Transaction transaction) {
        boolean viaRoot = secondLastOid == oid && lastOid != oid;
        long written = viaRoot ? lastOid : 0;
        reset();
        partition = written;
        if (viaRoot) {
            names.noteRoot(oid);
        }
        return names.takeRenamed(oid, transaction);
    }

    /** Notes that the present write is to a captured table. */
    void noteCaptured(long oid, Transaction transaction) {
        if (partition != 0) {
            isFirstRow = knownTables.noteWrite(oid, partition, transaction.commitLsn());
            knownTables.store();
        }
    }

    /** Follows the present write's change. With {@code mayRepeatKeys}, two rows may have one key for a time. */
    void follow(RowChange change, boolean mayRepeatKeys) {
        truncates.follow(change, mayRepeatKeys);
        if (partition != 0 && !mayRepeatKeys) {
            truncates.sampleStreamed(partition, isFirstRow, change);
        }
    }

    /** Forgets the last descriptions, which a TRUNCATE has used up. */
    void reset() {
        secondLastOid = 0;
        lastOid = 0;
        partition = 0;
    }

    void checkNames() {
        names.check();
    }

    void forget(long oid) {
        names.forget(oid);
    }
}
