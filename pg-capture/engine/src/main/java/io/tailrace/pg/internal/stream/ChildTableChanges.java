package io.tailrace.pg.internal.stream;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import io.tailrace.core.Operation;
import io.tailrace.pg.internal.catalog.ChildTable;
import io.tailrace.pg.internal.catalog.ChildTables;
import io.tailrace.pg.internal.catalog.KnownTables;
import io.tailrace.pg.internal.config.CaptureConfig;
import io.tailrace.pg.internal.config.Key;
import io.tailrace.pg.internal.event.RowChange;
import io.tailrace.pg.internal.event.Table;
import io.tailrace.pg.internal.event.Transaction;
import io.tailrace.pg.internal.protocol.Lsn;
import io.tailrace.pg.internal.protocol.Tuple;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** What the changes of a table and its inheritance children need, since they come from several tables and share one topic. */
final class ChildTableChanges {
    private static final int MAX_KEYS = 100_000;

    private final CaptureConfig config;
    private final KnownTables knownTables;
    private final ChildTables children;

    /** The children that are known to have rows. */
    private final Set<Long> filled = new HashSet<>();

    /** For the hash of each key that this transaction has given to a row, the table that has that row. */
    private Map<Long, Long> holders = new HashMap<>();

    /** The tables that it has given more keys than that has room for. */
    private final Set<Long> untracked = new HashSet<>();

    ChildTableChanges(CaptureConfig config, KnownTables knownTables) {
        this.config = config;
        this.knownTables = knownTables;
        this.children = knownTables.children();
    }

    void beginTransaction() {
        if (!holders.isEmpty()) {
            holders = new HashMap<>();
            untracked.clear();
        }
    }

    /**
     * Follows a change that is about to be sent. If a row is moved by an insert into one table and then a delete from
     * another, the delete removes a key that is still in use, so the first table is read again.
     */
    void follow(RowChange change) {
        Table table = change.table();
        if (!children.isParent(table.sentAsOid()) || change.operation() == Operation.TRUNCATE) {
            return;
        }
        if (table.isChild() && filled.add(table.oid())) {
            children.noteRows(table.oid(), change.transaction().commitLsn());
            knownTables.store();
        }
        Tuple oldRow = change.oldRow();
        Tuple newRow = change.newRow();
        if (!change.hasWholeKey() || (change.operation() == Operation.UPDATE && !change.changesKey())) {
            return;
        }
        if (oldRow != null) {
            Stream.concat(Stream.ofNullable(holders.get(DeferredKeys.hash(table, oldRow))), untracked.stream())
                    .filter(holder -> holder != table.oid())
                    .forEach(knownTables::reload);
            knownTables.store();
        }
        if (newRow != null && holders.size() < MAX_KEYS) {
            holders.put(DeferredKeys.hash(table, newRow), table.oid());
        } else if (newRow != null) {
            untracked.add(table.oid());
        }
    }

    /**
     * The tables of a TRUNCATE that get no record. The record says that the whole topic is empty, so only the parent gets
     * one, and only if its children were truncated with it.
     */
    Set<Long> withheldTruncates(List<Table> truncated, Transaction transaction) {
        Set<Long> withheld = new HashSet<>();
        Map<Long, List<Table>> families = truncated.stream()
                .filter(table -> children.isParent(table.sentAsOid()))
                .collect(groupingBy(Table::sentAsOid));
        families.forEach((parent, tables) -> {
            Set<Long> oids = tables.stream().map(Table::oid).collect(toSet());
            Map<Long, ChildTable> withRows = children.of(parent);
            withRows.values().removeIf(child -> child.rowsSince() == 0);
            boolean whole = oids.contains(parent)
                    && withRows.entrySet().stream()
                            .allMatch(child -> oids.contains(child.getKey())
                                    || child.getValue().rowsSince() > transaction.commitLsn());
            withheld.addAll(oids);
            if (whole) {
                withheld.remove(parent);
                withRows.forEach((oid, child) -> afterWholeTruncate(oid, child, oids.contains(oid), transaction));
            } else if (oids.contains(parent) || !Collections.disjoint(oids, withRows.keySet())) {
                markRowsLeft(tables.get(0).qualifiedName(), transaction);
            }
        });
        return withheld;
    }

    private void afterWholeTruncate(long oid, ChildTable child, boolean truncated, Transaction transaction) {
        if (!truncated) {
            // It has joined since, and its rows may have been loaded before the stream came here.
            knownTables.reload(oid);
        } else if (child.rowsSince() <= transaction.commitLsn()) {
            filled.remove(oid);
            children.noteEmpty(oid);
        }
    }

    private void markRowsLeft(String parent, Transaction transaction) {

        if (!config.source().acceptsPartitionRemoval().test(parent)
                && !config.selection().ignoresTruncates()) {
            knownTables
                    .outOfStep()
                    .markUntilAccepted(
                            parent,
                            "only a part of it and the tables that inherit from it was truncated, which no record can express; if consumers may keep such rows, add the table to "
                                    + Key.PARTITION_REMOVAL,
                            new Lsn(transaction.commitLsn()));
        }
    }
}
