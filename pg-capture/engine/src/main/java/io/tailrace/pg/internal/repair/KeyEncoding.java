package io.tailrace.pg.internal.repair;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.core.internal.format.FieldSchema;
import io.tailrace.core.internal.format.JsonBuffer;
import io.tailrace.pg.internal.event.Column;
import io.tailrace.pg.internal.event.Table;
import io.tailrace.pg.internal.protocol.Tuple;
import org.jspecify.annotations.Nullable;

/**
 * Gives the key that a row's records have. Two rows can have one key although their values differ, as when a time is
 * sent in milliseconds, so a repair compares keys in this form.
 */
final class KeyEncoding {
    private final boolean debezium;
    private final JsonBuffer buffer = new JsonBuffer();

    KeyEncoding(boolean debezium) {
        this.debezium = debezium;
    }

    /** The key, or null if the row lacks some of it. */
    @Nullable
    String of(Table table, Tuple row) {
        if (!table.key().stream().allMatch(column -> row.isKnown(column.index()))) {
            return null;
        }
        return new String(
                buffer.write(out -> {
                    out.json().writeStartArray();
                    for (Column column : table.key()) {
                        int index = column.index();
                        if (row.cell(index) == Tuple.Cell.NULL) {
                            out.json().writeNull();
                        } else {
                            (debezium
                                            ? column.type().debezium().writer()
                                            : column.type().plain())
                                    .write(row.bytes(index), row.from(index), row.to(index), out);
                        }
                    }
                    out.json().writeEndArray();
                }),
                UTF_8);
    }

    /** Whether this column is written alike only for values that are equal in SQL. If in doubt, it is not. */
    boolean keepsApart(Column column, String sqlType) {
        FieldSchema schema = column.type().debezium().schema();
        String logical = schema.label() == null ? "" : schema.label().name();
        if (column.isMasked() || !debezium) {
            return !column.isMasked();
        }
        return switch (schema.type()) {
            case STRING -> !logical.endsWith("ZonedTime");
            case INT16, INT32, INT64 -> !logical.endsWith("Duration") && !logical.contains("connect.data.Time");
            case FLOAT, DOUBLE -> sqlType.equals("real") || sqlType.equals("double precision");
            case BYTES -> !logical.endsWith("Bits");
            case BOOLEAN -> true;
            case STRUCT -> logical.endsWith("Decimal");
            case ARRAY, MAP -> false;
        };
    }
}
