package io.tailrace.pg.internal.catalog;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import io.tailrace.core.Operation;
import io.tailrace.pg.internal.config.CaptureConfig;
import io.tailrace.pg.internal.connection.Sql;
import io.tailrace.pg.internal.offset.ServerRun;
import io.tailrace.pg.internal.protocol.Lsn;
import io.tailrace.pg.spi.SnapshotPolicy;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Compares the catalog with {@link KnownTables}, because the stream says nothing about a table that is not published.
 * It adds new tables to the publication, notes which tables need their existing rows loaded, and marks as out of step
 * those whose changes were missed.
 */
public final class CatalogWatcher {
    private static final String DIGEST = """
            SELECT concat_ws(' ',
                (SELECT sum(hashtext(concat(oid, ' ', xmin))) FROM pg_class WHERE relkind IN ('r', 'p') AND relpersistence <> 't'),
                (SELECT sum(hashtext(concat(indexrelid, ' ', xmin))) FROM pg_index WHERE indisprimary OR indisreplident),
                (SELECT sum(hashtext(concat(inhrelid, ' ', xmin))) FROM pg_inherits),
                (SELECT sum(hashtext(concat(oid, ' ', xmin))) FROM pg_namespace),
                (SELECT sum(hashtext(concat(oid, ' ', xmin))) FROM pg_publication),
                (SELECT sum(hashtext(concat(oid, ' ', xmin))) FROM pg_publication_rel)%s)
            """;
    private static final String OF_SCHEMAS = ", (SELECT sum(hashtext(oid::text)) FROM pg_publication_namespace)";
    private static final String VERSION = "SELECT xmin::text, md5(p::text) FROM pg_publication p WHERE pubname = ?";
    private static final String EXISTING =
            "SELECT oid, relpersistence = 'p' FROM pg_class WHERE relkind IN ('r', 'p') AND relpersistence <> 't'";

    private final Sql sql;
    private final CaptureConfig config;
    private final KnownTables knownTables;
    private final InheritanceWatcher inheritance;
    private final InsertOnlyTables insertOnlyTables;
    private final Map<Long, Long> versions = new HashMap<>();

    /** For each dropped table, where the WAL ended when that was first seen. Its changes all commit before there. */
    private final Map<Long, Long> droppedBefore = new HashMap<>();

    private Map<String, String> uncapturedTables = Map.of();
    private Map<String, String> outdatedRules = Map.of();
    private String digest = "";
    private boolean publicationUpdatePending;

    public CatalogWatcher(Sql sql, CaptureConfig config, KnownTables knownTables) {
        this.sql = sql;
        this.config = config;
        this.knownTables = knownTables;
        this.insertOnlyTables = new InsertOnlyTables(sql, config, knownTables);
        this.inheritance = new InheritanceWatcher(sql, config, knownTables);
    }

    public InheritanceWatcher inheritance() {
        return inheritance;
    }

    /** Allows for what the server has forgotten if it has crashed or failed over. This comes before {@link #start}. */
    public void checkForReplay(long timeline, ServerRun run) {
        // Recovery resets the statistics. If they are hidden, every restart counts.
        boolean hidden = run.statisticsResetAt().isEmpty();
        String recovery = hidden ? run.startedAt() : run.statisticsResetAt();
        // A crashed backend leaves the start time as it is, so then only a session that lasts shows that there was
        // none.
        ReplayHorizon horizon =
                knownTables.replayHorizon().renewed(sql, timeline + " " + recovery + (hidden ? " " + sql.pid() : ""));
        knownTables.setReplayHorizon(horizon);
        // A standby counts rows only once it is promoted, which begins a timeline and does not end the session.
        knownTables.setLastRecovery((horizon.equals(ReplayHorizon.UNKNOWN) ? timeline + 1 : timeline) + " " + recovery);
    }

    /**
     * Makes the first comparison of a session, before anything is read.
     *
     * @param added the tables that this start has published, whose rows no snapshot of an earlier run has read
     * @param snapshot whether a snapshot follows
     */
    public void start(Set<Long> added, boolean snapshot) {
        long highest = knownTables.highestOid();
        boolean wantsOldRows = config.source().snapshotPolicy().shouldSnapshot(SnapshotPolicy.Occasion.FIRST_START);
        // With nothing known, as at a first start, what was published before is taken to be in step.
        compareCatalog(
                UserTable.all(sql),
                true,
                table -> !snapshot
                        && (highest == 0
                                ? wantsOldRows
                                        && (added.contains(table.oid())
                                                || knownTables
                                                        .children()
                                                        .find(table.oid())
                                                        .isPresent())
                                : wantsOldRows || table.oid() > highest));
        if (snapshot) {
            knownTables.tracked().forEach((oid, table) -> knownTables.track(oid, table.with(TrackedTable.Load.DONE)));
        }
        insertOnlyTables.check();
        new MigrationWatcher(sql, config, knownTables).rememberNewTables();
        outdatedRules = new OutdatedRules(sql, config, knownTables).outOfStepCauses();
        knownTables.outOfStep().markWhileCausesLast(outOfStepCauses(), Cluster.walEnd(sql));
    }

    /** Compares again while the stream runs, if a digest of the catalog has changed. It never waits long for a lock. */
    public void check() {
        String now = digest(sql);
        insertOnlyTables.check();
        if (publicationUpdatePending || !now.equals(digest)) {
            boolean firstCheck = digest.isEmpty();
            digest = now;
            Map<Long, UserTable> all = UserTable.all(sql);
            publicationUpdatePending = !new PublicationSetup(sql, config).updateWhileStreaming(all, knownTables);
            compareCatalog(all, firstCheck, table -> true);
        }
        // Renaming a column does not change the digest.
        outdatedRules = new OutdatedRules(sql, config, knownTables).outOfStepCauses();
    }

