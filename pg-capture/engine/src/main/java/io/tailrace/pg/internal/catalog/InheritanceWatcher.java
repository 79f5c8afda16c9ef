package io.tailrace.pg.internal.catalog;

import static java.util.Objects.requireNonNull;

import io.tailrace.pg.internal.config.CaptureConfig;
import io.tailrace.pg.internal.config.Key;
import io.tailrace.pg.internal.connection.Sql;
import io.tailrace.pg.internal.protocol.Lsn;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;

/**
 * Follows the {@link Inheritance} children as they come and go. One that joins a parent is loaded into its topic, and one
 * that leaves with rows puts the parent out of step, as a partition does.
 */
public final class InheritanceWatcher {
    private final Sql sql;
    private final CaptureConfig config;
    private final KnownTables knownTables;
    private final ChildTables remembered;

    /** For each table that is no longer a child, where the WAL ended when that was first seen. */
    private final Map<Long, Lsn> leftBefore = new HashMap<>();

    InheritanceWatcher(Sql sql, CaptureConfig config, KnownTables knownTables) {
        this.sql = sql;
        this.config = config;
        this.knownTables = knownTables;
        this.remembered = knownTables.children();
    }

    /** Remembers the children that the catalog has. It comes before the captured tables are compared. */
    void update(Publication publication) {
        Map<Long, Inheritance.Child> children = publication.children();
        Lsn now = Cluster.walEnd(sql);
        Map<Long, ChildTable> before = remembered.all();
        Map<Long, PublishedTable> parents = new HashMap<>();
        children.forEach((oid, child) -> {
            PublishedTable parent =
                    parents.computeIfAbsent(child.parent().oid(), unused -> publication.withColumns(child.parent()));
            ChildTable was = before.remove(oid);
            boolean sameTopic = was != null && was.parent().qualifiedName().equals(parent.qualifiedName());
            if (was != null && was.parent().oid() != parent.oid()) {
                markRowsLeft(was, now);
            }
            remembered.put(oid, new ChildTable(child.qualifiedName(), parent, was == null ? 0 : was.rowsSince()));
            leftBefore.remove(oid);
            if (!sameTopic) {
                load(oid);
            }
        });
        before.keySet().forEach(oid -> leftBefore.putIfAbsent(oid, now));
    }

    /** Notes which of these children, which were not captured until now, bring rows. */
    void noteRows(List<PublishedTable> joined, Lsn now) {
        RowSampler sampler = new RowSampler(sql);
        joined.stream()
                .filter(table -> remembered.find(table.oid()).isPresent() && !sampler.isEmpty(table))
                .forEach(table -> remembered.noteRows(table.oid(), now.value()));
    }

    /**
     * Acts on the children that have left, once the stream has all their changes from before that.
     *
     * @param leaveOut is told of each table whose further changes are not to be sent
     */
    public void judge(long streamedLsn, LongConsumer leaveOut) {
        Map.copyOf(leftBefore).forEach((oid, lsn) -> {
            if (lsn.value() <= streamedLsn) {
                leftBefore.remove(oid);
                remembered.find(oid).ifPresent(child -> {
                    markRowsLeft(child, lsn);
                    remembered.remove(oid);
                    if (!load(oid)) {
                        leaveOut.accept(oid);
                    }
                });
            }
        });
    }

    /** Whether every child that has left has been acted on. */
    public boolean isSettled() {
        return leftBefore.isEmpty();
    }

    /** Has a table loaded into the topic that it has from now on. Returns false if it is not captured. */
    private boolean load(long oid) {
        boolean captured = knownTables.isTracked(oid);
        if (captured) {
            knownTables.track(
                    oid, requireNonNull(knownTables.tracked().get(oid)).with(TrackedTable.Load.DUE));
        }
        return captured;
    }

    private void markRowsLeft(ChildTable child, Lsn since) {
        String parent = child.parent().qualifiedName();
        if (child.rowsSince() != 0
                && knownTables.isTracked(child.parent().oid())
                && !config.source().acceptsPartitionRemoval().test(parent)) {
            knownTables
                    .outOfStep()
                    .markUntilAccepted(
                            parent,
                            "its child [" + child.name()
                                    + "] was dropped or is no longer sent as a part of it, and the WAL has no deletes for its rows; if consumers may keep such rows, add the table to "
                                    + Key.PARTITION_REMOVAL,
                            since);
        }
    }
}
