package io.tailrace.pg.internal.catalog;

import io.tailrace.core.Operation;
import io.tailrace.pg.internal.config.CaptureConfig;
import io.tailrace.pg.internal.config.Key;
import io.tailrace.pg.internal.connection.Sql;
import io.tailrace.pg.internal.protocol.Lsn;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Notices the migrations that change a table's rows with nothing in the WAL. It has the rows read again if they changed,
 * and marks the table out of step if some have left it.
 *
 * <p>It reads the catalog, and judges that reading only once the stream has passed it. By then the stream has shown
 * which partitions were written to, and which tables were truncated as a whole.
 */
public final class MigrationWatcher {
    private static final Logger log = LogManager.getLogger(MigrationWatcher.class);

    private final Sql sql;
    private final CaptureConfig config;
    private final KnownTables knownTables;
    private final CatalogTableReader reader;
    private final RowSampler sampler;
    private final PartitionTruncates truncates;

    /** The digest of the catalog at the last reading, or empty if another is needed anyway. */
    private String digest = "";

    private CatalogTable.@Nullable Reading pending;
    private long streamedAtReading;
    private long readingMillis;
    private long judgedMillis;

    /** A table is locked, so it is judged at a later reading. */
    private static final class UnavailableException extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    public MigrationWatcher(Sql sql, CaptureConfig config, KnownTables knownTables) {
        this.sql = sql;
        this.config = config;
        this.knownTables = knownTables;
        this.reader = new CatalogTableReader(sql, config, knownTables);
        this.sampler = new RowSampler(sql);
        this.truncates = new PartitionTruncates(sql, config, knownTables);
    }

    /** Remembers the definition of each newly captured table. This must come before its rows are read. */
    public void rememberNewTables() {
        knownTables.forgetUntrackedDefinitions();
        Map<Long, TableDefinition> known = knownTables.definitions();
        Map<Long, TrackedTable> added = knownTables.tracked();
        added.keySet()
                .removeIf(
                        oid -> known.getOrDefault(oid, TableDefinition.UNKNOWN).isFromCatalog());
        if (added.isEmpty()) {
            return;
        }
        CatalogTable.Reading reading = reader.read(added.keySet());
        if (known.values().stream().noneMatch(TableDefinition::isFromCatalog)) {
            knownTables.setEndedBefore(reading.oldestRunningXid());
        }
        if (pending != null) {
            // It is older than these definitions.
            pending.tables().keySet().removeAll(added.keySet());
        }
        List<CatalogTable> alreadyRead = new ArrayList<>();
        added.forEach((oid, tracked) -> {
            CatalogTable table = reading.tables().get(oid);
            if (table != null && tracked.load() == TrackedTable.Load.STREAMED) {
                // Its first rows are streamed and not read, and it may have been altered since they were sent.
                knownTables.define(oid, table.definitionAtCreation(known.getOrDefault(oid, TableDefinition.UNKNOWN)));
            } else if (table != null) {
                defineAsItIs(table, new Lsn(reading.walEnd()));
                // A table that is due is read only once the stream has come this far.
                if (!tracked.isDue()) {
                    alreadyRead.add(table);
                }
            }
        });
        EarlierMigrations.note(sql, config, knownTables, alreadyRead, reading.walEnd());
        digest = "";
    }

    private void defineAsItIs(CatalogTable table, Lsn now) {
        table.partitions().stream()
                .filter(partition -> !partition.logged() && partition.parent() != 0)
                .forEach(partition ->
                        knownTables.outOfStep().markUntilAccepted(table.name(), Migration.whyUnlogged(partition), now));
        Set<Long> empty = table.root().hasStorage() ? Set.of() : sampler.emptyPartitions(table);
        knownTables.define(
                table.root().oid(),
                table.firstDefinition(partition -> partition.hasStorage() && !empty.contains(partition.oid())));
    }

    /** Reads the catalog if it has changed, and no earlier reading awaits the stream. {@code nowMillis} is for {@link #judgedMillis}. */
    public void check(long streamedLsn, long nowMillis) {
        rememberNewTables();
        truncates.check();
        if (pending != null) {
            return;
        }
        Map<Long, TableDefinition> definitions = knownTables.definitions();
        long endedBefore = reader.oldestRunningXid();
        String now = reader.digest(definitions.keySet());
        boolean hasStreamedPartitions = definitions.values().stream()
                .flatMap(definition -> definition.partitions().stream())
                .anyMatch(TableDefinition.Partition::isOnlyStreamed);
        if (now.equals(digest) && !hasStreamedPartitions) {
            knownTables.setEndedBefore(endedBefore);
            judgedMillis = nowMillis;
        } else {
            readingMillis = nowMillis;
            digest = now;
            streamedAtReading = streamedLsn;
            pending = reader.read(definitions.keySet());
        }
    }

