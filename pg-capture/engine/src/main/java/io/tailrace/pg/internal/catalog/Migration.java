package io.tailrace.pg.internal.catalog;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import io.tailrace.pg.internal.catalog.RowSampler.Sample;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/**
 * Works out what happened to a table's rows between its {@link TableDefinition} and a later {@link CatalogTable}, apart
 * from what the stream has. The stream must have passed the later one. It does no I/O of its own.
 */
final class Migration {
    private final TableDefinition before;
    private final CatalogTable now;
    private final Context context;
    private final Function<CatalogTable.Partition, Sample> sampler;
    private final Keys keys;
    private final ColumnComparison columns;
    private final Map<Long, TableDefinition.Partition> earlier;
    private final Map<Long, Sample> samples = new HashMap<>();

    private final List<String> changes = new ArrayList<>();
    private final List<CatalogTable.Partition> attached = new ArrayList<>();
    private final List<String> losses = new ArrayList<>();
    private final List<String> removals = new ArrayList<>();

    /**
     * What else is known of the table.
     *
     * @param key the columns that key its records
     * @param streamedLsn where the stream was when the catalog was read
     * @param walEnd where the WAL ended then
     * @param publishesTruncates whether the stream has a TRUNCATE of the whole table
     * @param ignoresTruncates whether the user has chosen not to hear of truncates
     * @param mayBeUnlogged whether PostgreSQL would let the table itself become UNLOGGED
     */
    record Context(
            List<String> key,
            long streamedLsn,
            long walEnd,
            boolean publishesTruncates,
            boolean ignoresTruncates,
            boolean mayBeUnlogged) {}

    /** What the {@link SampledKeys} of a partition say. */
    interface Keys {
        /** Whether it still has one of them, and so was not truncated. */
        boolean keepsKey(long root, long partition);

        /** Whether any are kept, so that a truncate of it will be found. */
        boolean isSampled(long root, long partition);
    }

    /**
     * What is to be done. Each text is a cause, and holds no row contents.
     *
     * @param changes why the whole table must be read again
     * @param attached the partitions that must be read
     * @param losses why the topic may have rows that the table lacks, or the reverse
     * @param removals the same, where the cause is that a partition was emptied or taken away
     */
    record Outcome(
            TableDefinition definition,
            List<String> changes,
            List<CatalogTable.Partition> attached,
            List<String> losses,
            List<String> removals) {}

    private Migration(
            TableDefinition before,
            CatalogTable now,
            Context context,
            Function<CatalogTable.Partition, Sample> sampler,
            Keys keys) {
        this.before = before;
        this.now = now;
        this.context = context;
        this.sampler = sampler;
        this.keys = keys;
        this.columns = new ColumnComparison(before, now, context);
        this.earlier = before.partitions().stream().collect(toMap(TableDefinition.Partition::oid, Function.identity()));
    }

    /** {@code sampler} is asked only where the catalog leaves a doubt, and so is {@code keys}. */
    static Outcome between(
            TableDefinition before,
            CatalogTable now,
            Context context,
            Function<CatalogTable.Partition, Sample> sampler,
            Keys keys) {
        return new Migration(before, now, context, sampler, keys).compare();
    }

    private Outcome compare() {
        Set<Long> brought = comparePartitions();
        List<CatalogTable.Partition> replaced = now.partitions().stream()
                .filter(partition ->
                        hasNewFile(partition) && !(brought.contains(partition.oid()) && isAsAttached(partition)))
                .filter(this::hasSentRows)
                .filter(partition -> !sample(partition).hasOldRow())
                .toList();
        boolean rewritten = isRewrittenByAlter(replaced);
        compareColumns(replaced, rewritten);
        replaced.forEach(partition -> explain(partition, rewritten));
        return new Outcome(nextDefinition(brought), changes, attached, losses, removals);
    }

