package io.tailrace.pg.internal.catalog;

import static java.util.Objects.requireNonNull;

import io.tailrace.pg.internal.config.CaptureConfig;
import io.tailrace.pg.internal.connection.Sql;
import io.tailrace.pg.internal.event.Column;
import io.tailrace.pg.internal.event.OutOfStepTable;
import io.tailrace.pg.internal.event.Table;
import io.tailrace.pg.internal.protocol.Lsn;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** What a connector remembers of its tables, and stores with its offset. Any thread may use it. */
public final class KnownTables {
    /** The offset must stay small, however many tables come and go. */
    private static final int MAX_NAMES = 1000;

    private static final Duration MAX_UNSTORED = Duration.ofMinutes(1);

    private final Contents contents;
    private Consumer<String> store = state -> {};
    private Consumer<List<OutOfStepTable>> listener = outOfStep -> {};

    private boolean changed;
    private String lastRecovery = "";
    private long storedAtNanos = System.nanoTime();

    /** What is stored. {@code highestOid} is that of the newest table when the catalog was last read, or 0. */
    static final class Contents {
        final Map<Long, TrackedTable> tracked = new TreeMap<>();
        final Map<Long, RememberedColumns> columns = new TreeMap<>();
        final Map<Long, TableDefinition> definitions = new TreeMap<>();
        /** The names of the columns that keyed each table's records. */
        final Map<Long, List<String>> sentKeys = new TreeMap<>();
        /** The names that captured tables no longer have, and whose topics keep their rows, oldest first. */
        final Set<String> formerNames = new LinkedHashSet<>();
        /** The version of the publication's row and a hash of its contents, or none. */
        List<String> publication = List.of();

        /** The tables that are or were partitions of a selected table. */
        final Set<Long> partitions = new TreeSet<>();

        final PrivateTables privateTables = new PrivateTables();
        final LateReads lateReads = new LateReads();
        final StreamedNames streamedNames = new StreamedNames();
        final ChildTables children = new ChildTables();
        final SampledKeys sampledKeys = new SampledKeys();
        final IncompleteRows incompleteRows = new IncompleteRows();
        final OutOfStepTables outOfStep;

        long highestOid;

        /** Every transaction with an earlier id had ended while the definitions still held. */
        long endedBefore;

        ReplayHorizon replayHorizon = ReplayHorizon.UNKNOWN;

        /** When the counts of {@link InsertOnlyTables} were last set back. */
        String countingPeriod = "";

        Contents(CaptureConfig config) {
            outOfStep = new OutOfStepTables(config.name(), config.source().accepted(), children);
        }
    }

    /** From an offset's {@code tables}, which may be empty. What the settings accept is no longer out of step. */
    public KnownTables(CaptureConfig config, String stored) {
        contents = new Contents(config);
        KnownTablesCodec.decode(stored, contents);
    }

    /** Sets where {@link #store} sends the encoded state. */
    public synchronized void setStore(Consumer<String> next) {
        store = next;
    }

    /** Tells {@code next} what is out of step, now and whenever that has changed. */
    public synchronized void setOutOfStepListener(Consumer<List<OutOfStepTable>> next) {
        listener = next;
        next.accept(outOfStep().all());
    }

    /** Stores what has changed, so that no later position is stored without it. */
    public synchronized void store() {
        changed |= contents.children.takeChanged();
        changed |= contents.privateTables.takeChanged();
        changed |= contents.lateReads.takeChanged();
        changed |= contents.streamedNames.takeChanged();
        changed |= contents.sampledKeys.takeChanged();
        changed |= contents.incompleteRows.takeChanged();
        changed |= contents.outOfStep.takeChanged();
        if (changed) {
            store.accept(encode());
            changed = false;
            storedAtNanos = System.nanoTime();
            listener.accept(outOfStep().all());
        }
    }

    public synchronized String encode() {
        return KnownTablesCodec.encode(contents);
    }

