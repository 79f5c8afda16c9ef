package io.tailrace.pg.internal.format;

import com.fasterxml.jackson.core.SerializableString;
import io.tailrace.core.format.CdcHeaders;
import io.tailrace.core.format.OutboundRecord;
import io.tailrace.pg.internal.config.ConnectorConfig;
import io.tailrace.pg.internal.config.RecordConfig;
import io.tailrace.pg.internal.event.Notice;
import io.tailrace.pg.internal.types.Constant;
import io.tailrace.pg.internal.types.FieldSchema;
import java.util.IdentityHashMap;
import java.util.List;

/** A notice's record as JSON. It is Debezium's in every format, and has a topic of its own. */
final class NoticeEncoder {
    private final RecordConfig records;
    private final DebeziumNotices notices;
    private final JsonBuffer buffer = new JsonBuffer();
    private final IdentityHashMap<FieldSchema, SerializableString> openings = new IdentityHashMap<>();

    NoticeEncoder(ConnectorConfig config) {
        records = config.records();
        notices = new DebeziumNotices(config);
    }

    OutboundRecord encode(Notice notice) {
        NoticeRecord record = notices.of(notice);
        byte[] key = json(records.keySchemas(), record.keySchema(), record.key());
        byte[] value = json(records.valueSchemas(), record.valueSchema(), record.value());
        return new OutboundRecord(record.topic(), null, key, value, List.of());
    }

    byte[] stub(int recordBytes) {
        return json(records.valueSchemas(), DebeziumSchemas.STUB, out -> {
            out.json().writeStartObject();
            out.json().writeNumberField(CdcHeaders.OVERSIZE, recordBytes);
            out.json().writeEndObject();
        });
    }

    private byte[] json(boolean withSchema, FieldSchema schema, Constant payload) {
        return withSchema
                ? buffer.enclose(openings.computeIfAbsent(schema, SchemaJson::opening), payload)
                : buffer.write(payload);
    }
}
