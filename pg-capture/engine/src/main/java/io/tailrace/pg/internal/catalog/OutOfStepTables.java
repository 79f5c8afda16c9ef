package io.tailrace.pg.internal.catalog;

import io.tailrace.pg.internal.event.OutOfStepTable;
import io.tailrace.pg.internal.protocol.Lsn;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;

/** The part of {@link KnownTables} that says which tables are out of step, and why. Any thread may use it. */
public final class OutOfStepTables {
    private static final Logger log = LogManager.getLogger(OutOfStepTables.class);

    private final String connector;
    private final List<String> accepted;
    private final ChildTables children;
    private final Map<String, OutOfStepTable> byTable = new TreeMap<>();

    /** The tables that have lost more changes since a repair last looked, which their earlier entries do not show. */
    private final Set<String> markedSinceWatch = new HashSet<>();

    private boolean changed;

    OutOfStepTables(String connector, List<String> accepted, ChildTables children) {
        this.connector = connector;
        this.accepted = accepted;
        this.children = children;
    }

    /** Takes an entry from an offset, unless the settings have accepted it since. */
    synchronized void restore(OutOfStepTable entry) {
        if (isAccepted(entry)) {
            changed = true;
        } else {
            byTable.put(entry.table(), entry);
        }
    }

    boolean isAccepted(OutOfStepTable entry) {
        return accepted.contains(entry.table())
                || accepted.contains(entry.id())
                || accepted.contains("*@" + entry.since());
    }

    public synchronized List<OutOfStepTable> all() {
        return List.copyOf(byTable.values());
    }

    /**
     * Puts a table out of step until the user accepts that. If it already awaits acceptance, the earlier cause stays.
     */
    public synchronized void markUntilAccepted(String table, String cause, Lsn since) {
        OutOfStepTable entry = entryFor(table, cause, since, true);
        markedSinceWatch.add(entry.table());
        OutOfStepTable earlier = byTable.get(entry.table());
        if (earlier == null || !earlier.needsAcceptance()) {
            put(entry);
        }
    }

    /** What is out of step, for a repair that compares the tables next. */
    public synchronized List<OutOfStepTable> watch() {
        markedSinceWatch.clear();
        return all();
    }

    /** Ends these occasions, except where the table has lost more changes since {@link #watch}. */
    public synchronized void endRepaired(List<String> ids) {
        clear(entry ->
                entry.needsAcceptance() && ids.contains(entry.id()) && !markedSinceWatch.contains(entry.table()));
    }

    /** What is wrong with a child is wrong with its parent's topic. */
    private OutOfStepTable entryFor(String table, String cause, Lsn since, boolean needsAcceptance) {
        String sentAs = children.sentAs(table);
        return new OutOfStepTable(
                sentAs,
                sentAs.equals(table) ? cause : "as for [" + table + "], which inherits from it, " + cause,
                since,
                needsAcceptance);
    }

    /** The same for a table with no key, whose consumers cannot tell a repeated row from two equal rows. */
    public synchronized void markSentTwice(String table, String why, Lsn since) {
        markUntilAccepted(
                table,
                "it has no key and " + why + ", so some rows may have been sent twice; give it a primary key",
                since);
    }

    /**
     * Puts these tables out of step for as long as their causes last, and clears the tables whose cause has gone.
     * {@code causes} maps a table's name to its cause. A table that awaits acceptance goes on doing so, and shows both causes.
     */
    public synchronized void markWhileCausesLast(Map<String, String> causes, Lsn since) {
        Map<String, OutOfStepTable> entries = new TreeMap<>();
        new TreeMap<>(causes).forEach((table, cause) -> {
            OutOfStepTable entry = entryFor(table, cause, since, false);
            entries.putIfAbsent(entry.table(), entry);
        });
        clear(entry -> !entry.needsAcceptance() && !entries.containsKey(entry.table()));
        entries.forEach((table, entry) -> {
            OutOfStepTable earlier = byTable.get(table);
            if (earlier == null
                    || (!earlier.needsAcceptance() && !earlier.cause().equals(entry.cause()))) {
                put(entry);
            }
        });
        for (OutOfStepTable earlier : all()) {
            OutOfStepTable lasting = entries.get(earlier.table());
            OutOfStepTable now = earlier.withLastingCause(lasting == null ? "" : lasting.cause());
            if (earlier.needsAcceptance() && !now.equals(earlier)) {
                put(now);
            }
        }
    }

    private void put(OutOfStepTable entry) {
        if (!isAccepted(entry)) {
            byTable.put(entry.table(), entry);
            changed = true;
            log.warn("[{}] {}", connector, entry.message());
        }
    }

    synchronized void clear(Predicate<OutOfStepTable> ended) {
        for (OutOfStepTable entry : all()) {
            if (ended.test(entry)) {
                byTable.remove(entry.table());
                changed = true;
                log.info("[{}] table [{}] is no longer out of step", connector, entry.table());
            }
        }
    }

    /** Whether anything has changed since the last call. */
    synchronized boolean takeChanged() {
        boolean result = changed;
        changed = false;
        return result;
    }
}