    /** Returns the partitions that have brought their own rows to the table. */
    private Set<Long> comparePartitions() {
        Set<Long> brought = new HashSet<>();
        Map<Long, TableDefinition.Partition> gone = new HashMap<>(earlier);
        for (CatalogTable.Partition partition : now.partitions()) {
            TableDefinition.Partition was = gone.remove(partition.oid());
            boolean isNew = was == null || was.isOnlyStreamed();
            boolean returned = was != null
                    && !isNew
                    && was.attachment() != TableDefinition.Partition.UNKNOWN_ATTACHMENT
                    && was.attachment() != partition.attachment();
            if (brought.contains(partition.parent()) || returned || (isNew && mayHaveBroughtRows(partition))) {
                brought.add(partition.oid());
                if (!brought.contains(partition.parent()) && sample(partition).hasRows()) {
                    attached.add(partition);
                }
                if (was != null && !isNew && was.hasSentRows()) {
                    removals.add(nameOf(partition) + " was detached for a time, and deletes then were not captured");
                }
            }
            if (!partition.logged() && partition.parent() != 0 && (isNew || hasNewFile(partition))) {
                losses.add(whyUnlogged(partition));
            }
        }
        if (gone.values().stream().anyMatch(was -> was.hasSentRows() && !mayBeNewerThanReading(was))) {
            removals.add("a partition was detached or dropped, and the WAL has no deletes for its rows");
        }
        return brought;
    }

    /**
     * Partition managers create a table and attach it in one transaction, and only that one can have filled it. A table
     * with a key is read all the same, since that is certain and does no harm.
     */
    private boolean mayHaveBroughtRows(CatalogTable.Partition partition) {
        boolean attachedAtCreation = partition.creation() == partition.attachment()
                && partition.version() == partition.attachment()
                && partition.hasStorage();
        return partition.attached()
                && !(attachedAtCreation
                        && context.key.isEmpty()
                        && !sample(partition).hasAlteredRow());
    }

    static String whyUnlogged(CatalogTable.Partition partition) {
        return nameOf(partition) + " is UNLOGGED or foreign, so its changes are not in the WAL; make it a logged table";
    }

    private boolean mayBeNewerThanReading(TableDefinition.Partition partition) {
        return partition.streamedAt() >= context.streamedLsn;
    }

    private boolean hasAnyNewFile() {
        return now.partitions().stream().anyMatch(this::hasNewFile);
    }

    private boolean hasNewFile(CatalogTable.Partition partition) {
        TableDefinition.Partition was = earlier.get(partition.oid());
        return partition.hasStorage() && partition.fileNode() != (was == null ? partition.oid() : was.fileNode());
    }

    /** Whether nothing that the stream has sent of a newly attached partition can have left it since. */
    private boolean isAsAttached(CatalogTable.Partition partition) {
        TableDefinition.Partition was = earlier.get(partition.oid());
        return was == null || !was.hasSentRows() || partition.version() == partition.attachment();
    }

    private boolean hasSentRows(CatalogTable.Partition partition) {
        TableDefinition.Partition was = earlier.get(partition.oid());
        return partition.parent() == 0 || partition.hasPages() || (was != null && was.hasSentRows());
    }

    /** An ALTER TABLE that rewrites the table replaces the file of every partition that it had then. */
    private boolean isRewrittenByAlter(List<CatalogTable.Partition> replaced) {
        return !replaced.isEmpty()
                && columns.isAnyAltered()
                && now.partitions().stream()
                        .filter(partition -> partition.hasStorage() && earlier.containsKey(partition.oid()))
                        .filter(partition ->
                                !requireNonNull(earlier.get(partition.oid())).isOnlyStreamed())
                        .allMatch(this::hasNewFile);
    }

    private void compareColumns(List<CatalogTable.Partition> replaced, boolean rewritten) {
        Set<Long> rewriters = replaced.stream()
                .filter(partition -> sample(partition).hasRewrittenRow())
                .map(CatalogTable.Partition::version)
                .collect(toSet());
        List<ColumnComparison.Change> found = columns.changes(hasAnyNewFile(), rewritten, rewriters);
        if (found.isEmpty()) {
            return;
        }
        boolean hasRows = sample(now.root()).hasRows();
        // Deletes after the migration have the new keys. A rewrite counts the pages, as does the building of an index.
        boolean mayHaveHadRows = hasRows
                || columns.wasSentWithOtherKeyType()
                || now.partitions().stream().anyMatch(CatalogTable.Partition::hasPages);
        for (ColumnComparison.Change change : found) {
            if (hasRows) {
                changes.add(change.cause());
            }
            if (change.inKey() && mayHaveHadRows) {
                losses.add(change.cause()
                        + ", and it is part of the key, so the topic may still have rows under their earlier keys");
            }
        }
    }

