package io.tailrace.pg.transforms;

import io.tailrace.pg.connect.internal.records.RecordException;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/** What the transforms all ask of records, structs and schemas. */
final class Records {
    private Records() {}

    /** The record's value if that is a change's envelope, which is known by its schema's name. */
    static @Nullable Struct envelope(ConnectRecord<?> record) {
        return record.value() instanceof Struct value
                        && value.schema().name() != null
                        && value.schema().name().endsWith(".Envelope")
                ? value
                : null;
    }

    static boolean isHeartbeat(ConnectRecord<?> record) {
        return record.valueSchema() != null
                && "io.debezium.connector.common.Heartbeat"
                        .equals(record.valueSchema().name());
    }

    /** The column that {@code option} names. */
    static Field column(Struct row, String name, String option) {
        Field field = row.schema().field(name);
        if (field == null) {
            throw new RecordException("[" + row.schema().name() + "] has no column [" + name + "]; correct [" + option
                    + "], or keep other tables from the transform with a predicate");
        }
        return field;
    }

    /** The value of the text column that {@code option} names. */
    static @Nullable String text(Struct row, String name, String option) {
        Field field = column(row, name, option);
        if (field.schema().type() != Schema.Type.STRING) {
            throw new RecordException("column [" + name + "] of ["
                    + row.schema().name() + "] is not text; name one that is in [" + option + "]");
        }
        return (String) row.get(field);
    }

    /** A schema of the same type, version, text and parameters. It is required, and has no fields or default. */
    static SchemaBuilder like(Schema schema, @Nullable String name) {
        SchemaBuilder builder = SchemaBuilder.type(schema.type())
                .name(name)
                .version(schema.version())
                .doc(schema.doc());
        return schema.parameters() == null ? builder : builder.parameters(schema.parameters());
    }

    /** Adds a field whose name {@code option} chose. */
    static void addField(SchemaBuilder struct, String name, Schema schema, String option) {
        if (struct.field(name) != null) {
            throw new RecordException("[" + struct.name() + "] already has a field [" + name
                    + "]; choose another name in [" + option + "]");
        }
        struct.field(name, schema);
    }

    /** A struct of {@code schema} with the values of the fields that {@code from} has too. */
    static Struct copy(Struct from, Schema schema) {
        Struct copy = new Struct(schema);
        for (Field field : schema.fields()) {
            Object value = from.schema().field(field.name()) == null ? null : from.getWithoutDefault(field.name());
            if (value != null) {
                copy.put(field, value);
            }
        }
        return copy;
    }
}
