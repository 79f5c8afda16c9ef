package io.tailrace.pg.connect;

import static io.tailrace.pg.connect.Servers.Brokers.KAFKA;
import static io.tailrace.pg.connect.Servers.Brokers.read;
import static io.tailrace.pg.connect.Servers.POSTGRES;
import static io.tailrace.pg.connect.Servers.Workers.WORKER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tailrace.testkit.ConnectWorker;
import io.tailrace.testkit.KafkaBroker;
import io.tailrace.testkit.KeyChanges;
import io.tailrace.testkit.PostgresDatabase;
import io.tailrace.testkit.PostgresServer;
import io.tailrace.testkit.Project;
import io.tailrace.testkit.Received;
import io.tailrace.testkit.TopicReader;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Transforms, brokers and pauses that stand between a record and its offset. */
@Tag("long")
class ObstaclesIT {
    static final String KAFKAS = "org.apache.kafka.connect.transforms.";

    final PostgresDatabase db = POSTGRES.createDatabase();
    final String name = db.name();
    final String topic = name + ".public.t";
    final String heartbeats = "__debezium-heartbeat." + name;
    final Map<String, String> settings = db.connectorSettings();

    @BeforeEach
    void createTable() {
        db.execute("CREATE TABLE t (id int PRIMARY KEY, note text)");
    }

    @Test
    void theSlotPassesRecordsThatATransformDrops() {
        db.execute("INSERT INTO t VALUES (1)");
        transform("Filter");
        onlyFor(topic);
        start();
        db.execute("INSERT INTO t VALUES (2)");
        db.awaitCaughtUp(name);

        assertThat(WORKER.rest()
                        .get("/connectors/" + name + "/offsets")
                        .at("/offsets/0/offset/snapshot")
                        .asText())
                .isEqualTo("done");
        assertThat(read(topic)).isEmpty();
        assertThat(read(heartbeats).get(0).key()).isEqualTo("{\"serverName\":\"" + name + "\"}");
        WORKER.request("DELETE", name, "");
    }

    @Test
    void anExactlyOnceWorkerPassesLargeAndManyDroppedRecords() {
        db.execute("CREATE TABLE kept (id int PRIMARY KEY)");
        transform("Filter");
        onlyFor(topic);
        Map<String, String> exactlyOnce = Map.of("group.id", "once", "exactly.once.source.support", "enabled");
        try (ConnectWorker worker = new ConnectWorker(KAFKA, Project.version("kafka"), exactlyOnce)) {
            worker.put(settings);
            worker.awaitStreaming(name);
            db.awaitCaughtUp(name);
            db.execute("INSERT INTO t VALUES (0, repeat('x', 10000))");
            db.awaitCaughtUp(name);
            db.execute("INSERT INTO t SELECT i, repeat('x', 1000) FROM generate_series(1, 20000) i;"
                    + " INSERT INTO kept VALUES (1)");
            db.awaitCaughtUp(name);
            assertThat(read(name + ".public.kept")).hasSize(1);
        }
    }

    @ParameterizedTest
    @CsvSource({"ExtractField$Key, field, id, fail on", "RegexRouter, regex, .*, route"})
    void transformsThatMistreatHeartbeatsGetNone(String type, String key, String value, String problem) {
        transform(type);
        settings.put("transforms.x." + key, value);
        if (key.equals("regex")) {
            settings.put("transforms.x.replacement", topic);
        }
        start();
        WORKER.awaitLog("[" + name + "] the transforms " + problem + " heartbeats");
        db.execute("INSERT INTO t VALUES (1)");
        try (TopicReader reader = KAFKA.reader(topic)) {
            reader.awaitDistinct(1);

            // This is the remedy that the warning gives.
            onlyFor(heartbeats);
            settings.put("transforms.x.negate", "true");
            WORKER.put(settings);
            db.awaitCaughtUp(name);
            assertThat(reader.readAll()).hasSize(1);
        }
        WORKER.request("DELETE", name, "");
    }

    @Test
    void nothingOvertakesARecordThatTheBrokerRefuses() {
        KAFKA.createTopic(topic, 1, Map.of("max.message.bytes", "50000"));
        start();
        db.execute("INSERT INTO t SELECT i, repeat('x', CASE i WHEN 2 THEN 60000 ELSE 1 END)"
                + " FROM generate_series(1, 500) i");
        WORKER.awaitTask(name, "FAILED");
        assertThat(WORKER.task(name).get("trace").asText()).contains("RecordTooLargeException");
        assertThat(read(topic)).hasSize(1);

        KAFKA.configureTopic(topic, "max.message.bytes", "1000000");
        WORKER.request("POST", name + "/tasks/0/restart", "");
        db.awaitCaughtUp(name);
        assertThat(Received.withoutRepeats(read(topic))).hasSize(500);
        WORKER.request("DELETE", name, "");
    }

