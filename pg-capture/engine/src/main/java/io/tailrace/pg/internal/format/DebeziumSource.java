package io.tailrace.pg.internal.format;

import static io.tailrace.pg.internal.format.JsonBuffer.fragment;
import static io.tailrace.pg.internal.format.JsonBuffer.quote;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.SerializableString;
import io.tailrace.pg.internal.config.ConnectorConfig;
import io.tailrace.pg.internal.event.RowChange;
import io.tailrace.pg.internal.event.SnapshotMark;
import io.tailrace.pg.internal.event.Table;
import io.tailrace.pg.internal.event.Transaction;
import io.tailrace.pg.internal.protocol.Message;
import java.io.IOException;
import java.util.Locale;
import java.util.Map;

/** The {@code source} block of one table's envelopes. All but the numbers is encoded once. */
final class DebeziumSource {
    private static final SerializableString TS_US = fragment("\\\"]\",\"ts_us\":");
    private static final SerializableString BETWEEN_LSNS = fragment("\\\",\\\"");
    private static final SerializableString TS_NS = fragment(",\"ts_ns\":");
    private static final SerializableString LSN = fragment(",\"lsn\":");
    private static final SerializableString NO_PLACE = fragment("null,\"lsn\":null");
    private static final SerializableString NO_ORIGIN = fragment(",\"xmin\":null,\"origin\":null,\"origin_lsn\":null}");

    private final SerializableString opening;
    private final Map<SnapshotMark, SerializableString> marks = new java.util.EnumMap<>(SnapshotMark.class);
    private final SerializableString names;

    DebeziumSource(ConnectorConfig config, Table table) {
        opening = fragment(
                ",\"source\":{\"version\":" + quote(Formats.VERSION) + ",\"connector\":\"postgresql\",\"name\":"
                        + quote(config.records().topicPrefix()) + ",\"ts_ms\":");
        for (SnapshotMark mark : SnapshotMark.values()) {
            marks.put(
                    mark,
                    fragment(",\"snapshot\":" + quote(mark.name().toLowerCase(Locale.ROOT)) + ",\"db\":"
                            + quote(config.database().name()) + ",\"sequence\":\"[\\\""));
        }
        names = fragment(",\"schema\":" + quote(table.schema()) + ",\"table\":" + quote(table.name()) + ",\"txId\":");
    }

    /** Writes the block, from the comma before its name. {@code sequence} is a JSON array in a string. */
    void write(RowChange change, JsonGenerator json) throws IOException {
        Transaction transaction = change.transaction();
        json.writeRaw(opening);
        json.writeNumber(change.timeMillis());
        json.writeRaw(requireNonNull(marks.get(change.snapshot())));
        json.writeNumber(transaction.previousLsn());
        json.writeRaw(BETWEEN_LSNS);
        json.writeNumber(change.lsn());
        json.writeRaw(TS_US);
        json.writeNumber(transaction.epochMicros());
        json.writeRaw(TS_NS);
        json.writeNumber(transaction.epochMicros() * 1000);
        json.writeRaw(names);
        if (change.snapshot() == SnapshotMark.INCREMENTAL) {
            // A consumer that drops repeats by their LSN must not take a chunk's rows for them.
            json.writeRaw(NO_PLACE);
            json.writeRaw(NO_ORIGIN);
            return;
        }
        json.writeNumber(transaction.id());
        json.writeRaw(LSN);
        json.writeNumber(change.lsn());
        Message.Origin origin = transaction.origin();
        if (origin == null) {
            json.writeRaw(NO_ORIGIN);
        } else {
            json.writeRaw(
                    ",\"xmin\":null,\"origin\":" + quote(origin.name()) + ",\"origin_lsn\":" + origin.lsn() + "}");
        }
    }
}
