package io.tailrace.pg.internal.types;

/**
 * All that is done with one type's text.
 *
 * @param debezium its encoding in the {@code debezium} format
 * @param plain its JSON in the {@code binlog} and {@code compact} formats
 * @param java its value for an embedding application
 */
public record ColumnType(Encoding debezium, ValueWriter plain, ValueReader java) {}
