package io.tailrace.pg.internal.format;

import io.tailrace.core.Operation;
import io.tailrace.pg.internal.config.ConnectorConfig;
import io.tailrace.pg.internal.config.Key;
import io.tailrace.pg.internal.event.Column;
import io.tailrace.pg.internal.event.RowChange;
import io.tailrace.pg.internal.event.Table;
import io.tailrace.pg.internal.failure.Failure;
import io.tailrace.pg.internal.protocol.Tuple;
import io.tailrace.pg.internal.types.FieldSchema;
import io.tailrace.pg.internal.types.ValueOutput;
import java.io.IOException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;
import org.jspecify.annotations.Nullable;

/**
 * One table's keys and rows in the {@code debezium} format, for a generator of JSON or of Kafka Connect's data. A
 * relaxed schema is for a record that has a null which the strict one forbids.
 */
public final class DebeziumLayout {
    private static final Logger log = LogManager.getLogger(DebeziumLayout.class);

    private final ConnectorConfig config;
    private final Table table;
    private final String topic;
    private final Map.@Nullable Entry<String, String> tableInKey;
    private final List<DebeziumField> key;
    private final List<DebeziumField> row;
    private final Set<Column> warned = new HashSet<>();

    public DebeziumLayout(ConnectorConfig config, Table table) {
        this.config = config;
        this.table = table;
        this.topic = config.records().ownTopicOf(table.schema(), table.name());
        this.tableInKey =
                config.records().topics().keyField(table.schema(), table.name()).orElse(null);
        this.key = fields(table.key());
        this.row = fields(table.columns());
        if (tableInKey != null) {
            checkFreeInKey(tableInKey.getKey());
        }
    }

    private void checkFreeInKey(String name) {
        if (key.stream().anyMatch(field -> field.name().getValue().equals(name))) {
            throw Failure.fatal(Key.TOPIC_KEY_FIELD + " is [" + name + "], which would replace that column in the keys"
                    + " of table [" + table.qualifiedName() + "]; choose another name");
        }
    }

    /** Remembers what {@code make} gives for each table, until the table is altered. */
    public static <T> Function<Table, T> perTable(Function<Table, T> make) {
        return new PerTable<>(make)::get;
    }

    /** The envelope's {@code op}. */
    public static String op(Operation operation) {
        return switch (operation) {
            case INSERT -> "c";
            case UPDATE -> "u";
            case DELETE -> "d";
            case TRUNCATE -> "t";
            case READ -> "r";
        };
    }

    /** The header in which one half of a split update has the other's key. */
    public static String otherKeyHeader(RowChange half) {
        return half.operation() == Operation.DELETE ? "__debezium.newkey" : "__debezium.oldkey";
    }

    private List<DebeziumField> fields(List<Column> columns) {
        Map<String, DebeziumField> fields = new LinkedHashMap<>();
        for (Column column : columns) {
            DebeziumField field = DebeziumField.of(column, config.records());
            DebeziumField other = fields.put(field.name().getValue(), field);
            if (other != null) {
                throw Failure.fatal(Key.FIELD_NAMES + " gives columns ["
                        + other.column().name() + "] and [" + column.name() + "] of table [" + table.qualifiedName()
                        + "] the same name; set it to avro_unicode, or leave one out");
            }
        }
        return List.copyOf(fields.values());
    }

    public FieldSchema keySchema(boolean relaxed) {
        return DebeziumSchemas.key(
                config.records().schemaNames().ofSchema(topic),
                key,
                tableInKey == null ? null : tableInKey.getKey(),
                relaxed);
    }

    public FieldSchema envelopeSchema(boolean relaxed) {
        return DebeziumSchemas.envelope(config.records().schemaNames().ofSchema(topic), row, relaxed);
    }

    public void writeKey(RowChange change, ValueOutput out) throws IOException {
        write(change.keyRow(), key, true, out);
    }

    public void writeRow(@Nullable Tuple tuple, ValueOutput out) throws IOException {
        write(tuple, row, false, out);
    }

    private void write(@Nullable Tuple tuple, List<DebeziumField> fields, boolean isKey, ValueOutput out)
            throws IOException {
        if (tuple == null) {
            out.json().writeNull();
            return;
        }
        out.json().writeStartObject();
        for (DebeziumField field : fields) {
            out.json().writeFieldName(field.name());
            field.write(tuple, isKey, out);
            if (out.takeLostValue() && warned.add(field.column())) {
                log.warn(
                        "[{}] column [{}.{}] has a value that its handling mode cannot represent, such as NaN or a time"
                                + " out of range, and it is sent as null; the string and isostring modes keep such values",
                        config.name(),
                        table.qualifiedName(),
                        field.column().name());
            }
        }
        if (isKey && tableInKey != null) {
            out.json().writeStringField(tableInKey.getKey(), tableInKey.getValue());
        }
        out.json().writeEndObject();
    }
}