    public OutOfStepTables outOfStep() {
        return contents.outOfStep;
    }

    public IncompleteRows incompleteRows() {
        return contents.incompleteRows;
    }

    public LateReads lateReads() {
        return contents.lateReads;
    }

    PrivateTables privateTables() {
        return contents.privateTables;
    }

    /** Puts every table out of step, on one occasion that can be accepted for all. */
    public synchronized void markAll(String cause, Lsn since) {
        String withRemedy = cause + " ([*@" + since + "] accepts this for every table)";
        tracked().values().forEach(table -> outOfStep().markUntilAccepted(table.name(), withRemedy, since));
    }

    /** For a start after a gap, whose snapshot reads every table. On another cluster the OIDs mean nothing either. */
    public synchronized void resetTracking(boolean sameCluster) {
        // A detached partition that is captured by itself stays so.
        contents.partitions.removeAll(contents.tracked.keySet());
        contents.tracked.clear();
        contents.definitions.clear();
        contents.lateReads.clear();
        contents.streamedNames.clear();
        contents.sampledKeys.all().keySet().forEach(contents.sampledKeys::remove);
        contents.highestOid = 0;
        contents.publication = List.of();
        if (!sameCluster) {
            contents.columns.clear();
            contents.privateTables.forgetOids();
            contents.sentKeys.clear();
            contents.partitions.clear();
            contents.incompleteRows.clear();
            contents.children.all().keySet().forEach(contents.children::remove);
        }
        changed = true;
    }

    /** Whether some of the tables are in this database under their OIDs, and none of those OIDs is another table's. */
    public boolean matchesDatabase(Sql sql) {
        Map<Long, UserTable> all = UserTable.all(sql);
        Map<Long, TrackedTable> present = tracked();
        present.keySet().retainAll(all.keySet());
        return !present.isEmpty()
                && present.entrySet().stream()
                        .allMatch(entry -> requireNonNull(all.get(entry.getKey()))
                                .table()
                                .qualifiedName()
                                .equals(entry.getValue().name()));
    }

    /** For an upgraded cluster, whose catalog has new rows, and so other OIDs and versions for all but the tables. */
    public synchronized void forgetMemberships() {
        contents.publication = List.of();
        contents.definitions.replaceAll((oid, definition) -> definition.withUnknownAttachments());
        tracked()
                .forEach((oid, table) -> track(
                        oid, table.publishedAs(table.name(), TrackedTable.UNKNOWN_MEMBERSHIP, table.changedRows())));
    }

    synchronized Map<Long, TrackedTable> tracked() {
        return new TreeMap<>(contents.tracked);
    }

    /** See {@link TrackedTable#membership}. */
    public synchronized long membershipOf(long oid) {
        TrackedTable table = contents.tracked.get(oid);
        return table == null ? TrackedTable.UNKNOWN_MEMBERSHIP : table.membership();
    }

    SampledKeys sampledKeys() {
        return contents.sampledKeys;
    }

    synchronized boolean streamsDeletesOf(long oid) {
        TrackedTable table = contents.tracked.get(oid);
        return table != null && !table.insertsOnly();
    }

    StreamedNames streamedNames() {
        return contents.streamedNames;
    }

    /** A captured table's {@code schema.table}. */
    public synchronized Optional<String> nameOf(long oid) {
        return Optional.ofNullable(contents.tracked.get(oid)).map(TrackedTable::name);
    }

    public ChildTables children() {
        return contents.children;
    }

    /** The captured tables that are sent under their own names. */
    public synchronized Set<Long> oidsWithTopics() {
        Set<Long> oids = new TreeSet<>(contents.tracked.keySet());
        oids.removeAll(contents.children.all().keySet());
        return oids;
    }

    /** The same tables, as {@code schema.table}. */
    public synchronized List<String> namesWithTopics() {
        return oidsWithTopics().stream()
                .map(oid -> requireNonNull(contents.tracked.get(oid)).name())
                .toList();
    }