    /** Finds out why a table or a partition has a new file, in which no row is known to be old. */
    private void explain(CatalogTable.Partition partition, boolean rewritten) {
        Sample sample = sample(partition);
        boolean isPartition = partition.parent() != 0;
        if (wasTruncatedWithTable(partition)
                || !partition.logged()
                || (!sample.hasRows() && partition.emptiedByDeletes())) {
            return;
        }
        if (sample.hasRows() && rewritten && sample.hasAlteredRow()) {
            if (isPartition && mayHideTruncate(partition)) {
                removals.add(nameOf(partition)
                        + " was rewritten, and none of its keys was kept to show that it was not also truncated");
            }
            return;
        }
        String refilled = " was truncated and filled in one transaction, or was UNLOGGED for a time";
        String truncated = " was truncated, or was rebuilt and has no row that shows otherwise";
        if (isPartition && sample.hasRewrittenRow()) {
            attached.add(partition);
            removals.add(nameOf(partition) + refilled + ", so the topic may have rows that it has lost");
        } else if (isPartition
                && !context.ignoresTruncates
                && !keys.keepsKey(now.root().oid(), partition.oid())) {
            removals.add(nameOf(partition) + truncated + ", and PostgreSQL sends nothing for that");
        } else if (!isPartition && sample.hasRewrittenRow() && context.mayBeUnlogged) {
            changes.add("it" + refilled);
            losses.add("it" + refilled + ", so the topic may have rows that it has lost");
        } else if (!isPartition && !context.publishesTruncates && !context.ignoresTruncates) {
            losses.add("it" + truncated + ", and the publication leaves truncates out");
        }
    }

    /** A rewrite gives every row its own transaction's id, so only keys can show what happened before it. */
    private boolean mayHideTruncate(CatalogTable.Partition partition) {
        TableDefinition.Partition was = earlier.get(partition.oid());
        return was != null
                && was.hasSentRows()
                && !context.ignoresTruncates
                && !keys.isSampled(now.root().oid(), partition.oid());
    }

    private boolean wasTruncatedWithTable(CatalogTable.Partition partition) {
        TableDefinition.Truncate truncate = before.truncate();
        if (truncate.equals(TableDefinition.Truncate.NONE)) {
            return false;
        }
        // The stream does not give the id of a subtransaction, but then every partition has that id.
        return truncate.commitLsn() >= context.walEnd
                || truncate.xid() == partition.version()
                || now.partitions().stream()
                        .filter(CatalogTable.Partition::hasStorage)
                        .allMatch(other -> other.version() == partition.version());
    }

    private TableDefinition nextDefinition(Set<Long> brought) {
        return new TableDefinition(
                now.columns().stream().map(CatalogTable.Column::remembered).toList(),
                now.root().lastColumn(),
                columns.nextOtherNames(!changes.isEmpty()),
                columns.nextOtherTypes(),
                nextPartitions(brought),
                mayBeUnseen(before.truncate()) ? before.truncate() : TableDefinition.Truncate.NONE);
    }

    private List<TableDefinition.Partition> nextPartitions(Set<Long> brought) {
        List<TableDefinition.Partition> next = new ArrayList<>();
        Map<Long, TableDefinition.Partition> absent = new HashMap<>(earlier);
        for (CatalogTable.Partition partition : now.partitions()) {
            absent.remove(partition.oid());
            next.add(partition.remembered(partition.hasStorage() && willHaveSentRows(partition, brought)));
        }
        absent.values().stream().filter(this::mayBeNewerThanReading).forEach(next::add);
        return List.copyOf(next);
    }

    private boolean willHaveSentRows(CatalogTable.Partition partition, Set<Long> brought) {
        return hasSentRows(partition)
                || (brought.contains(partition.oid()) && sample(partition).hasRows());
    }

    /** A commit is in the WAL a moment before the catalog shows it. */
    private boolean mayBeUnseen(TableDefinition.Truncate truncate) {
        return truncate.commitLsn() >= (hasAnyNewFile() ? context.walEnd : context.streamedLsn);
    }

    /** A query on a foreign table would go to another server, and a standby refuses one on an unlogged table. */
    private Sample sample(CatalogTable.Partition partition) {
        if (!partition.logged()
                || (!partition.hasStorage() && !now.partitions().stream().allMatch(CatalogTable.Partition::logged))) {
            return Sample.UNKNOWN;
        }
        return samples.computeIfAbsent(partition.oid(), oid -> sampler.apply(partition));
    }

    private static String nameOf(CatalogTable.Partition partition) {
        return partition.parent() == 0
                ? "it"
                : "partition [" + partition.table().qualifiedName() + "]";
    }
}
