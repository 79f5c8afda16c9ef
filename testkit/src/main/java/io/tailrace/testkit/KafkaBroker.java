package io.tailrace.testkit;

import static java.util.stream.Collectors.joining;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.Uuid;

/** One Kafka broker that is its own controller. It keeps its port and its data across restarts. */
public final class KafkaBroker extends Kafka implements AutoCloseable {
    private final Path home = Folders.create("kafka");
    private final Path properties = home.resolve("server.properties");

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
        super("127.0.0.1:" + Ports.free());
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
                "PLAINTEXT://" + address() + ",CONTROLLER://" + controller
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

    @Override
    public void close() {
        process.kill();
        Folders.delete(home);
    }
}
