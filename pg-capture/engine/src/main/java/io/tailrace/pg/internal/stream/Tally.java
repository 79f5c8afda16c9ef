package io.tailrace.pg.internal.stream;

import io.tailrace.pg.internal.event.Order;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;

/** Counts one transaction's records, for its metadata. */
final class Tally {
    /** What messages are counted under, in the place of a table. */
    static final String MESSAGES = "LOGICAL_DECODING_MESSAGE";

    private final Map<String, Long> counts = new HashMap<>();
    private long total;

    boolean isEmpty() {
        return total == 0;
    }

    /** Counts so many more records of a collection, and gives the place of the last that is now counted. */
    Order add(String collection, long records) {
        total += records;
        return new Order(total, counts.merge(collection, records, Long::sum));
    }

    Map<String, Long> counts() {
        return Collections.unmodifiableMap(counts);
    }
}
