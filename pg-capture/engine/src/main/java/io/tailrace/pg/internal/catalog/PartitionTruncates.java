package io.tailrace.pg.internal.catalog;

import io.tailrace.core.Operation;
import io.tailrace.pg.internal.config.CaptureConfig;
import io.tailrace.pg.internal.config.Key;
import io.tailrace.pg.internal.connection.Sql;
import io.tailrace.pg.internal.connection.VisibilitySnapshot;
import io.tailrace.pg.internal.event.Column;
import io.tailrace.pg.internal.event.RowChange;
import io.tailrace.pg.internal.event.Table;
import io.tailrace.pg.internal.protocol.Lsn;
import io.tailrace.pg.internal.protocol.Tuple;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells by {@link SampledKeys} whether a partition with a new file was truncated. Its rows alone do not show that if it was
 * also refilled and rewritten, or was rebuilt after all its rows were updated.
 */
public final class PartitionTruncates implements Migration.Keys {
    private static final int KEYS_PER_PARTITION = 4;

    /** The offset must stay small. */
    private static final int MAX_KEYS = 4_000;

    private static final int MAX_KEY_LENGTH = 100;

    /** The stream waits while keys are sampled. */
    private static final Duration MAX_ROUND = Duration.ofMillis(200);

    private final Sql sql;
    private final CaptureConfig config;
    private final KnownTables knownTables;
    private final SampledKeys samples;
    private final RowSampler sampler;

    /** For each partition that lacks some of its keys, where the WAL ended then. The stream may yet delete them. */
    private final Map<Long, Suspicion> suspicions = new HashMap<>();

    /** For each partition that had few rows or none, when to sample it again. */
    private final Map<Long, Long> dueAtNanos = new HashMap<>();

    private record Suspicion(String root, List<List<String>> missing, Lsn lsn) {}

    private record Keyed(PublishedTable root, List<TableShape.KeyColumn> key) {}

    public PartitionTruncates(Sql sql, CaptureConfig config, KnownTables knownTables) {
        this.sql = sql;
        this.config = config;
        this.knownTables = knownTables;
        this.samples = knownTables.sampledKeys();
        this.sampler = new RowSampler(sql);
    }

    /** Follows a change from the stream. With {@code mayRepeatKeys}, two rows may have one key for a time. */
    public void follow(RowChange change, boolean mayRepeatKeys) {
        long root = change.table().oid();
        if (!samples.covers(root) || (change.operation() == Operation.UPDATE && !change.changesKey())) {
            return;
        }
        Tuple oldRow = change.oldRow();
        Tuple newRow = change.newRow();
        if (mayRepeatKeys || !change.hasWholeKey()) {
            samples.forget(root);
        } else if (oldRow != null) {
            samples.noteDelete(root, keyOf(change.table(), oldRow));
        }
        long commitLsn = change.transaction().commitLsn();
        if (newRow != null
                && change.hasWholeKey()
                && samples.isInsertedAgain(root, keyOf(change.table(), newRow), commitLsn)) {
            report(change.origin(), new Lsn(commitLsn));
        }
        knownTables.store();
    }

    /**
     * Takes the first rows that are sent of a partition as its sample, since it may be truncated or rewritten before the
     * next look at it. Such a sample has no file, so that look checks it. Only the very first row can begin one.
     */
    public void sampleStreamed(long partition, boolean isFirst, RowChange change) {
        long root = change.table().oid();
        Tuple row = change.newRow();
        List<List<String>> keys = new ArrayList<>();
        samples.of(partition).filter(sample -> sample.fileNode() == 0).ifPresent(sample -> keys.addAll(sample.keys()));
        if (row == null || !change.hasWholeKey() || keys.size() >= KEYS_PER_PARTITION) {
            return;
        }
        List<String> key = keyOf(change.table(), row);
        if (String.join("", key).length() <= MAX_KEY_LENGTH
                && (keys.isEmpty() ? isFirst && keyed(root).isPresent() : !keys.contains(key))) {
            keys.add(key);
            // After a crash this change comes again, which is not a second insert of the key.
            long afterLsn = change.transaction().commitLsn() + 1;
            samples.put(partition, new SampledKeys.Sample(root, 0, afterLsn, keys));
            knownTables.store();
        }
    }

    private static List<String> keyOf(Table table, Tuple row) {
        List<String> key = new ArrayList<>(table.key().size());
        for (Column column : table.key()) {
            key.add(row.text(column.index()));
        }
        return key;
    }

    private void report(String root, Lsn since) {
        if (!config.source().acceptsPartitionRemoval().test(root)
                && !config.selection().ignoresTruncates()) {
            knownTables
                    .outOfStep()
                    .markUntilAccepted(
                            root,
                            "a partition was truncated or replaced, and the WAL has no deletes for its rows; if consumers may keep such rows, add the table to "
                                    + Key.PARTITION_REMOVAL,
                            since);
        }
    }

    @Override
    public boolean keepsKey(long root, long partition) {
        return samples.of(partition)
                .flatMap(sample -> keyed(root)
                        .flatMap(table -> sampler.missingKeys(table.root, table.key, sample.keys()))
                        .map(missing -> missing.size() < sample.keys().size()))
                .orElse(false);
    }

    @Override
    public boolean isSampled(long root, long partition) {
        return samples.of(partition).isPresent() && keyed(root).isPresent();
    }

