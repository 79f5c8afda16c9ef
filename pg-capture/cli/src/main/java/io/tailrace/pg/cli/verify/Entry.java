package io.tailrace.pg.cli.verify;

import java.util.List;

/** What is spilled about one key of the table with a {@link Subject#number}. */
@SuppressWarnings("ArrayRecordComponent") // Entries are never compared.
sealed interface Entry {
    int table();

    String key();

    /** A digest for each column. */
    long[] cells();

    /** A row of the table. {@code literals} are its key's values in SQL. */
    record Row(int table, String key, long[] cells, List<String> literals) implements Entry {}

    /** A record of the topic. */
    record Change(int table, String key, long[] cells, Effect effect, Cut.Side side, Stamp stamp) implements Entry {}

    /** What a record does to its key. */
    enum Effect {
        /** It has the whole row. */
        SET,
        /** It has the row but for unchanged TOAST values, which the key's earlier records have. */
        UPDATE,
        /** As {@link #UPDATE}, but the row is new to this key. */
        MOVE_IN,
        DELETE,
        /** A stub for an insert or an update. */
        STUB,
        /** A stub that may stand for a delete too. */
        ANY_STUB
    }
}