    /** Changes whenever a table, a replica identity or a publication does. */
    static String digest(Sql sql) {
        return sql.strings("look for changes to the tables", DIGEST.formatted(sql.since(15) ? OF_SCHEMAS : ""))
                .get(0);
    }

    /** The cause and the remedy for each table that is out of step for as long as the catalog and the settings stay as they are. */
    public Map<String, String> outOfStepCauses() {
        Map<String, String> causes = new HashMap<>(outdatedRules);
        causes.putAll(insertOnlyTables.outOfStepCauses());
        causes.putAll(uncapturedTables);
        return causes;
    }

    /**
     * Forgets the dropped tables whose changes have all been acknowledged. {@code lsn} is the acknowledged position.
     */
    public void forgetDropped(long lsn, LongConsumer forgotten) {
        for (long oid : List.copyOf(droppedBefore.keySet())) {
            if (requireNonNull(droppedBefore.get(oid)) <= lsn) {
                droppedBefore.remove(oid);
                knownTables.forgetColumns(oid);
                forgotten.accept(oid);
            }
        }
    }

    /** Notes which of these tables, which the stream has described, have been dropped. */
    public void noteDropped(Set<Long> described) {
        Set<Long> candidates = new HashSet<>(described);
        candidates.addAll(knownTables.oidsWithColumns());
        candidates.removeAll(droppedBefore.keySet());
        List<Long> dropped = sql.query(
                "look for dropped tables",
                "SELECT id FROM unnest(?::oid[]) id WHERE NOT EXISTS (SELECT FROM pg_class WHERE oid = id)",
                row -> row.getLong(1),
                Sql.array(candidates));
        if (!dropped.isEmpty()) {
            long end = Cluster.walEnd(sql).value();
            dropped.forEach(oid -> droppedBefore.put(oid, end));
        }
    }

    private void compareCatalog(Map<Long, UserTable> all, boolean streamMayLag, Predicate<PublishedTable> wantsRows) {
        Publication publication = new Publication(sql, config);
        Publication.Header header = publication.find().orElse(null);
        if (header == null) {
            // The stream fails at the next change, with the remedy.
            return;
        }
        inheritance.update(publication);
        Lsn now = Cluster.walEnd(sql);
        WithheldTables withheld = new WithheldTables(sql, config, knownTables, all);
        List<Publication.Member> members = publication.members(all).stream()
                .filter(member -> publication.captures(member.table()))
                .filter(member -> member.listing() != 0
                        || knownTables.isTracked(member.table().oid())
                        || !withheld.isDetached(member.table()))
                .toList();
        List<PublishedTable> captured =
                members.stream().map(Publication.Member::table).toList();
        TopicClashes.refuse(config.ownTopics(), publication.withoutChildren(captured));
        inheritance.noteRows(
                captured.stream()
                        .filter(table -> !knownTables.isTracked(table.oid()))
                        .toList(),
                now);
        Map<Long, Boolean> logged =
                sql.query("list the tables", EXISTING, row -> Map.entry(row.getLong(1), row.getBoolean(2))).stream()
                        .collect(toMap(Map.Entry::getKey, Map.Entry::getValue));
        Map<Long, Long> changedRows = insertOnlyTables.changedRows(members.stream()
                .filter(member -> member.forInserts()
                        || Stream.of(Operation.UPDATE, Operation.DELETE).anyMatch(header.leftOut()::contains))
                .map(member -> member.table().oid())
                .toList());
        CatalogComparison comparison = new CatalogComparison(
                config,
                knownTables,
                header,
                all,
                logged,
                publication.children().values().stream()
                        .map(Inheritance.Child::qualifiedName)
                        .collect(toSet()),
                now);
        comparison.checkVersion(sql.query(
                "read the publication's version",
                VERSION,
                row -> List.of(row.getString(1), row.getString(2)),
                config.source().publication()));
        Set<Long> capturedBefore = knownTables.tracked().keySet();
        comparison.compare(members, changedRows, table -> {
            // A user who lists such a table in a publication asks for its rows, but a publication for all tables does
            // not.
            if (header.allTables() && withheld.has(table)) {
                knownTables
                        .outOfStep()
                        .markUntilAccepted(table.qualifiedName(), withheld.explainUnderAllTables(table), now);
                return false;
            }
            return wantsRows.test(table);
        });
        insertOnlyTables.checkCountsKept(capturedBefore);
        knownTables.setHighestOid(all.keySet().stream().reduce(Math.max(1, knownTables.highestOid()), Math::max));
        PublicationCoverage coverage = new PublicationCoverage(config, publication, all);
        uncapturedTables = coverage.outOfStepCauses(captured, withheld);
        uncapturedTables.putAll(coverage.misplaced(header, members));

        versions.keySet().retainAll(all.keySet());
        // A partition is remembered too where there are rules, so that they still cover it once it is detached.
        Set<Long> roots = captured.stream().map(PublishedTable::oid).collect(toSet());
        List<PublishedTable> altered = all.values().stream()
                .filter(found -> config.hidesColumns()
                        ? found.isUnder(roots)
                        : roots.contains(found.table().oid()))
                .map(UserTable::table)
                .filter(table -> {
                    Long version = requireNonNull(all.get(table.oid())).version();
                    return !version.equals(versions.put(table.oid(), version));
                })
                .toList();
        new TableCatalog(sql, config, knownTables).remember(altered, streamMayLag);
    }
}
