package io.tailrace.pg.internal.run;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.tailrace.core.Position;
import io.tailrace.pg.internal.catalog.CatalogWatcher;
import io.tailrace.pg.internal.catalog.ForgottenRenames;
import io.tailrace.pg.internal.catalog.KnownTables;
import io.tailrace.pg.internal.catalog.Preconditions;
import io.tailrace.pg.internal.catalog.PublicationSetup;
import io.tailrace.pg.internal.catalog.ReplicaIdentitySetup;
import io.tailrace.pg.internal.catalog.ServerRuns;
import io.tailrace.pg.internal.catalog.Slot;
import io.tailrace.pg.internal.catalog.TableCatalog;
import io.tailrace.pg.internal.catalog.UnfinishedLoads;
import io.tailrace.pg.internal.config.CaptureConfig;
import io.tailrace.pg.internal.config.SourceConfig;
import io.tailrace.pg.internal.connection.Sql;
import io.tailrace.pg.internal.connection.Walsender;
import io.tailrace.pg.internal.offset.Offset;
import io.tailrace.pg.internal.offset.OffsetStore;
import io.tailrace.pg.internal.offset.ServerRun;
import io.tailrace.pg.internal.offset.StoredOffset;
import io.tailrace.pg.internal.protocol.Lsn;
import io.tailrace.pg.internal.snapshot.Snapshot;
import io.tailrace.pg.internal.state.ClusterUpgrade;
import io.tailrace.pg.internal.state.GapDetector;
import io.tailrace.pg.internal.state.ResumePlan;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;
import org.jspecify.annotations.Nullable;

/** Checks the source, creates what is missing and allowed, and decides where a session starts. */
final class Startup {
    private static final Logger log = LogManager.getLogger(Startup.class);
    private static final Duration LOCK_TIMEOUT = Sql.DEFAULT_TIMEOUT.dividedBy(3);

    private final CaptureConfig config;
    private final SourceConfig source;
    private final ConnectorContext context;
    private final OffsetManager offsets;
    private final Sql sql;
    private final Walsender walsender;
    private final HistoryReplay replay;

    /**
     * Where a session starts.
     *
     * @param offset the offset to start from, which is already stored unless the connector does not stream
     * @param exportedSnapshot the name of the snapshot that the slot exported, if the slot was just created
     * @param interrupted whether the stored offset had an unfinished snapshot
     */
    record Start(
            Offset offset,
            KnownTables knownTables,
            @Nullable String exportedSnapshot,
            boolean interrupted) {}

    Startup(ConnectorContext context, Sql sql, Walsender walsender) {
        this.config = context.config;
        this.source = config.source();
        this.context = context;
        this.offsets = context.offsets;
        this.replay = new HistoryReplay(config, sql, walsender, context.control, context.retries.timeoutFactor());
        this.sql = sql;
        this.walsender = walsender;
    }

