package io.tailrace.testkit;

import static java.util.stream.Collectors.joining;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigResource;

/** One Kafka broker that is its own controller. It keeps its port and its data across restarts. */
public final class KafkaBroker implements AutoCloseable {
    private final Path home = Folders.create("kafka");
    private final Path properties = home.resolve("server.properties");
    private final String address = "127.0.0.1:" + Ports.free();
    private final Path libraries = MavenArtifacts.libraries(
            "org.apache.kafka:kafka_2.13:" + Project.version("kafka"),
            "org.apache.logging.log4j:log4j-slf4j-impl:" + Project.version("log4j"),
            "org.apache.logging.log4j:log4j-core:" + Project.version("log4j"));
    private ChildProcess process;

    /** Starts a broker that creates topics, of one partition, at their first use. */
    public KafkaBroker() {
        this(Map.of());
    }

    /** Starts a broker with these settings on top of the usual ones, and waits until it serves. Listeners are added to its own. */
    public KafkaBroker(Map<String, String> overrides) {
        String controller = "127.0.0.1:" + Ports.free();
        Map<String, String> settings = new HashMap<>();
        settings.put("process.roles", "broker,controller");
        settings.put("node.id", "1");
        settings.put("controller.quorum.voters", "1@" + controller);
        settings.put("controller.listener.names", "CONTROLLER");

        settings.put("log.dirs", home.resolve("data").toString());
        settings.put("offsets.topic.replication.factor", "1");
        settings.put("offsets.topic.num.partitions", "1");
        settings.put("transaction.state.log.replication.factor", "1");
        settings.put("transaction.state.log.min.isr", "1");
        settings.put("transaction.state.log.num.partitions", "1");
        settings.put("group.initial.rebalance.delay.ms", "0");
        settings.put("log.cleaner.dedupe.buffer.size", "2097152");
        // A killed broker may register again once its old session has ended.
        settings.put("broker.session.timeout.ms", "6000");
        settings.put("broker.heartbeat.interval.ms", "500");
        settings.putAll(overrides);
        settings.put(
                "listeners",
                "PLAINTEXT://" + address + ",CONTROLLER://" + controller
                        + (overrides.containsKey("listeners") ? "," + overrides.get("listeners") : ""));
        Folders.write(
                properties,
                settings.entrySet().stream()
                        .map(setting -> setting.getKey() + "=" + setting.getValue())
                        .collect(joining("\n")));
        String clusterId = Uuid.randomUuid().toString();
        ChildProcess.run(java("kafka.tools.StorageTool", "format", "-t", clusterId, "-c", properties.toString()));
        process = launch();
    }

    /** The value for {@code bootstrap.servers}. */
    public String address() {
        return address;
    }

    /** The running process, to kill, stop or pause. */
    public ChildProcess process() {
        return process;
    }

    /** Starts the broker again if it has been killed or stopped, and waits until it serves. */
    public void restart() {
        if (!process.isAlive()) {
            process = launch();
        }
    }

    private ChildProcess launch() {
        ChildProcess started =
                ChildProcess.start(new ProcessBuilder(java("kafka.Kafka", properties.toString())), home.resolve("log"));
        started.awaitThat(
                "Kafka serves",
                () -> !admin(admin -> admin.describeCluster().nodes()).isEmpty());
        return started;
    }

    private List<String> java(String... mainAndArguments) {
        List<String> command = new ArrayList<>(List.of(Project.java(), "-Xmx1g", "-XX:+UseSerialGC"));
        command.addAll(List.of("-XX:TieredStopAtLevel=1", "-Dlog4j2.level=WARN", "-cp", libraries + "/*"));
        command.addAll(List.of(mainAndArguments));
        return command;
    }

    /** Makes one request with an admin client, and returns its result. */
    public <T> T admin(Function<Admin, KafkaFuture<T>> request) {
        try (Admin admin = Admin.create(Map.of(
                "bootstrap.servers", address,
                "request.timeout.ms", "10000",
                "default.api.timeout.ms", "20000",
                "reconnect.backoff.max.ms", "200"))) {
            return request.apply(admin)
                    .toCompletionStage()
                    .toCompletableFuture()
                    .join();
        }
    }

    /** Creates a topic with the broker's default settings. */
    public void createTopic(String topic, int partitions) {
        createTopic(topic, partitions, Map.of());
    }

    /** Creates a topic with its own settings. */
    public void createTopic(String topic, int partitions, Map<String, String> settings) {
        admin(admin -> admin.createTopics(List.of(new NewTopic(topic, partitions, (short) 1).configs(settings)))
                .all());
    }

    /** Changes one setting of a topic. */
    public void configureTopic(String topic, String name, String value) {
        ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
        AlterConfigOp change = new AlterConfigOp(new ConfigEntry(name, value), AlterConfigOp.OpType.SET);
        admin(admin ->
                admin.incrementalAlterConfigs(Map.of(resource, List.of(change))).all());
    }

    /** A reader of a topic from its beginning. The topic need not exist yet. */
    public TopicReader reader(String topic) {
        return new TopicReader(address, topic);
    }

    @Override
    public void close() {
        process.kill();
        Folders.delete(home);
    }
}