    @Test
    void aPausedTaskHoldsLittleAndKeepsItsConnection() {
        if (POSTGRES.majorVersion() >= 12) {
            db.execute("ALTER DATABASE " + name + " SET wal_sender_timeout = '4s'");
        }
        settings.put("producer.override.compression.type", "lz4");
        start();
        String walsender = "SELECT active_pid FROM pg_replication_slots WHERE slot_name = '" + name + "'";
        String pid = db.text(walsender);
        WORKER.request("PUT", name + "/pause", "");
        WORKER.awaitTask(name, "PAUSED");
        // More than the worker's heap.
        db.execute("INSERT INTO t SELECT i, repeat('x', 100000) FROM generate_series(1, 4000) i");
        db.await("SELECT now() > timestamptz '" + db.text("SELECT now()") + "' + interval '12s'");
        assertThat(db.text(walsender)).isEqualTo(pid);

        WORKER.request("PUT", name + "/resume", "");
        db.awaitCaughtUp(name);
        try (TopicReader reader = KAFKA.reader(topic)) {
            assertThat(reader.readAll()).hasSize(4000);
        }
        WORKER.request("DELETE", name, "");
    }

    @Test
    void aHeartbeatTopicThatIsMissingIsNamed() {
        try (KafkaBroker kafka = new KafkaBroker(Map.of("auto.create.topics.enable", "false"));
                ConnectWorker worker = new ConnectWorker(kafka);
                TopicReader reader = kafka.reader(topic)) {
            kafka.createTopic(topic, 1);
            worker.put(settings);
            worker.awaitLog("has not acknowledged a record for topic [" + heartbeats + "]");
            db.execute("INSERT INTO t VALUES (1)");

            kafka.createTopic(heartbeats, 1);
            List<Received> records = reader.awaitDistinct(1);
            assertThat(records).extracting(KeyChanges::summary).containsExactly("c 1");
        }
    }

    void transform(String type) {
        settings.put("transforms", "x");
        settings.put("transforms.x.type", KAFKAS + type);
    }

    void onlyFor(String wanted) {
        settings.put("transforms.x.predicate", "p");
        settings.put("predicates", "p");
        settings.put("predicates.p.type", KAFKAS + "predicates.TopicNameMatches");
        settings.put("predicates.p.pattern", wanted);
    }

    void start() {
        WORKER.put(settings);
        WORKER.awaitStreaming(name);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "0"})
    void aFastShutdownDoesNotWaitForOffsetsToBeStored(String heartbeatInterval) {
        try (PostgresServer server = new PostgresServer();
                ConnectWorker worker = new ConnectWorker(
                        KAFKA,
                        Project.version("kafka"),
                        Map.of("group.id", "shutdown" + heartbeatInterval, "offset.flush.interval.ms", "600000"))) {
            PostgresDatabase own = server.createDatabase("shutdown" + heartbeatInterval);
            own.execute("CREATE TABLE t (id int PRIMARY KEY)");
            Map<String, String> ownSettings = own.connectorSettings();
            ownSettings.put("heartbeat.interval.ms", heartbeatInterval);
            worker.put(ownSettings);
            worker.awaitStreaming(own.name());
            own.execute("INSERT INTO t VALUES (1)");

            assertThat(CompletableFuture.runAsync(server::stop)).succeedsWithin(Duration.ofSeconds(15));
        }
    }

    @Test
    void aSnapshotThatTheWorkerDoesNotDeliverGivesWayToAStatementThatWaitsForItsLock() {
        db.execute("INSERT INTO t SELECT i, repeat('x', 100000) FROM generate_series(1, 1000) i");
        try (HandDrivenTask task = new HandDrivenTask(settings, Map.of())) {
            task.take(1);
            assertThat(db.rows("SELECT mode FROM pg_locks WHERE relation = 't'::regclass"))
                    .isNotEmpty();
            db.execute("SET lock_timeout = '20s'", "ALTER TABLE t ADD later int");
        }
    }

    @Test
    void aTaskWhoseEngineHasEndedLeavesNoKafkaClientBehind() throws InterruptedException {
        db.execute("INSERT INTO t VALUES (1)");
        settings.putAll(
                Map.of("snapshot.mode", "initial_only", "producer.override.bootstrap.servers", KAFKA.address()));
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        try (HandDrivenTask task = new HandDrivenTask(settings, Map.of())) {
            task.take(1);
            HandDrivenTask.awaitEngineEnded(name);
            task.poll();
        }
        await().untilAsserted(() -> assertThat(Thread.getAllStackTraces().keySet())
                .filteredOn(thread -> !before.contains(thread))
                .map(Thread::getName)
                .noneMatch(thread -> thread.startsWith("kafka-admin-client")));
    }
}