    /** Whether rows of {@code schema.table} are to be read, and that has not begun. */
    public synchronized boolean isDue(String name) {
        return contents.tracked.values().stream()
                .anyMatch(table -> table.isDue() && table.name().equals(name));
    }

    synchronized boolean wasPartition(long oid) {
        return contents.partitions.contains(oid);
    }

    synchronized boolean isTracked(long oid) {
        return contents.tracked.containsKey(oid);
    }

    /** Has a table's rows read again. */
    public synchronized void reload(long oid) {
        TrackedTable table = contents.tracked.get(oid);
        if (table != null) {
            track(oid, table.readAgain());
        }
    }

    /** Has those of a table's rows read that meet any of these conditions. */
    synchronized void reloadSome(long oid, List<String> filters) {
        TrackedTable table = contents.tracked.get(oid);
        if (table != null) {
            track(oid, table.readAgain(filters));
        }
    }

    /** Notes that the stream sends a row of a table, which may be from before a migration that its snapshot has. */
    public synchronized void noteEarlyWrite(long oid, long commitLsn) {
        nameOf(oid)
                .ifPresent(name -> contents.lateReads
                        .takeMigrationAfter(oid, commitLsn)
                        .ifPresent(finding -> {
                            reload(oid);
                            if (!finding.loss().isEmpty()) {
                                outOfStep().markUntilAccepted(name, finding.loss(), new Lsn(finding.lsn()));
                            }
                            store();
                        }));
    }

    /** Forgets what concerns only changes that have all been acknowledged. */
    public synchronized void forgetUpTo(long acknowledgedLsn) {
        contents.lateReads.forgetUpTo(acknowledgedLsn);
        contents.streamedNames.forgetUpTo(acknowledgedLsn);
    }

    synchronized void track(long oid, TrackedTable table) {
        changed |= !table.equals(contents.tracked.put(oid, table));
    }

    synchronized void untrack(long oid) {
        changed |= contents.tracked.remove(oid) != null;
    }

    synchronized Map<Long, TableDefinition> definitions() {
        return new TreeMap<>(contents.definitions);
    }

    synchronized TableDefinition definitionOf(long oid) {
        return contents.definitions.getOrDefault(oid, TableDefinition.UNKNOWN);
    }

    synchronized void define(long oid, TableDefinition definition) {
        changed |= !definition.equals(contents.definitions.put(oid, definition));
    }

    /** Notes that the stream has a change to a table that was made in this partition. Returns whether the topic had no rows of that partition. */
    public synchronized boolean noteWrite(long oid, long partition, long commitLsn) {
        boolean isFirst = definitionOf(oid).partitions().stream()
                .noneMatch(known -> known.oid() == partition && known.hasSentRows());
        // A relation's first file is named after its OID.
        redefine(oid, definition -> definition.withRowsOf(partition, partition, commitLsn));
        return isFirst;
    }

    /** Notes that the stream has rows of a table with these columns. */
    public synchronized void noteColumns(long oid, List<String> names, long commitLsn) {
        redefine(oid, definition -> definition.withColumns(names, commitLsn));
    }

    /** Notes that the stream has a TRUNCATE of a whole table. */
    public synchronized void noteTruncate(long oid, long xid, long commitLsn) {
        redefine(oid, definition -> definition.with(new TableDefinition.Truncate(xid, commitLsn)));
    }

    synchronized void redefine(long oid, UnaryOperator<TableDefinition> update) {
        define(oid, update.apply(definitionOf(oid)));
    }

    synchronized void forgetUntrackedDefinitions() {
        changed |= contents.definitions.keySet().retainAll(contents.tracked.keySet());
    }

    synchronized long endedBefore() {
        return contents.endedBefore;
    }

    /** An older id is still true, so a newer one is stored along with other changes, or else once in a while. */
    synchronized void setEndedBefore(long xid) {
        changed |= contents.endedBefore != xid && System.nanoTime() - storedAtNanos > MAX_UNSTORED.toNanos();
        contents.endedBefore = xid;
    }

