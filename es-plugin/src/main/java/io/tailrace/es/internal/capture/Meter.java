package io.tailrace.es.internal.capture;

import io.tailrace.es.internal.history.ShardOperation;
import io.tailrace.es.internal.stats.ShardStats;
import io.tailrace.es.internal.stats.Stat;

/** What a feed has sent on this node, repeats included, and the last thing that held it up. */
final class Meter {
    private long records;
    private long bytes;
    private long backfilled;
    private String lastError = "";
    private long lastErrorMillis;

    synchronized void noteSent(ShardOperation operation, int recordCount, long recordBytes) {
        records += recordCount;
        bytes += recordBytes;
        if (operation.kind() == ShardOperation.Kind.LIVE) {
            backfilled++;
        }
    }

    synchronized void noteError(Problem problem) {
        lastError = problem.message();
        lastErrorMillis = System.currentTimeMillis();
    }

    synchronized void addTo(ShardStats stats) {
        stats.set(Stat.RECORDS_SENT, records).set(Stat.BYTES_SENT, bytes).set(Stat.BACKFILL_DOCUMENTS, backfilled);
        if (!lastError.isEmpty()) {
            stats.set(Stat.LAST_ERROR, lastError).set(Stat.LAST_ERROR_MILLIS, lastErrorMillis);
        }
    }
}
