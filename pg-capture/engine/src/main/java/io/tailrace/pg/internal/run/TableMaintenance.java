package io.tailrace.pg.internal.run;

import io.tailrace.pg.internal.catalog.CatalogWatcher;
import io.tailrace.pg.internal.catalog.Cluster;
import io.tailrace.pg.internal.catalog.InheritanceWatcher;
import io.tailrace.pg.internal.catalog.KnownTables;
import io.tailrace.pg.internal.catalog.MigrationWatcher;
import io.tailrace.pg.internal.catalog.PublishedTable;
import io.tailrace.pg.internal.catalog.TableLoader;
import io.tailrace.pg.internal.config.CaptureConfig;
import io.tailrace.pg.internal.connection.Sql;
import io.tailrace.pg.internal.incremental.IncrementalSnapshots;
import io.tailrace.pg.internal.metadata.MetadataEvents;
import io.tailrace.pg.internal.metadata.ResolvedMarkers;
import io.tailrace.pg.internal.sink.BlockingSink;
import io.tailrace.pg.internal.snapshot.WholeTableReader;
import io.tailrace.pg.internal.stream.ChangeStream;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/**
 * The periodic work on tables while the stream runs: it checks the catalog for changes, loads new and migrated
 * tables, forgets dropped ones, and says when a resolved marker is true. It runs on the capturing thread.
 */
final class TableMaintenance implements TableLoader.RowSource {
    private final Sql sql;
    private final CaptureConfig config;
    private final KnownTables knownTables;
    private final BlockingSink sink;
    private final ChangeStream changes;
    private final IncrementalSnapshots snapshots;
    private final WholeTableReader wholeTableReader;
    private final CatalogWatcher watcher;
    private final MigrationWatcher migrations;
    private final TableLoader loader;
    private final InheritanceWatcher inheritance;
    private final MetadataEvents events;
    private final ResolvedMarkers markers;

    private long dueAtNanos = System.nanoTime();

    TableMaintenance(
            Sql sql,
            CaptureConfig config,
            KnownTables knownTables,
            BlockingSink sink,
            MetadataEvents events,
            ResolvedMarkers markers,
            ChangeStream changes,
            IncrementalSnapshots snapshots,
            WholeTableReader wholeTableReader) {
        this.sql = sql;
        this.config = config;
        this.knownTables = knownTables;
        this.sink = sink;
        this.changes = changes;
        this.snapshots = snapshots;
        this.wholeTableReader = wholeTableReader;
        this.watcher = new CatalogWatcher(sql, config, knownTables);
        this.migrations = new MigrationWatcher(sql, config, knownTables);
        this.inheritance = watcher.inheritance();
        this.events = events;
        this.markers = markers;
        this.loader = new TableLoader(sql, config, knownTables, this);
        snapshots.onFailure(loader::failed);
    }

    /**
     * Does one round of maintenance if the poll interval has passed, and acts on a migration as soon as the stream has
     * passed it. The stream must be between two transactions. Returns whether it did a round.
     */
    boolean runIfDue() {
        long streamedLsn = snapshots.streamedLsn();
        boolean isRound = System.nanoTime() - dueAtNanos >= 0;
        if (isRound) {
            long nowMillis = markers.sample();
            watcher.check();
            changes.checkNames();
            changes.renames().judge(sql);
            migrations.check(streamedLsn, nowMillis);
        }
        boolean acts = isRound || migrations.canJudge(streamedLsn) || markers.isDue(streamedLsn);
        Set<String> unreadable = acts ? act() : Set.of();
        if (isRound) {
            events.readSchemas();
            sink.counters().tables().setCaptured(knownTables.namesWithTopics());
            dueAtNanos = System.nanoTime()
                    + config.snapshot().signals().pollInterval().toNanos();
        }
        events.publish(streamedLsn, this::isBeingRead);
        if (acts && markers.isDue(streamedLsn)) {
            boolean settled = inheritance.isSettled() && changes.renames().isSettled() && !loader.isLoading(unreadable);
            markers.resolve(streamedLsn, settled ? migrations.judgedMillis() : 0);
        }
        return isRound;
    }

    /** Whether rows are still to be read for the records of this {@code schema.table}. */
    private boolean isBeingRead(String name) {
        return knownTables.children().sentUnder(name).stream()
                .anyMatch(table -> snapshots.isQueued(table) || knownTables.isDue(table));
    }

    /** Returns the tables whose rows are due and cannot be read. */
    private Set<String> act() {
        loader.checkFirstStreamedNames(changes.firstStreamedNames());
        migrations.judge(snapshots.streamedLsn());
        inheritance.judge(snapshots.streamedLsn(), changes::leaveOut);
        Map<String, String> obstacles = loader.startDueLoads();
        Map<String, String> causes = new HashMap<>(obstacles);
        causes.putAll(watcher.outOfStepCauses());
        knownTables.outOfStep().markWhileCausesLast(causes, Cluster.walEnd(sql));
        knownTables.forgetUpTo(sink.acknowledged().offset());
        watcher.noteDropped(changes.firstStreamedNames().keySet());
        watcher.forgetDropped(sink.acknowledged().offset(), oid -> {
            changes.forget(oid);
            snapshots.forget(oid);
            events.forget(oid);
        });
        knownTables.store();
        return obstacles.keySet();
    }

    @Override
    public void queue(PublishedTable table, String filter) {
        snapshots.queue(table.qualifiedName(), filter);
    }

    @Override
    public boolean isQueued(String table) {
        return snapshots.isQueued(table);
    }

    @Override
    public boolean readWhole(PublishedTable table) {
        boolean read = wholeTableReader.send(table.oid(), snapshots.streamedLsn());
        if (read) {
            changes.noteReadWhole(table, Cluster.walEnd(sql));
        }
        return read;
    }
}
