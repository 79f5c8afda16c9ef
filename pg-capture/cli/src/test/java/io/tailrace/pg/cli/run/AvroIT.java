package io.tailrace.pg.cli.run;

import static io.tailrace.pg.cli.Servers.KAFKA;
import static io.tailrace.pg.cli.Servers.POSTGRES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tailrace.testkit.ConnectWorker;
import io.tailrace.testkit.PgCapture;
import io.tailrace.testkit.PostgresDatabase;
import io.tailrace.testkit.Project;
import io.tailrace.testkit.SchemaRegistry;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.DecoderFactory;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Avro through a real registry that demands BACKWARD compatibility, read back with Avro's own library. */
@Tag("long")
class AvroIT {
    static final List<String> EVOLVED = List.of(
            "{\"id\": 1} {\"id\": 1, \"title\": \"Dune\", \"shelf\": 4}",
            "{\"id\": 2} {\"id\": 2, \"title\": \"Emma\", \"shelf\": 5, \"note\": \"worn\", \"copies\": 1}",
            "{\"id\": 3} {\"id\": 3, \"title\": \"Kim\", \"note\": null, \"copies\": 2}",
            "{\"id\": 1} null",
            "{\"id\": 1} tombstone");
    static final List<String> HELD_BACK = List.of(
            "{\"id\": 4} {\"id\": 4, \"title\": \"Secret\", \"note\": null, \"copies\": \"many\"}",
            "{\"id\": 5} {\"id\": 5, \"title\": \"Ulysses\", \"note\": null, \"copies\": \"few\"}");

    @AutoClose
    final SchemaRegistry registry = new SchemaRegistry();

    final PostgresDatabase db = POSTGRES.createDatabase();
    final Map<String, String> settings = db.connectorSettings();
    final String topic = db.name() + ".public.books";

    @BeforeEach
    void createTable() {
        db.execute("CREATE TABLE books (id int PRIMARY KEY, title text NOT NULL, shelf int)");
        db.execute("INSERT INTO books VALUES (1, 'Dune', 4)");
        KAFKA.createTopic(topic, 1);
        settings.putAll(registry.avro("key.converter"));
        settings.putAll(registry.avro("value.converter"));
    }

    @Test
    void onTheCommandLineAnOutageIsWaitedOutAndARefusedSchemaLosesNothing() throws IOException {
        try (PgCapture capture = new PgCapture()) {
            Path plugins = Files.createDirectory(capture.home().resolve("plugins"));
            Files.createSymbolicLink(plugins.resolve("avro"), SchemaRegistry.converter());
            String[] run = {"run", "--bootstrap-servers", KAFKA.address(), "--plugin-path", "plugins"};
            capture.connector(settings).start(run);
            capture.awaitLog("[key.converter] cannot reach a service");
            registry.start();
            capture.awaitStreaming();
            evolve();

            breakCompatibility();
            assertThat(capture.process().awaitExit()).isOne();
            assertThat(capture.process().log())
                    .contains("[value.converter] failed on a record of [public.books] at [", "Incompatible")
                    .doesNotContain("Secret");
            assertThat(read()).isEqualTo(EVOLVED);

            registry.allowAnything(topic + "-value");
            capture.start(run);
            awaitTheRest();
        }
    }

    @Test
    void onAWorkerARefusedSchemaLosesNothing() {
        registry.start();
        try (ConnectWorker worker = new ConnectWorker(
                KAFKA,
                Project.version("kafka"),
                Map.of("group.id", "avro", "plugin.discovery", "hybrid_warn"),
                SchemaRegistry.converter())) {
            worker.put(settings);
            worker.awaitStreaming(db.name());
            evolve();

            breakCompatibility();
            worker.awaitTask(db.name(), "FAILED");
            assertThat(worker.task(db.name()).get("trace").asText()).contains("Incompatible");
            assertThat(read()).isEqualTo(EVOLVED);

            registry.allowAnything(topic + "-value");
            worker.request("POST", db.name() + "/restart?includeTasks=true", "");
            awaitTheRest();
        }
    }

    private void evolve() {
        db.execute(
                "ALTER TABLE books ADD note text, ADD copies int NOT NULL DEFAULT 1",
                "INSERT INTO books VALUES (2, 'Emma', 5, 'worn')",
                "ALTER TABLE books DROP shelf",
                "INSERT INTO books VALUES (3, 'Kim', NULL, 2)",
                "DELETE FROM books WHERE id = 1");
        db.awaitCaughtUp(db.name());
        assertThat(read()).isEqualTo(EVOLVED);
    }

    private void breakCompatibility() {
        db.execute(
                "ALTER TABLE books ALTER copies DROP DEFAULT, ALTER copies TYPE text",
                "INSERT INTO books VALUES (4, 'Secret', NULL, 'many')",
                "INSERT INTO books VALUES (5, 'Ulysses', NULL, 'few')");
    }

    private void awaitTheRest() {
        await().atMost(Duration.ofMinutes(2))
                .untilAsserted(() -> assertThat(read())
                        .startsWith(EVOLVED.toArray(String[]::new))
                        .endsWith(HELD_BACK.toArray(String[]::new)));
    }

    /** Each record's key and new row, less the reads that follow a migration at a time of their own. */
    private List<String> read() {
        try (KafkaConsumer<byte[], byte[]> consumer = new KafkaConsumer<>(
                Map.of("bootstrap.servers", KAFKA.address(), "auto.offset.reset", "earliest"),
                new ByteArrayDeserializer(),
                new ByteArrayDeserializer())) {
            TopicPartition partition = new TopicPartition(topic, 0);
            consumer.assign(List.of(partition));
            long end = consumer.endOffsets(List.of(partition)).get(partition);
            List<String> rows = new ArrayList<>();
            while (consumer.position(partition) < end) {
                for (ConsumerRecord<byte[], byte[]> record : consumer.poll(Duration.ofMillis(100))) {
                    GenericRecord value = record.value() == null ? null : decode(record.value());
                    if (value == null
                            || !((GenericRecord) value.get("source"))
                                    .get("snapshot")
                                    .toString()
                                    .equals("incremental")) {
                        rows.add(decode(record.key()) + " " + (value == null ? "tombstone" : value.get("after")));
                    }
                }
            }
            return rows;
        }
    }

    private GenericRecord decode(byte[] framed) {
        assertThat(framed[0]).isZero();
        Schema schema = new Schema.Parser()
                .parse(registry.schema(ByteBuffer.wrap(framed).getInt(1)));
        try {
            return new GenericDatumReader<GenericRecord>(schema)
                    .read(null, DecoderFactory.get().binaryDecoder(framed, 5, framed.length - 5, null));
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }
}
