package io.tailrace.testkit;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;

/**
 * A distributed Kafka Connect worker with the built connector zip in its {@code plugin.path}. It logs as its release
 * does, through Log4j 2 or reload4j. Workers on one broker form a cluster, unless they set their own {@code group.id}.
 */
public final class ConnectWorker implements AutoCloseable {
    public static final String CONNECTOR = "io.tailrace.pg.connect.PostgresSourceConnector";

    /** Among a worker's settings, this gives it a temporary folder that it shares. Otherwise it is like a machine of its own. */
    public static final String TMPDIR = "java.io.tmpdir";

    private static final String LOG4J_1 = """
            log4j.rootLogger=WARN,out
            log4j.appender.out=org.apache.log4j.ConsoleAppender
            log4j.appender.out.layout=org.apache.log4j.PatternLayout
            log4j.appender.out.layout.ConversionPattern=%d worker %p %m (%c)%n
            log4j.logger.io.tailrace=INFO
            log4j.logger.org.reflections=ERROR
            """;
    private static final String LOG4J_2 = """
            rootLogger=WARN,out
            appender.out.type=Console
            appender.out.name=out
            appender.out.layout.type=PatternLayout
            appender.out.layout.pattern=%d worker %p %m (%c)%n
            logger.tailrace.name=io.tailrace
            logger.tailrace.level=INFO
            """;

    private final Path home = Folders.create("connect");
    private final String address = "127.0.0.1:" + Ports.free();
    private final Rest rest = new Rest("http://" + address);
    private final Path libraries;
    private final Path temporaryFolder;
    private ChildProcess process;

    /** Starts a worker that stores offsets five times a second, and writes JSON with no schemas. */
    public ConnectWorker(Kafka kafka) {
        this(kafka, Project.version("kafka"), Map.of());
    }

    /**
     * Starts a worker of some release, with these settings on top of the usual ones, and waits until it serves.
     *
     * @param plugins folders of jars, each another plug-in; one named {@code tailrace} joins the connector's own
     */
    public ConnectWorker(Kafka kafka, String version, Map<String, String> overrides, Path... plugins) {
        libraries = libraries(version);
        temporaryFolder = home.resolve(overrides.getOrDefault(TMPDIR, "tmp"));
        Path pluginPath = home.resolve("plugins");
        install(pluginPath, plugins);

        String group = overrides.getOrDefault("group.id", "connect");
        Map<String, String> settings = new HashMap<>();
        settings.put("bootstrap.servers", kafka.address());
        settings.put("listeners", "http://" + address);
        settings.put("group.id", group);
        settings.put("plugin.path", pluginPath.toString());
        settings.put("plugin.discovery", "service_load");
        for (String store : List.of("config", "offset", "status")) {
            settings.put(store + ".storage.topic", group + "-" + store);
            settings.put(store + ".storage.replication.factor", "1");
        }
        settings.put("offset.storage.partitions", "1");
        settings.put("status.storage.partitions", "1");
        for (String part : List.of("key", "value")) {
            settings.put(part + ".converter", "org.apache.kafka.connect.json.JsonConverter");
            settings.put(part + ".converter.schemas.enable", "false");
        }
        settings.put("offset.flush.interval.ms", "200");
        settings.put("scheduled.rebalance.max.delay.ms", "0");
        settings.put("heartbeat.interval.ms", "1000");
        // The worker reads its own topics to their ends at each step, and each read may wait for a fetch.
        settings.put("fetch.max.wait.ms", "50");
        settings.putAll(overrides);
        Folders.writeSettings(home.resolve("worker.properties"), settings);
        Folders.write(home.resolve("config/log4j.properties"), LOG4J_1);
        Folders.write(home.resolve("config/log4j2.properties"), LOG4J_2);
        process = launch();
    }

    private static Path libraries(String version) {
        String runtime = "org.apache.kafka:connect-runtime:" + version;
        return version.startsWith("3.")
                ? MavenArtifacts.libraries(runtime, "org.slf4j:slf4j-reload4j:1.7.36")
                : MavenArtifacts.libraries(
                        runtime,
                        "org.apache.logging.log4j:log4j-slf4j-impl:" + Project.version("log4j"),
                        "org.apache.logging.log4j:log4j-core:" + Project.version("log4j"));
    }