    /** {@code onPublished} runs once the publications exist, before any wait for Kafka or for the new slot. */
    Start prepare(Runnable onPublished) {
        boolean firstStart = context.isFirstStart();
        Preconditions preconditions = new Preconditions(sql, config);
        Walsender.Server first = walsender.identify();
        if (!source.streams()) {
            return prepareSnapshotOnly(first, Slot.find(sql, source.slot()).orElse(null), preconditions);
        }
        Slot.find(sql, source.slot()).ifPresent(preconditions::checkSlot);
        // Taking over the offset fences its earlier owner, so it comes only after the slot is known to be free. It may
        // find a newer offset.
        StoredOffset found = offsets.takeOver(first.systemId(), context.destination, context.control);
        // The earlier owner may have gone on until just now, and an older view of the server would pass for a gap.
        Walsender.Server server = walsender.identify();
        Slot slot = Slot.find(sql, source.slot()).orElse(null);
        if (slot != null) {
            preconditions.checkSlot(slot);
        }
        ResumePlan resumePlan = new ResumePlan(source, ClusterUpgrade.carryOver(sql, config, found, slot));
        Offset stored = resumePlan.offset();
        Optional<String> gap = resumePlan.checkForGap(
                sql, walsender, server, slot, offsets.location(), (offset, held) -> replay.gap(offset, server, held));
        gap.ifPresent(warning -> log.warn("[{}] {}", config.name(), warning));
        ServerRun run = ServerRuns.present(sql);
        Optional<String> possibleLoss = stored == null || gap.isPresent()
                ? Optional.empty()
                : GapDetector.possibleLoss(
                        stored,
                        server,
                        () -> offsets.mayHaveLostSentCommits(stored, run, context.destination, context.control));
        boolean takesSnapshot =
                gap.isPresent() ? resumePlan.wantsSnapshotAfterGap() : resumePlan.wantsSnapshot(firstStart);

        // Connectors that share a publication set it up one at a time. Each holds the lock until its slot exists, which
        // shows the others that the publication has a reader. The wait has a timeout because a backend that waits for a
        // lock does not notice that its client has given up, so each retry would leave a backend behind.
        sql.execute("set up a session", "SET lock_timeout = " + LOCK_TIMEOUT.toMillis());
        lockPublication("pg_advisory_lock");
        boolean noStoredOffset = found.isEmpty();
        KnownTables knownTables = new KnownTables(config, stored == null ? "" : stored.get(Offset.State.TABLES));
        if (stored != null && (gap.isPresent() || !stored.publication().equals(source.publication()))) {
            knownTables.resetTracking(stored.systemId().equals(server.systemId()));
        }
        if (noStoredOffset) {
            new ForgottenRenames(sql, config).refuse();
        }
        new ReplicaIdentitySetup(sql, config).apply();
        Set<Long> added = new PublicationSetup(sql, config)
                .ensure(!Slot.hasOthers(sql, source.slot()), noStoredOffset, knownTables);
        onPublished.run();
        CatalogWatcher watcher = new CatalogWatcher(sql, config, knownTables);
        watcher.checkForReplay(server.timeline(), run);
        watcher.start(noStoredOffset ? Set.of() : added, takesSnapshot);
        if (found instanceof StoredOffset.Imported imported && !takesSnapshot) {
            UnfinishedLoads.adopt(knownTables, imported.unfinished(), server.flushedLsn());
        }
        if (gap.isPresent() && !noStoredOffset) {
            knownTables.markAll(
                    "changes were lost, and the snapshot that followed cannot show what was deleted",
                    server.flushedLsn());
        } else {
            possibleLoss.ifPresent(cause -> knownTables.markAll(cause, server.flushedLsn()));
        }
        if (firstStart) {
            warnOfUnmatchedMasks(knownTables);
        }
        if (takesSnapshot) {
            preconditions.checkReadable(Snapshot.tablesOf(sql, config));
            context.destination.checkReachable();
        }
        Walsender.NewSlot created = slot == null || slot.lost() ? createSlot(preconditions, slot != null) : null;
        lockPublication("pg_advisory_unlock");
        sql.execute("set up a session", "SET lock_timeout = 0");

        Position position;
        if (stored != null && gap.isEmpty()) {
            // Another publication numbers a transaction's changes differently.
            boolean sameChanges = stored.publication().equals(source.publication());
            position =
                    sameChanges ? stored.position() : new Position(stored.lsn().value(), 0);
        } else {
            Lsn lsn = created != null
                    ? created.lsn()
                    : requireNonNull(requireNonNull(slot).confirmedLsn());
            position = new Position(lsn.value(), 0);
        }
        String stream = streamName(server, run, stored, gap.isPresent() || possibleLoss.isPresent());
        Offset offset = offset(server, stream, position, takesSnapshot)
                .with(Offset.State.RECOVERY, offsets.timing() == OffsetStore.Timing.AFTER_RECORDS ? run.encode() : "")
                .with(Offset.State.TABLES, knownTables.encode());
        if (stored != null) {
            offset = carryOver(stored, offset, gap.isPresent());
        }
        offsets.save(offset);
        return new Start(
                offset,
                knownTables,
                created == null ? null : created.snapshotName(),
                stored != null && stored.snapshotPending());
    }