    /** Looks for the keys of the partitions that have new files, and samples those that have too few. */
    void check() {
        long deadlineNanos = System.nanoTime() + MAX_ROUND.toNanos();
        dueAtNanos.values().removeIf(due -> due - deadlineNanos < 0);
        Map<Long, SampledKeys.Sample> outdated = samples.all();
        Map<Long, TableDefinition> definitions = knownTables.definitions();
        long partitions = definitions.values().stream()
                .flatMap(PartitionTruncates::leavesWithRows)
                .count();
        int wanted = (int) Math.min(KEYS_PER_PARTITION, MAX_KEYS / Math.max(1, partitions));
        definitions.forEach((root, definition) -> {
            Map<Long, Optional<Keyed>> table = new HashMap<>();
            definition.partitions().stream()
                    .filter(TableDefinition.Partition::isOnlyStreamed)
                    .forEach(partition -> outdated.remove(partition.oid()));
            leavesWithRows(definition).forEach(partition -> {
                SampledKeys.Sample sample = outdated.remove(partition.oid());
                boolean replaced = sample != null && sample.fileNode() != partition.fileNode();
                boolean tooFew = wanted > 0
                        && (sample == null || sample.keys().size() <= wanted / 2)
                        && !dueAtNanos.containsKey(partition.oid())
                        && System.nanoTime() - deadlineNanos < 0;
                if (!suspicions.containsKey(partition.oid()) && (replaced || tooFew)) {
                    table.computeIfAbsent(root, this::keyed)
                            .ifPresentOrElse(
                                    keyed -> look(keyed, partition, sample, wanted),
                                    () -> samples.remove(partition.oid()));
                }
            });
        });
        outdated.keySet().forEach(samples::remove);
    }

    private static Stream<TableDefinition.Partition> leavesWithRows(TableDefinition definition) {
        return definition.partitions().stream()
                .skip(1)
                .filter(partition ->
                        partition.fileNode() != 0 && partition.hasSentRows() && !partition.isOnlyStreamed());
    }

    private void look(
            Keyed table, TableDefinition.Partition partition, SampledKeys.@Nullable Sample earlier, int wanted) {
        // New keys are read first, since a TRUNCATE before that must not go unseen.
        Optional<List<List<String>>> keys = TableVersions.nameOf(sql, partition.oid())
                .flatMap(leaf -> sampler.outerKeys(table.root, leaf, table.key, wanted));
        Optional<List<List<String>>> missing =
                earlier == null ? Optional.of(List.of()) : sampler.missingKeys(table.root, table.key, earlier.keys());
        if (keys.isEmpty() || missing.isEmpty()) {
            return;
        }
        Lsn now = new Lsn(VisibilitySnapshot.now(sql, null).lsn());
        if (!missing.get().isEmpty()) {
            suspicions.put(partition.oid(), new Suspicion(table.root.qualifiedName(), missing.get(), now));
            return;
        }
        if (!hasFile(partition)) {
            // Keys from its next file would say nothing of what was done to this one.
            return;
        }
        List<List<String>> usable = keys.get().stream()
                .filter(key -> String.join("", key).length() <= MAX_KEY_LENGTH)
                .toList();
        if (usable.size() <= wanted / 2) {
            dueAtNanos.put(
                    partition.oid(),
                    System.nanoTime()
                            + config.snapshot()
                                    .signals()
                                    .pollInterval()
                                    .multipliedBy(10)
                                    .toNanos());
        }
        if (earlier == null || earlier.fileNode() != partition.fileNode() || !usable.equals(earlier.keys())) {
            samples.put(
                    partition.oid(),
                    new SampledKeys.Sample(table.root.oid(), partition.fileNode(), now.value(), usable));
        }
    }

    private boolean hasFile(TableDefinition.Partition partition) {
        String query = "SELECT 1 FROM pg_class WHERE oid = ?::oid AND relfilenode = ?::oid";
        return !sql.strings("look for migrations", query, partition.oid(), partition.fileNode())
                .isEmpty();
    }

    boolean hasSuspicions() {
        return !suspicions.isEmpty();
    }

    /** Whether the stream has passed the moment at which some keys were missing. */
    boolean canJudge(long streamedLsn) {
        return !suspicions.isEmpty()
                && suspicions.values().stream().anyMatch(suspicion -> suspicion.lsn.value() <= streamedLsn);
    }

    /** Reports the partitions whose missing keys the stream has not deleted. */
    void judge(long streamedLsn) {
        Map.copyOf(suspicions).forEach((partition, suspicion) -> {
            if (suspicion.lsn.value() <= streamedLsn) {
                suspicions.remove(partition);
                if (samples.of(partition)
                        .filter(sample -> !Collections.disjoint(sample.keys(), suspicion.missing))
                        .isPresent()) {
                    report(suspicion.root, suspicion.lsn);
                    samples.remove(partition);
                }
            }
        });
    }

    /** A table with its key, if the stream has every delete of it, and the offset may hold the key's values. */
    private Optional<Keyed> keyed(long root) {
        Publication publication = new Publication(sql, config);
        List<String> names = knownTables.sentKey(root);
        return publication
                .table(root)
                .filter(table ->
                        !names.isEmpty() && knownTables.streamsDeletesOf(root) && !publication.hasRowFilter(root))
                .filter(table -> !new TableCatalog(sql, config, knownTables).hidesAny(table, names))
                .flatMap(table -> new TableShape(sql, table)
                        .uniqueKey(names)
                        .filter(key -> key.stream()
                                .map(TableShape.KeyColumn::name)
                                .toList()
                                .equals(names))
                        .map(key -> new Keyed(table, key)));
    }
}
