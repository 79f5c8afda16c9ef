package io.tailrace.pg.internal.format;

import io.tailrace.pg.internal.event.Table;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Something that is worked out once for each table, and again when the table is altered or has long been idle. */
final class TableCache<T> {
    private static final int FIRST_SWEEP = 64;
    private static final int MAX_EVICTED = 50_000;

    private final Function<Table, T> make;
    private final Map<Long, Entry<T>> entries = new HashMap<>();

    private final Set<Long> used = new HashSet<>();
    private final Set<Long> evicted = new HashSet<>();
    private int sweepAt = FIRST_SWEEP;
    private @Nullable Entry<T> last;

    private record Entry<T>(Table table, T value) {}

    TableCache(Function<Table, T> make) {
        this.make = make;
    }

    @SuppressWarnings("ReferenceEquality") // A table is replaced whenever it changes, and comparing it would be slow.
    T get(Table table) {
        if (last == null || last.table != table) {
            if (!entries.containsKey(table.oid())) {
                makeRoomFor(table.oid());
            }
            used.add(table.oid());
            last = entries.compute(
                    table.oid(),
                    (oid, cached) ->
                            cached != null && cached.table == table ? cached : new Entry<>(table, make.apply(table)));
        }
        return last.value;
    }

    /** A table that comes back shows that more are in use than were kept, so it evicts no other. */
    private void makeRoomFor(long oid) {
        if (evicted.remove(oid)) {
            sweepAt++;
        } else if (entries.size() >= sweepAt) {
            sweep();
        }
    }

    /**
     * Evicts the tables that have had no change since the last sweep, because nothing tells this cache that a table was
     * dropped.
     */
    private void sweep() {
        if (evicted.size() > MAX_EVICTED) {
            evicted.clear();
        }
        entries.keySet().stream().filter(oid -> !used.contains(oid)).forEach(evicted::add);
        entries.keySet().retainAll(used);
        used.clear();
        sweepAt = entries.size() + Math.max(FIRST_SWEEP, entries.size() / 2);
    }
}
