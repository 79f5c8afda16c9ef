package io.tailrace.pg.internal.catalog;

import io.tailrace.pg.internal.protocol.Lsn;
import java.util.Map;

/** Takes over the incremental snapshots that Debezium had not finished, whose topics still lack rows. */
public final class UnfinishedLoads {
    private UnfinishedLoads() {}

    /**
     * Has each of these tables read from its beginning. One whose snapshot had a filter is out of step instead, because its
     * other rows were not asked for.
     */
    public static void adopt(KnownTables knownTables, Map<String, Boolean> filteredByName, Lsn now) {
        knownTables.tracked().forEach((oid, table) -> {
            Boolean filtered = filteredByName.get(table.name());
            if (filtered == null) {
                return;
            }
            if (filtered) {
                knownTables
                        .outOfStep()
                        .markUntilAccepted(
                                table.name(),
                                "Debezium had not finished an incremental snapshot of some of its rows; send that signal again",
                                now);
            } else {
                knownTables.reload(oid);
            }
        });
    }
}
