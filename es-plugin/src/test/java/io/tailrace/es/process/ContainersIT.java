package io.tailrace.es.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tailrace.testkit.Distribution;
import io.tailrace.testkit.Kafka;
import io.tailrace.testkit.PgCapture;
import io.tailrace.testkit.Project;
import io.tailrace.testkit.Rest;
import io.tailrace.testkit.TopicReader;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.Network;
import org.testcontainers.containers.wait.strategy.Wait;
import org.testcontainers.images.builder.ImageFromDockerfile;
import org.testcontainers.kafka.KafkaContainer;
import org.testcontainers.lifecycle.Startables;

/** The record scenarios on the official images, and what only a full Elasticsearch has. Run by {@code -Pcontainers}. */
@Tag("containers")
class ContainersIT extends RecordScenarios<Kafka> {
    private static final String BROKER_IN_NETWORK = "kafka:19092";

    private static KafkaContainer broker;
    private static GenericContainer<?> elasticsearch;
    private static GenericContainer<?> postgres;

    ContainersIT() {
        super(new Servers<>(
                new Kafka(broker.getBootstrapServers()),
                BROKER_IN_NETWORK,
                new Rest("http://" + elasticsearch.getHost() + ":" + elasticsearch.getMappedPort(9200)),
                elasticsearch::getLogs));
    }

    @BeforeAll
    static void startContainers() {
        assumeTrue(DockerClientFactory.instance().isDockerAvailable(), "there is no Docker engine to run containers");
        Distribution distribution = Distribution.underTest();
        ImageFromDockerfile withPlugin = new ImageFromDockerfile()
                .withFileFromPath("plugin.zip", distribution.pluginZip())
                .withFileFromString("Dockerfile", """
                        FROM elasticsearch:%s
                        COPY plugin.zip /tmp/plugin.zip
                        RUN bin/elasticsearch-plugin install --batch file:///tmp/plugin.zip
                        """.formatted(distribution.version()));
        broker = new KafkaContainer("apache/kafka:" + Project.version("kafka"))
                .withNetwork(Network.SHARED)
                .withListener(BROKER_IN_NETWORK)
                .withEnv("KAFKA_AUTO_CREATE_TOPICS_ENABLE", "false");
        elasticsearch = new GenericContainer<>(withPlugin)
                .withNetwork(Network.SHARED)
                .withEnv(Map.of(
                        "discovery.type",
                        "single-node",
                        "xpack.security.enabled",
                        "false",
                        "ingest.geoip.downloader.enabled",
                        "false",
                        "ES_JAVA_OPTS",
                        "-Xms1100m -Xmx1100m"))
                .withExposedPorts(9200)
                .waitingFor(Wait.forHttp("/_cluster/health?wait_for_status=yellow")
                        .withStartupTimeout(Duration.ofMinutes(3)));
        postgres = new GenericContainer<>("postgres:18")
                .withEnv("POSTGRES_PASSWORD", "tailrace")
                .withCommand("postgres", "-c", "wal_level=logical")
                .withExposedPorts(5432)
                .waitingFor(Wait.forLogMessage(".*ready to accept connections.*", 2));
        Startables.deepStart(broker, elasticsearch, postgres).join();
    }

    @AfterAll
    static void stopContainers() {
        Stream.of(elasticsearch, postgres, broker).filter(Objects::nonNull).forEach(GenericContainer::stop);
    }

    @Test
    void painlessScriptsAreCaptured() {
        TestIndex index = capturedIndex(1);
        rest.post(index.path("/_update/1"), "{\"script\":\"ctx._source.n++\",\"upsert\":{\"n\":1}}");
        rest.post(index.path("/_update/1"), "{\"script\":\"ctx.op = 'noop'\"}");
        rest.post(index.path("/_update/1?refresh"), "{\"script\":\"ctx._source.n++\"}");
        rest.post(index.path("/_update_by_query"), "{\"script\":\"ctx._source.n *= 10\"}");
        rest.post(index.path("/_update/1"), "{\"script\":\"ctx.op = 'delete'\"}");
        assertThat(index.delivered())
                .map(RecordScenarios::summary)
                .containsExactly("1 1 {\"n\":1}", "1 2 {\"n\":2}", "1 2 {\"n\":20}", "1 0 {\"_id\":\"1\"}");
    }

    @Test
    void hotKeysArriveInOrder() {
        Ledger ledger = new Ledger(capturedIndex(4, "number_of_shards", 2));
        ledger.underLoad(8, () -> ledger.awaitMore(5000));
        ledger.assertDelivered();
    }

    @Test
    void postgresPublishesToTheSameBroker() throws IOException, InterruptedException {
        String name = newName();
        String topic = name + ".public." + name;
        kafka.createTopic(topic, 1);
        sql("CREATE TABLE " + name + " (id int PRIMARY KEY); INSERT INTO " + name + " VALUES (1)");
        try (PgCapture capture = new PgCapture();
                TopicReader reader = kafka.reader(topic)) {
            capture.connector(Map.of(
                    "name",
                    name,
                    "topic.prefix",
                    name,
                    "slot.name",
                    name,
                    "publication.name",
                    name,
                    "table.include.list",
                    "public." + name,
                    "database.hostname",
                    postgres.getHost(),
                    "database.port",
                    postgres.getMappedPort(5432).toString(),
                    "database.user",
                    "postgres",
                    "database.password",
                    "tailrace",
                    "database.dbname",
                    "postgres"));
            capture.start("run", "--bootstrap-servers", kafka.address());
            capture.awaitStreaming();
            sql("INSERT INTO " + name + " VALUES (2)");
            assertThat(reader.awaitDistinct(2))
                    .map(record -> record.json().get("op").asText())
                    .containsExactly("r", "c");
        }
    }

    private static void sql(String statement) throws IOException, InterruptedException {
        var result = postgres.execInContainer("psql", "-U", "postgres", "-c", statement);
        assertThat(result.getExitCode()).as(result.getStderr()).isZero();
    }
}