    synchronized ReplayHorizon replayHorizon() {
        return contents.replayHorizon;
    }

    synchronized void setReplayHorizon(ReplayHorizon horizon) {
        changed |= !contents.replayHorizon.equals(horizon);
        contents.replayHorizon = horizon;
    }

    /** Differs after each crash or failover of the server. It holds for the session, and is not stored. */
    synchronized String lastRecovery() {
        return lastRecovery;
    }

    synchronized void setLastRecovery(String lastRecovery) {
        this.lastRecovery = lastRecovery;
    }

    synchronized String countingPeriod() {
        return contents.countingPeriod;
    }

    synchronized void setCountingPeriod(String period) {
        changed |= !contents.countingPeriod.equals(period);
        contents.countingPeriod = period;
    }

    synchronized Set<Long> partitions() {
        return Set.copyOf(contents.partitions);
    }

    synchronized void setPartitions(Set<Long> oids) {
        changed |= contents.partitions.retainAll(oids);
        changed |= contents.partitions.addAll(oids);
    }

    /** See {@link Contents}. */
    public synchronized long highestOid() {
        return contents.highestOid;
    }

    synchronized void setHighestOid(long highest) {
        changed |= contents.highestOid != highest;
        contents.highestOid = highest;
    }

    synchronized RememberedColumns columnsOf(long oid) {
        return contents.columns.getOrDefault(oid, RememberedColumns.NONE);
    }

    synchronized Set<Long> oidsWithColumns() {
        return Set.copyOf(contents.columns.keySet());
    }

    synchronized void remember(long oid, UnaryOperator<RememberedColumns> update) {
        RememberedColumns next = update.apply(columnsOf(oid));
        changed |= !next.equals(contents.columns.put(oid, next));
    }

    synchronized void forgetColumns(long oid) {
        changed |= contents.columns.remove(oid) != null;
        changed |= contents.sentKeys.remove(oid) != null;
        contents.incompleteRows.forget(oid);
    }

    /** Notes the key of the records that are about to be sent. If earlier ones had another, the table is out of step. */
    public synchronized void noteKey(Table table, Supplier<Lsn> since) {
        List<String> key = table.key().stream().map(Column::name).toList();
        List<String> earlier = contents.sentKeys.put(table.oid(), key);
        changed |= !key.equals(earlier);
        if (earlier != null && !earlier.equals(key)) {
            outOfStep()
                    .markUntilAccepted(
                            table.qualifiedName(),
                            "its records are now keyed by " + key
                                    + ", and nothing deletes those with the earlier key; fill its topic anew",
                            since.get());
            store();
        }
    }

    synchronized List<String> sentKey(long oid) {
        return contents.sentKeys.getOrDefault(oid, List.of());
    }

    synchronized void noteFirstKey(long oid, List<String> key) {
        changed |= contents.sentKeys.putIfAbsent(oid, key) == null;
    }

    synchronized Set<String> formerNames() {
        return Set.copyOf(contents.formerNames);
    }

    synchronized void addFormerName(String name) {
        changed |= addBounded(contents.formerNames, name);
    }

    synchronized void removeFormerName(String name) {
        changed |= contents.formerNames.remove(name);
    }

    /** Adds an item, and takes the oldest out if there are too many. Returns whether it is new. */
    static <T> boolean addBounded(Set<T> items, T item) {
        boolean added = items.add(item);
        if (items.size() > MAX_NAMES) {
            items.remove(items.iterator().next());
        }
        return added;
    }

    /** Notes the publication's row, and returns whether it was altered and altered back since it was last seen. */
    synchronized boolean wasAlteredBack(String version, String hash) {
        List<String> earlier = contents.publication;
        contents.publication = List.of(version, hash);
        changed |= !earlier.equals(contents.publication);
        return !earlier.isEmpty()
                && !earlier.get(0).equals(version)
                && earlier.get(1).equals(hash);
    }
}
