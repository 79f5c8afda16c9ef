package io.tailrace.pg.internal.format;

import io.tailrace.core.format.CdcHeaders;
import io.tailrace.pg.internal.types.ConnectType;
import io.tailrace.pg.internal.types.FieldSchema;
import io.tailrace.pg.internal.types.FieldSchema.Field;
import io.tailrace.pg.internal.types.ValueWriter;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The schemas of Debezium's keys and envelopes. */
final class DebeziumSchemas {
    static final FieldSchema STRING = FieldSchema.of(ConnectType.STRING);
    static final FieldSchema INT64 = FieldSchema.of(ConnectType.INT64);

    private static final FieldSchema SNAPSHOT = FieldSchema.enumeration(List.of(
            "true", "first", "first_in_data_collection", "last_in_data_collection", "last", "false", "incremental"));

    static final FieldSchema SOURCE = FieldSchema.struct(List.of(
                    STRING.required().as("version"),
                    STRING.required().as("connector"),
                    STRING.required().as("name"),
                    INT64.required().as("ts_ms"),
                    new Field("snapshot", SNAPSHOT, ValueWriter.TEXT.of("false")),
                    STRING.required().as("db"),
                    STRING.as("sequence"),
                    INT64.as("ts_us"),
                    INT64.as("ts_ns"),
                    STRING.required().as("schema"),
                    STRING.required().as("table"),
                    INT64.as("txId"),
                    INT64.as("lsn"),
                    INT64.as("xmin"),
                    STRING.as("origin"),
                    INT64.as("origin_lsn")))
            .named("io.debezium.connector.postgresql.Source", 1, null)
            .required();

    static final FieldSchema TRANSACTION = FieldSchema.struct(List.of(
                    STRING.required().as("id"),
                    INT64.required().as("total_order"),
                    INT64.required().as("data_collection_order")))
            .named("event.block", 1, null);

    static final FieldSchema STUB = FieldSchema.struct(
                    List.of(FieldSchema.of(ConnectType.INT32).required().as(CdcHeaders.OVERSIZE)))
            .named("io.tailrace.Stub", 1, null)
            .required();

    private DebeziumSchemas() {}

    /** {@code tableField} names a last field that holds the table's name, if there is one. */
    static FieldSchema key(String topic, List<DebeziumField> fields, @Nullable String tableField, boolean relaxed) {
        List<Field> members = new ArrayList<>(struct(topic, fields, relaxed).fields());
        if (tableField != null) {
            members.add(STRING.required().as(tableField));
        }
        return FieldSchema.struct(members).named(topic + ".Key", 0, null).required();
    }

    static FieldSchema envelope(String topic, List<DebeziumField> fields, boolean relaxed) {
        FieldSchema row = struct(topic + ".Value", fields, relaxed);
        return FieldSchema.struct(List.of(
                        row.as("before"),
                        row.as("after"),
                        SOURCE.as("source"),
                        TRANSACTION.as("transaction"),
                        STRING.required().as("op"),
                        INT64.as("ts_ms"),
                        INT64.as("ts_us"),
                        INT64.as("ts_ns")))
                .named(topic + ".Envelope", 2, null)
                .required();
    }

    private static FieldSchema struct(String name, List<DebeziumField> fields, boolean relaxed) {
        return FieldSchema.struct(
                        fields.stream().map(field -> field.schema(relaxed)).toList())
                .named(name, 0, null);
    }
}
