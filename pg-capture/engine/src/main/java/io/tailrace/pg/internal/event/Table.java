package io.tailrace.pg.internal.event;

import java.util.List;

/**
 * A captured table as it was at some changes. Each ALTER TABLE makes a new instance.
 *
 * @param qualifiedName {@code schema.table}
 * @param width how many cells its tuples have
 * @param columns those that rows show
 * @param key those that identify a row, in the key's order; none if the table has no key
 */
public record Table(
        long oid,
        String schema,
        String name,
        String qualifiedName,
        int width,
        List<Column> columns,
        List<Column> key) {}
