package io.tailrace.pg.internal.incremental;

import io.tailrace.pg.internal.catalog.NewPartitions;
import io.tailrace.pg.internal.connection.VisibilitySnapshot;
import io.tailrace.pg.internal.protocol.RowKey;
import io.tailrace.pg.internal.protocol.Tuple;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One batch of an incremental snapshot's rows, as one query saw them.
 *
 * @param rows in the key's order. {@link ChunkWindow} brings them up to date, and a row that has gone is then null.
 * @param rereadKeys the moved keys that it reads again (see {@link TableSnapshot}), or none if it reads a range
 * @param end where the scan goes on from
 * @param upTo where the scan ends
 * @param visibility which transactions were visible just after the query
 * @param ended the transactions, of those that the reader was given, that no later chunk need wait for
 */
record Chunk(
        ChunkPlan plan,
        Map<RowKey, @Nullable Tuple> rows,
        Map<RowKey, Long> rereadKeys,
        @Nullable RowKey end,
        @Nullable RowKey upTo,
        boolean isLast,
        VisibilitySnapshot visibility,
        Set<Long> ended,
        NewPartitions newPartitions) {}
