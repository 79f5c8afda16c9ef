package io.tailrace.pg.transforms;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.transforms.Transformation;

/** Records of one table, which is an outbox as well. */
final class Samples {
    static final String TOPIC = "shop.eu-1.events";
    static final Schema KEY = SchemaBuilder.struct()
            .name(TOPIC + ".Key")
            .field("id", Schema.INT32_SCHEMA)
            .build();
    static final Schema ROW = SchemaBuilder.struct()
            .name(TOPIC + ".Value")
            .optional()
            .field("id", Schema.INT32_SCHEMA)
            .field("aggregatetype", Schema.OPTIONAL_STRING_SCHEMA)
            .field("aggregateid", Schema.STRING_SCHEMA)
            .field("payload", Schema.OPTIONAL_STRING_SCHEMA)
            .field(
                    "at",
                    SchemaBuilder.int64()
                            .name("io.debezium.time.MicroTimestamp")
                            .optional()
                            .build())
            .build();
    static final Schema SOURCE = SchemaBuilder.struct()
            .name("io.debezium.connector.postgresql.Source")
            .field("connector", Schema.STRING_SCHEMA)
            .field("table", Schema.STRING_SCHEMA)
            .field("ts_ms", Schema.INT64_SCHEMA)
            .field(
                    "snapshot",
                    SchemaBuilder.string()
                            .optional()
                            .defaultValue("false")
                            .parameter("allowed", "x")
                            .build())
            .build();
    static final Schema ENVELOPE = SchemaBuilder.struct()
            .name(TOPIC + ".Envelope")
            .version(2)
            .field("before", ROW)
            .field("after", ROW)
            .field("source", SOURCE)
            .field(
                    "transaction",
                    SchemaBuilder.struct()
                            .optional()
                            .field("id", Schema.STRING_SCHEMA)
                            .build())
            .field("op", Schema.STRING_SCHEMA)
            .field("ts_ms", Schema.OPTIONAL_INT64_SCHEMA)
            .build();

    private Samples() {}

    static Struct row(String payload) {
        return new Struct(ROW)
                .put("id", 7)
                .put("aggregatetype", "order")
                .put("aggregateid", "o-1")
                .put("payload", payload)
                .put("at", 5_000_000L);
    }

    static SourceRecord change(String op, Struct before, Struct after) {
        Struct source = new Struct(SOURCE)
                .put("connector", "postgresql")
                .put("table", "events")
                .put("ts_ms", 1L)
                .put("snapshot", "false");
        SourceRecord record = record(
                ENVELOPE,
                new Struct(ENVELOPE)
                        .put("before", before)
                        .put("after", after)
                        .put("source", source)
                        .put("op", op)
                        .put("ts_ms", 2L));
        record.headers()
                .addList(
                        "same",
                        List.of("id", "at"),
                        SchemaBuilder.array(Schema.STRING_SCHEMA).build());
        return record;
    }

    static SourceRecord insert(String payload) {
        return change("c", null, row(payload));
    }

    static SourceRecord delete() {
        return change("d", row("{}"), null);
    }

    static SourceRecord tombstone() {
        return record(null, null);
    }

    static SourceRecord heartbeat() {
        Schema schema = SchemaBuilder.struct()
                .name("io.debezium.connector.common.Heartbeat")
                .field("ts_ms", Schema.INT64_SCHEMA)
                .build();
        return new SourceRecord(Map.of(), Map.of(), "beat", schema, new Struct(schema).put("ts_ms", 3L));
    }

    private static SourceRecord record(Schema schema, Struct value) {
        return new SourceRecord(Map.of(), Map.of(), TOPIC, KEY, new Struct(KEY).put("id", 7), schema, value);
    }

    /** The options are {@code name=value}, parted by semicolons. */
    static <T extends Transformation<SourceRecord>> T configured(T transform, String options) {
        Map<String, String> map =
                new HashMap<>(Map.of("type", transform.getClass().getName()));
        Stream.of(options.split(";"))
                .filter(option -> !option.isBlank())
                .map(option -> option.strip().split("=", 2))
                .forEach(pair -> map.put(pair[0], pair[1]));
        transform.configure(map);
        return transform;
    }

    /** Topic, partition, timestamp, key, value and headers. */
    static String show(SourceRecord record, boolean schemas) {
        if (record == null) {
            return "dropped";
        }
        try (JsonConverter json = new JsonConverter()) {
            json.configure(Map.of("schemas.enable", schemas), false);
            StringJoiner text = new StringJoiner(" ");
            text.add(record.topic() + "/" + record.kafkaPartition() + "@" + record.timestamp());
            text.add(text(json.fromConnectData("", record.keySchema(), record.key())));
            text.add(text(json.fromConnectData("", record.valueSchema(), record.value())));
            record.headers()
                    .forEach(header -> text.add(
                            header.key() + "=" + text(json.fromConnectData("", header.schema(), header.value()))));
            return text.toString().replace('"', '\'');
        }
    }

    private static String text(byte[] json) {
        return json == null ? "none" : new String(json, UTF_8);
    }
}
