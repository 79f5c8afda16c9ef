package io.tailrace.pg.internal.metrics;

import static java.util.stream.Collectors.toSet;

import io.tailrace.core.Operation;
import io.tailrace.pg.internal.event.OutOfStepTable;
import io.tailrace.pg.internal.event.RowChange;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** What is counted for each table. Only the capturing thread writes here, and any thread may read. */
public final class TableCounters {
    private final Map<String, Entry> entries = new ConcurrentHashMap<>();

    private static final class Entry {
        final Counter events = new Counter();
        final AtomicLong lastCommitMicros = new AtomicLong();
        volatile TableStatus.@Nullable Snapshot incremental;

        boolean isBeingRead() {
            TableStatus.Snapshot snapshot = incremental;
            return snapshot != null && snapshot.isPending();
        }
    }

    TableCounters() {}

    void sent(RowChange row) {
        Entry entry = entryOf(row.table().qualifiedName());
        entry.events.increment();
        if (row.operation() != Operation.READ) {
            entry.lastCommitMicros.setOpaque(row.transaction().epochMicros());
        }
    }

    void read(String table, long rows) {
        entryOf(table).events.add(rows);
    }

    private Entry entryOf(String table) {
        Entry entry = entries.get(table);
        return entry != null ? entry : entries.computeIfAbsent(table, unused -> new Entry());
    }

    /** Lists these tables from now on, and forgets the others. */
    public void setCaptured(Collection<String> tables) {
        Set<String> captured = Set.copyOf(tables);
        entries.entrySet()
                .removeIf(entry -> !captured.contains(entry.getKey())
                        && (captured.isEmpty() || !entry.getValue().isBeingRead()));
        captured.forEach(this::entryOf);
    }

    /** Notes how far a table's incremental snapshot is. */
    public void setIncremental(String table, TableStatus.Stage stage, long rows, String failure) {
        entryOf(table).incremental = new TableStatus.Snapshot(stage, rows, 0, failure);
    }

    List<TableStatus> read(Map<String, TableStatus.Snapshot> initial, List<OutOfStepTable> outOfStep) {
        Set<String> marked = outOfStep.stream().map(OutOfStepTable::table).collect(toSet());
        Set<String> names = new TreeSet<>(entries.keySet());
        names.addAll(marked);
        initial.forEach((name, snapshot) -> {
            if (snapshot.isPending()) {
                names.add(name);
            }
        });
        Entry none = new Entry();
        return names.stream()
                .map(name -> {
                    Entry entry = entries.getOrDefault(name, none);
                    TableStatus.Snapshot incremental = entry.incremental;
                    return new TableStatus(
                            name,
                            entry.events.get(),
                            entry.lastCommitMicros.getOpaque() / 1000,
                            incremental != null ? incremental : initial.get(name),
                            marked.contains(name));
                })
                .toList();
    }
}
