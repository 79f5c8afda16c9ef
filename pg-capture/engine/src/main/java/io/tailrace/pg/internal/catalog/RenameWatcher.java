package io.tailrace.pg.internal.catalog;

import static java.util.stream.Collectors.toSet;

import io.tailrace.core.Operation;
import io.tailrace.pg.internal.connection.Sql;
import io.tailrace.pg.internal.protocol.Lsn;
import io.tailrace.pg.internal.protocol.Message;
import io.tailrace.pg.internal.protocol.RowKey;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Notices the renames that only the stream shows, because they were undone or overtaken before the catalog was read. A
 * change goes to the topic of the name that its table had then, or to none. So a table's own topic may have missed it,
 * and another table's may have got it. It runs on the capturing thread.
 */
public final class RenameWatcher {
    private final KnownTables knownTables;
    private final StreamedNames names;

    /** The tables whose changes must be looked at. A table under its usual name is left out after its first change. */
    private final Map<Long, Described> watched = new HashMap<>();

    private record Described(Message.Relation relation, boolean captured) {}

    public RenameWatcher(KnownTables knownTables) {
        this.knownTables = knownTables;
        this.names = knownTables.streamedNames();
    }

    /** Notes the stream's description of a table, and whether its changes are sent under that name. */
    public void described(Message.Relation relation, boolean captured) {
        long oid = relation.oid();
        // The records of a child or a partition do not have its own name.
        boolean hasOwnTopic = knownTables.children().find(oid).isEmpty()
                && (knownTables.isTracked(oid) || !knownTables.wasPartition(oid));
        if (hasOwnTopic) {
            watched.put(oid, new Described(relation, captured));
        } else {
            watched.remove(oid);
        }
    }

    public void forget(long oid) {
        watched.remove(oid);
    }

    /** Follows a change from the stream, before it is sent. An earlier run has sent a repeat, and stored any other name that it had. */
    public void follow(Message.Write write, long commitLsn, boolean isRepeat) {
        long oid = write.relationOid();
        Described table = watched.isEmpty() ? null : watched.get(oid);
        if (table == null) {
            return;
        }
        String name = table.relation.qualifiedName();
        Optional<String> known = knownTables.nameOf(oid);
        boolean hasKnownName = known.equals(Optional.of(name));
        if (isRepeat && !hasKnownName) {
            return;
        }
        boolean hadKnownName = known.isPresent() && !names.isBeforeName(oid, commitLsn);
        boolean usual = known.isPresent() ? hadKnownName && hasKnownName : !table.captured;
        if (usual && !names.isUnjudged(oid)) {
            watched.remove(oid);
            return;
        }
        if (hadKnownName) {
            names.noteSent(oid, known.get());
        } else if (hasKnownName) {
            // From here on that name's topic has its rows, whatever is judged meanwhile.
            names.noteNamed(oid, commitLsn);
        }
        if (table.captured) {
            names.noteSent(oid, name);
        }
        names.noteMissed(
                oid,
                name,
                removesKey(write, table.relation) ? StreamedNames.Missed.DELETES : StreamedNames.Missed.ROWS);
        if (!hasKnownName) {
            knownTables.store();
        }
    }

    private boolean removesKey(Message.Write write, Message.Relation relation) {
        if (write.operation() != Operation.UPDATE) {
            return write.operation() != Operation.INSERT;
        }
        int[] key = RowKey.indexesOf(knownTables.sentKey(relation.oid()), relation);
        return write.oldRow() != null
                && !Objects.equals(RowKey.of(write.oldRow(), key), RowKey.of(write.newRow(), key));
    }

    /** Acts on what the stream has shown. The catalog must have been compared since the last change. */
    public void judge(Sql sql) {
        if (names.isSettled()) {
            return;
        }
        Lsn now = Cluster.walEnd(sql);
        Map<Long, TrackedTable> tracked = knownTables.tracked();
        Set<String> taken = tracked.values().stream().map(TrackedTable::name).collect(toSet());
        names.takeUnjudged()
                .forEach((oid, topics) -> topics.forEach((name, missed) -> {
                    TrackedTable table = tracked.get(oid);
                    if (table != null && table.name().equals(name)) {
                        mend(oid, name, missed, now);
                    } else if (taken.contains(name)) {
                        knownTables
                                .outOfStep()
                                .markUntilAccepted(
                                        name,
                                        "another table had its name for a time, so its topic has that table's rows with no deletes",
                                        now);
                    } else if (table != null) {
                        knownTables.addFormerName(name);
                    }
                }));
    }

    private void mend(long oid, String name, StreamedNames.Missed missed, Lsn now) {
        if (missed != StreamedNames.Missed.NOTHING) {
            knownTables.reload(oid);
        }
        if (missed == StreamedNames.Missed.DELETES) {
            knownTables
                    .outOfStep()
                    .markUntilAccepted(
                            name,
                            "rows were deleted while it had another name, so its topic has no deletes for them",
                            now);
        }
    }

    /** Whether all that the stream has shown has been acted on. */
    public boolean isSettled() {
        return names.isSettled();
    }
}
