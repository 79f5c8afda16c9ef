package io.tailrace.pg.internal.types;

/**
 * A type in the {@code debezium} format.
 *
 * @param schema its Kafka Connect schema, as for a column that may be null
 * @param writer writes a value that fits the schema
 * @param zero what stands in a NOT NULL column that an old row leaves out
 */
public record Encoding(FieldSchema schema, ValueWriter writer, Constant zero) {
    Encoding(FieldSchema schema, ValueWriter writer, String zeroText) {
        this(schema, writer, writer.of(zeroText));
    }
}