    /** The time of the last {@link #check} up to which every migration has been acted on, or 0. */
    public long judgedMillis() {
        return truncates.hasSuspicions() ? 0 : judgedMillis;
    }

    /** Whether a reading can be judged, now that every commit up to {@code streamedLsn} has been streamed. */
    public boolean canJudge(long streamedLsn) {
        return (pending != null && pending.walEnd() <= streamedLsn) || truncates.canJudge(streamedLsn);
    }

    /** Acts on the last reading, if the stream has passed it. */
    public void judge(long streamedLsn) {
        CatalogTable.Reading reading = pending;
        if (reading != null && reading.walEnd() <= streamedLsn) {
            pending = null;
            judge(reading);
            truncates.check();
        }
        truncates.judge(streamedLsn);
    }

    private void judge(CatalogTable.Reading reading) {
        boolean publishesTruncates = sql.since(11)
                && new Publication(sql, config)
                        .find()
                        .filter(header -> header.leftOut().contains(Operation.TRUNCATE))
                        .isEmpty();
        Map<Long, TrackedTable> tracked = knownTables.tracked();
        Set<Long> unavailable = new HashSet<>();
        knownTables.definitions().forEach((oid, before) -> {
            CatalogTable table = reading.tables().get(oid);
            TrackedTable member = tracked.get(oid);
            if (table != null && member != null && before.isFromCatalog()) {
                Migration.Context context = new Migration.Context(
                        knownTables.sentKey(oid),
                        streamedAtReading,
                        reading.walEnd(),
                        publishesTruncates,
                        config.selection().ignoresTruncates(),
                        member.membership() == 0);
                try {
                    apply(table, member, compare(before, table, context), new Lsn(reading.walEnd()));
                } catch (UnavailableException e) {
                    unavailable.add(oid);
                }
            }
        });
        if (unavailable.isEmpty()) {
            judgedMillis = readingMillis;
            knownTables.setEndedBefore(reading.oldestRunningXid());
        } else {
            digest = "";
        }
    }

    private Migration.Outcome compare(TableDefinition before, CatalogTable table, Migration.Context context) {
        long endedBefore = knownTables.endedBefore();
        return Migration.between(
                before,
                table,
                context,
                partition -> available(
                        sampler.sample(table.root().table(), partition.table(), partition.version(), endedBefore)),
                truncates);
    }

    private void apply(CatalogTable table, TrackedTable member, Migration.Outcome outcome, Lsn now) {
        long oid = table.root().oid();
        List<String> filters = new ArrayList<>();
        outcome.attached().forEach(partition -> filters.add(available(sampler.filterFor(partition.table()))));

        knownTables.define(oid, outcome.definition());
        if (member.load() == TrackedTable.Load.STREAMED && !outcome.changes().isEmpty()) {
            // The stream has had none of its rows, as when it was created UNLOGGED.
            knownTables.track(oid, member.with(TrackedTable.Load.DUE));
            return;
        }
        String name = member.name();
        if (!outcome.changes().isEmpty() || filters.contains("")) {
            log.info(
                    "[{}] the rows of [{}] changed with nothing in the WAL: {}",
                    config.name(),
                    name,
                    outcome.changes());
            knownTables.reload(oid);
        } else if (!filters.isEmpty()) {
            log.info(
                    "[{}] {} brought rows to [{}]",
                    config.name(),
                    outcome.attached().stream()
                            .map(partition -> partition.table().qualifiedName())
                            .toList(),
                    name);
            knownTables.reloadSome(oid, filters);
        }
        outcome.losses().forEach(cause -> knownTables.outOfStep().markUntilAccepted(name, cause, now));
        if (!config.source().acceptsPartitionRemoval().test(name)) {
            outcome.removals()
                    .forEach(cause -> knownTables
                            .outOfStep()
                            .markUntilAccepted(
                                    name,
                                    cause + "; if consumers may keep such rows, add the table to "
                                            + Key.PARTITION_REMOVAL,
                                    now));
        }
    }

    private static <T> T available(Optional<T> answer) {
        return answer.orElseThrow(UnavailableException::new);
    }
}
