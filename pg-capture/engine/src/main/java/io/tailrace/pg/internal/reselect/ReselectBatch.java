package io.tailrace.pg.internal.reselect;

import static java.util.Objects.requireNonNull;

import io.tailrace.pg.internal.event.Column;
import io.tailrace.pg.internal.event.RowChange;
import io.tailrace.pg.internal.protocol.RowKey;
import io.tailrace.pg.internal.protocol.Tuple;
import io.tailrace.pg.internal.protocol.Tuples;
import io.tailrace.pg.internal.snapshot.CopyQuery;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The changes to one table whose unchanged values are read by one query, and what that query found. */
final class ReselectBatch {
    private final ReselectPlan plan;
    private final List<Entry> entries = new ArrayList<>();

    /** The keys that were asked for. A row that has gone, or could not be read, has no values. */
    private final Map<RowKey, @Nullable Tuple> rows = new HashMap<>();

    private List<Column> columns = List.of();
    private long heapBytes;

    /**
     * A change that lacks values.
     *
     * @param number its message's number in the stream
     * @param xid its transaction
     */
    record Entry(long number, long xid, RowKey key, List<Column> lacking) {}

    ReselectBatch(ReselectPlan plan) {
        this.plan = plan;
    }

    ReselectPlan plan() {
        return plan;
    }

    void add(Entry entry) {
        entries.add(entry);
    }

    List<Entry> entries() {
        return entries;
    }

    /** The keys of the changes, each once, in the order in which they are needed. */
    List<RowKey> keys() {
        return entries.stream().map(Entry::key).distinct().toList();
    }

    /** Leaves out the first change that does not pass, and all after it. */
    void keepWhile(Predicate<Entry> passes) {
        keepFirst((int) entries.stream().takeWhile(passes).count());
    }

    void keepFirst(int count) {
        entries.subList(Math.min(count, entries.size()), entries.size()).clear();
    }

    /** Chooses the columns to read, which are those that any of the changes lacks. */
    List<Column> chooseColumns() {
        Map<Integer, Column> byIndex = new TreeMap<>();
        entries.forEach(entry -> entry.lacking.forEach(column -> byIndex.put(column.index(), column)));
        columns = byIndex.values().stream().filter(plan::canRead).toList();
        return columns;
    }

    /** Keeps a row of {@link ReselectPlan#query}. */
    void found(RowKey key, Tuple row) {
        rows.put(key, row);
        heapBytes += CopyQuery.heapBytes(row);
    }

    int rowCount() {
        return rows.size();
    }

    long heapBytes() {
        return heapBytes;
    }

    /** The number of the last message that it serves. */
    long lastNumber() {
        return entries.get(entries.size() - 1).number;
    }

    /** The change with the values that were found for its row. */
    RowChange fill(RowChange change, List<Column> lacking) {
        Tuple row = requireNonNull(change.newRow());
        Tuple values = rows.get(plan.keyOf(row));
        if (values == null) {
            return change;
        }
        int[] places = new int[row.size()];
        Arrays.fill(places, -1);
        List<String> names = new ArrayList<>(lacking.size());
        for (int i = 0; i < columns.size(); i++) {
            Column read = columns.get(i);
            if (lacking.stream().anyMatch(column -> column.index() == read.index())) {
                places[read.index()] = 1 + i;
                names.add(read.name());
            }
        }
        return change.withReselected(Tuples.filled(row, values, places), List.copyOf(names));
    }
}
