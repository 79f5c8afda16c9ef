package io.tailrace.pg.internal.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import io.tailrace.core.Position;
import io.tailrace.core.internal.format.JsonBuffer;
import io.tailrace.core.internal.format.ValueOutput;
import io.tailrace.pg.internal.config.FormatConfig;
import io.tailrace.pg.internal.event.Column;
import io.tailrace.pg.internal.event.RowChange;
import io.tailrace.pg.internal.event.Table;
import io.tailrace.pg.internal.protocol.Lsn;
import io.tailrace.pg.internal.protocol.Tuple;
import java.io.IOException;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The format of Root L CDC Publisher, in which every value is PostgreSQL's text or null. */
final class RootlEncoder implements RowEncoder {
    private final JsonBuffer buffer = new JsonBuffer();
    private final RowKeys keys;
    private final FormatConfig config;
    private final String stream;

    RootlEncoder(FormatConfig config, String stream) {
        this.keys = new RowKeys(config.records());
        this.config = config;
        this.stream = stream;
    }

    @Override
    public byte @Nullable [] key(RowChange change) {
        return keys.of(change);
    }

    @Override
    public byte[] value(RowChange change) {
        return buffer.write(out -> write(change, out));
    }

    private void write(RowChange change, ValueOutput out) throws IOException {
        JsonGenerator json = out.json();
        Position position = change.position();
        // A repeat of a change has its original's id. A snapshot's rows have no position, and are never repeats.
        UUID id = position == null
                ? UUID.randomUUID()
                : UUID.nameUUIDFromBytes((stream + '/' + position).getBytes(UTF_8));
        json.writeStartObject();
        json.writeStringField("eventId", id.toString());
        json.writeStringField("operation", change.operation().name());
        json.writeStringField("timestamp", change.time().toString());
        json.writeObjectFieldStart("source");
        json.writeStringField("connectorName", config.name());
        json.writeStringField("connectorType", "postgresql");
        json.writeStringField("database", config.records().databaseLabel());
        json.writeStringField("schema", change.table().schema());
        json.writeStringField("table", change.table().name());
        json.writeStringField(
                "transactionId",
                position == null
                        ? "snapshot-tx"
                        : Long.toString(change.transaction().id()));
        json.writeObjectFieldStart("offsetCoordinates");
        json.writeStringField("lsn", new Lsn(change.lsn()).toString());
        json.writeEndObject();
        json.writeEndObject();
        writeRow("before", change.oldRow(), change.table(), out);
        writeRow("after", change.newRow(), change.table(), out);
        json.writeEndObject();
    }

    private static void writeRow(String name, @Nullable Tuple row, Table table, ValueOutput out) throws IOException {
        JsonGenerator json = out.json();
        json.writeFieldName(name);
        if (row == null) {
            json.writeNull();
            return;
        }
        json.writeStartObject();
        for (Column column : table.columns()) {
            int index = column.index();
            json.writeFieldName(column.jsonName());
            switch (column.cell(row)) {
                case TEXT -> column.text().write(row.bytes(index), row.from(index), row.to(index), out);
                case UNCHANGED -> json.writeString("__TOASTED_VALUE__");
                case NULL, ABSENT -> json.writeNull();
            }
        }
        json.writeEndObject();
    }
}
