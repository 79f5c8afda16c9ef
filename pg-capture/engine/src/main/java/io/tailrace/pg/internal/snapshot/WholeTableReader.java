package io.tailrace.pg.internal.snapshot;

import io.tailrace.core.Operation;
import io.tailrace.core.internal.Failure;
import io.tailrace.pg.internal.catalog.KnownTables;
import io.tailrace.pg.internal.catalog.NewPartitions;
import io.tailrace.pg.internal.catalog.Publication;
import io.tailrace.pg.internal.catalog.PublishedTable;
import io.tailrace.pg.internal.catalog.TableCatalog;
import io.tailrace.pg.internal.config.CaptureConfig;
import io.tailrace.pg.internal.connection.Connections;
import io.tailrace.pg.internal.connection.Sql;
import io.tailrace.pg.internal.connection.VisibilitySnapshot;
import io.tailrace.pg.internal.event.RowChange;
import io.tailrace.pg.internal.event.SnapshotMark;
import io.tailrace.pg.internal.event.Table;
import io.tailrace.pg.internal.event.Transaction;
import io.tailrace.pg.internal.metadata.MetadataEvents;
import io.tailrace.pg.internal.protocol.Lsn;
import io.tailrace.pg.internal.sink.BlockingSink;
import io.tailrace.pg.internal.sink.ThreadControl;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Reads one table between two transactions of the stream, which waits meanwhile. It is for a table that has no key to be
 * read in chunks by. The stream then repeats what was written between the table's joining and this read.
 */
public record WholeTableReader(
        CaptureConfig config,
        KnownTables knownTables,
        Connections connections,
        BlockingSink sink,
        MetadataEvents events,
        ThreadControl control) {
    /** Returns true once the rows have arrived, or false if the table is locked or has changed. */
    public boolean send(long oid, long streamLsn) {
        try (Sql sql = connections.open()) {
            sql.execute("begin a load", "BEGIN READ ONLY; SET LOCAL lock_timeout = '1s'");
            sql.setNetworkTimeout(config.database().queryTimeout());
            Publication publication = new Publication(sql, config);
            Optional<PublishedTable> found = publication.table(oid).filter(publication::captures);
            found.ifPresent(table -> sql.execute("lock table [" + table.qualifiedName() + "]", table.lockStatement()));
            if (found.isEmpty() || !found.equals(publication.table(oid))) {
                return false;
            }
            PublishedTable published = publication.withRowFilter(found.get());
            Table table = new TableCatalog(sql, config, knownTables).describe(published);
            Transaction read = Snapshot.transactionOf(sql, streamLsn);
            String query = "SELECT " + Sql.identifiers(CopyQuery.columnsOf(table)) + " FROM " + published.sqlSource()
                    + (published.rowFilter() == null ? "" : " WHERE " + published.rowFilter());
            new LockContentionGuard(connections, sink, sql, () -> Set.of(sql.pid())).during(() -> {
                knownTables.noteKey(table, () -> new Lsn(streamLsn));
                NewPartitions.of(sql, knownTables, published)
                        .note(new Lsn(VisibilitySnapshot.now(sql, null).lsn()));
                knownTables.store();
                events.beforeSnapshot(List.of(table), streamLsn);
                new CopyQuery(published, query, table.width(), false).read(sql, config.database(), row -> {
                    control.check();
                    sink.send(new RowChange(
                            Operation.READ, table, null, row, read, streamLsn, null, SnapshotMark.INCREMENTAL));
                });
            });
        } catch (Failure e) {
            if (Sql.stateOf(e).equals("55P03") || Snapshot.CHANGED_MEANWHILE.contains(Sql.stateOf(e))) {
                return false;
            }
            throw e;
        }
        sink.awaitDrained();
        return true;
    }
}
