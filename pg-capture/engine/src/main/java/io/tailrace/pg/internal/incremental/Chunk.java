package io.tailrace.pg.internal.incremental;

import io.tailrace.pg.internal.protocol.Tuple;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Rows as one query saw them.
 *
 * @param rows in the key's order. {@link Window} brings them up to date, and a row that has gone is then null.
 * @param again the moved keys that it covers, or none if it is a range
 * @param end where the scan goes on from
 * @param upTo where the scan ends
 * @param horizon the server just after the query
 * @param ended the transactions, of those that the reader was given, that no later chunk need wait for
 */
record Chunk(
        ChunkPlan plan,
        Map<RowKey, @Nullable Tuple> rows,
        Map<RowKey, Long> again,
        @Nullable RowKey end,
        @Nullable RowKey upTo,
        boolean isLast,
        Horizon horizon,
        Set<Long> ended) {}