    private static void install(Path pluginPath, Path... plugins) {
        String name = "tailrace-postgres-connector-" + Project.version("tailrace");
        Path zip = Project.root().resolve("pg-capture/connect/target/releases/" + name + ".zip");
        String jar = Path.of(Project.java()).resolveSibling("jar").toString();
        ChildProcess.run(List.of("mkdir", pluginPath.toString()));
        ChildProcess.run(new ProcessBuilder(jar, "xf", zip.toString()).directory(pluginPath.toFile()));
        for (Path plugin : plugins) {
            String folder = plugin.getFileName().toString();
            Path target = pluginPath.resolve(folder.equals("tailrace") ? name : folder);
            ChildProcess.run(List.of("cp", "-R", plugin + "/.", target.toString()));
        }
    }

    private ChildProcess launch() {
        ChildProcess.run(List.of("mkdir", "-p", temporaryFolder.toString()));
        ChildProcess started = ChildProcess.start(
                new ProcessBuilder(
                                Project.java(),
                                "-Xmx256m",
                                "-D" + TMPDIR + "=" + temporaryFolder,
                                "-XX:+UseSerialGC",
                                "-XX:TieredStopAtLevel=1",
                                DebeziumBeans.ON_LOOPBACK,
                                "-cp",
                                "config:" + libraries + "/*",
                                "org.apache.kafka.connect.cli.ConnectDistributed",
                                "worker.properties")
                        .directory(home.toFile()),
                home.resolve("log"));
        // Only a worker that has joined its cluster answers for a connector.
        started.awaitThat(
                "the worker serves",
                () -> rest.send("GET", "/connectors/none/config", "").body().contains("Connector none not found"));
        return started;
    }

    /** What statuses give as its {@code worker_id}. */
    public String id() {
        return address;
    }

    public Rest rest() {
        return rest;
    }

    /** The running process, to kill or to read the log of. */
    public ChildProcess process() {
        return process;
    }

    /** Starts the worker again if it has been killed or stopped, and waits until it serves. */
    public void restart() {
        if (!process.isAlive()) {
            process = launch();
        }
    }

    /** Leaves a worker that has ended with none of its files, as when its container is replaced. */
    public void deleteTemporaryFiles() {
        Folders.delete(temporaryFolder);
    }

    /** Creates or updates the connector that the settings name. Its class is Tailrace's unless they give another. */
    public void put(Map<String, String> settings) {
        Map<String, String> config = new HashMap<>(settings);
        config.putIfAbsent("connector.class", CONNECTOR);
        request("PUT", requireNonNull(config.get("name")) + "/config", Json.write(config));
    }

    /** Makes a request under {@code /connectors/}, again for as long as the cluster rebalances. It must succeed. */
    public void request(String method, String path, String json) {
        Rest.Response[] last = new Rest.Response[1];
        await("the cluster has settled", () -> {
            last[0] = rest.send(method, "/connectors/" + path, json);
            return last[0].status() != 409 && !last[0].body().contains("rebalance");
        });
        if (last[0].status() / 100 != 2) {
            throw new IllegalStateException(method + " " + path + " gave " + last[0]);
        }
    }

    /** The status of a connector's task, which is a missing node while it has none. */
    public JsonNode task(String connector) {
        return rest.get("/connectors/" + connector + "/status").at("/tasks/0");
    }

    /** Waits until a connector's task is in this state. */
    public void awaitTask(String connector, String state) {
        await(
                "the task of [" + connector + "] is " + state,
                () -> task(connector).path("state").asText().equals(state));
    }

    /** Waits until the log shows that a connector has begun to stream. */
    public void awaitStreaming(String connector) {
        awaitLog("[" + connector + "] streaming from slot");
    }

    public void awaitLog(String text) {
        await("the log has [" + text + "]", () -> process.log().contains(text));
    }

    /** Waits for a condition, and fails with the log's end if it does not come. */
    public void await(String what, Callable<Boolean> condition) {
        process.awaitThat(what, condition);
    }

    @Override
    public void close() {
        process.kill();
        Folders.delete(home);
    }
}