    /** The offset with what still holds of the stored one's state. */
    private static Offset carryOver(Offset stored, Offset offset, boolean afterGap) {
        // The rows that a snapshot has sent stay right only if the stream has every change to them.
        boolean resumes =
                offset.snapshotPending() && !afterGap && stored.publication().equals(offset.publication());
        return offset.with(Offset.State.SNAPSHOT, resumes ? stored.get(Offset.State.SNAPSHOT) : "")
                .with(Offset.State.INCREMENTAL, stored.get(Offset.State.INCREMENTAL))
                .with(
                        Offset.State.EVENTS,
                        stored.systemId().equals(offset.systemId()) ? stored.get(Offset.State.EVENTS) : "")
                .withLastCommit(afterGap ? null : stored.lastCommit());
    }

    /** A snapshot with no stream needs no slot, which would only hold WAL back. */
    private Start prepareSnapshotOnly(Walsender.Server server, @Nullable Slot slot, Preconditions preconditions) {
        new ForgottenRenames(sql, config).refuse();
        new PublicationSetup(sql, config).verify();
        preconditions.checkReadable(Snapshot.tablesOf(sql, config));
        KnownTables knownTables = new KnownTables(config, "");
        warnOfUnmatchedMasks(knownTables);
        context.destination.checkReachable();
        Lsn lsn = slot == null ? server.flushedLsn() : requireNonNullElse(slot.confirmedLsn(), server.flushedLsn());
        Position position = new Position(lsn.value(), 0);
        return new Start(
                offset(server, streamName(server, ServerRuns.present(sql), null, false), position, true),
                knownTables,
                null,
                false);
    }

    private void lockPublication(String function) {
        if (!source.passive()) {
            sql.strings(
                    "take a turn at publication [" + source.publication() + "]",
                    "SELECT " + function + "(?, ?)",
                    "Tailrace".hashCode(),
                    source.publication().hashCode());
        }
    }

    private Walsender.NewSlot createSlot(Preconditions preconditions, boolean replace) {
        preconditions.checkMayCreateSlot(replace);
        if (!source.plugin().equalsIgnoreCase("pgoutput")) {
            log.warn(
                    "[{}] [plugin.name] is [{}], but the new slot uses [pgoutput]; the records are the same",
                    config.name(),
                    source.plugin());
        }
        if (replace) {
            walsender.dropSlot(source.slot());
        }
        log.info(
                "[{}] creating slot [{}], which waits for any open transaction that has written",
                config.name(),
                source.slot());
        return walsender.createSlot(config);
    }

    /**
     * Chooses the stream's name in the {@code cdc.position} header. Consumers drop records that are not past the
     * highest position they have seen in a stream, so a history whose positions may have gone back needs a new name.
     * That is so after a gap, after a failover or a crash that may have lost commits, and when the server is first met
     * on a later timeline, as after a restore. A server can go back to one stored position more than once, so the name
     * also tells its runs apart. It stays the same within a run, in which a start may be repeated.
     */
    private String streamName(
            Walsender.Server server, ServerRun run, @Nullable Offset stored, boolean mayHaveGoneBack) {
        String name = server.systemId() + '-' + source.slot();
        if (stored == null
                || !stored.systemId().equals(server.systemId())
                || !stored.slot().equals(source.slot())) {
            return server.timeline() > 1 ? name + "-t" + server.timeline() : name;
        }
        return mayHaveGoneBack ? name + '-' + stored.position() + '-' + run.startEpochMicros() : stored.stream();
    }

    private Offset offset(Walsender.Server server, String stream, Position position, boolean snapshotPending) {
        return Offset.of(
                server.systemId(),
                server.timeline(),
                source.slot(),
                source.publication(),
                stream,
                position,
                snapshotPending);
    }

    private void warnOfUnmatchedMasks(KnownTables knownTables) {
        new TableCatalog(sql, config, knownTables)
                .unmatchedMaskWarnings()
                .forEach(warning -> log.warn("[{}] {}", config.name(), warning));
    }
}
