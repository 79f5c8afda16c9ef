package io.tailrace.bench.pg;

import static java.util.stream.Collectors.joining;

import io.tailrace.testkit.ChildProcess;
import io.tailrace.testkit.Folders;
import io.tailrace.testkit.MavenArtifacts;
import io.tailrace.testkit.Project;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A program that captures a database into Kafka. */
enum Contender {
    /** The command line, on its default settings, in 192 MB unless the run's options give another heap. */
    TAILRACE {
        @Override
        List<String> install(Path home, String brokers, Map<String, String> connector) {
            write(home.resolve("connector.properties"), connector);
            return List.of(
                    "-jar",
                    Project.root()
                            .resolve("pg-capture/cli/target/pg-capture.jar")
                            .toString(),
                    "run",
                    "--bootstrap-servers",
                    brokers,
                    "connector.properties");
        }
    },

    /** Tailrace's connector, on a worker that is tuned as Debezium's is. */
    TAILRACE_ON_CONNECT {
        @Override
        List<String> install(Path home, String brokers, Map<String, String> connector) {
            Path zip = Project.root()
                    .resolve("pg-capture/connect/target/releases/tailrace-postgres-connector-"
                            + Project.version("tailrace") + ".zip");
            ChildProcess.run(List.of("mkdir", home.resolve("plugins").toString()));
            ChildProcess.run(new ProcessBuilder(
                            Path.of(Project.java()).resolveSibling("jar").toString(), "xf", zip.toString())
                    .directory(home.resolve("plugins").toFile()));
            return worker(
                    home,
                    brokers,
                    connector,
                    Map.of("connector.class", "io.tailrace.pg.connect.PostgresSourceConnector"));
        }
    },

    DEBEZIUM {
        @Override
        List<String> install(Path home, String brokers, Map<String, String> connector) {
            Path jars = MavenArtifacts.libraries(
                    "io.debezium:debezium-connector-postgres:3.7.1.Final",
                    "io.debezium:debezium-connect-plugins:3.7.1.Final");
            ChildProcess.run(List.of("mkdir", home.resolve("plugins").toString()));
            ChildProcess.run(List.of(
                    "ln",
                    "-s",
                    jars.toString(),
                    home.resolve("plugins/debezium").toString()));
            return worker(
                    home,
                    brokers,
                    connector,
                    Map.of(
                            "connector.class", "io.debezium.connector.postgresql.PostgresConnector",
                            "plugin.name", "pgoutput",
                            "max.batch.size", "8192",
                            "max.queue.size", "32768",
                            "poll.interval.ms", "10"));
        }
    };

    /** Among a connector's settings, this marks one for its worker. */
    static final String WORKER = "worker.";

    /** Writes its files, and returns the arguments for {@code java}. */
    abstract List<String> install(Path home, String brokers, Map<String, String> connector);

    /** Does all that comes before the launch. */
    ProcessBuilder prepare(Path home, String brokers, Map<String, String> connector, List<String> jvmOptions) {
        List<String> command = new ArrayList<>(List.of(Project.java()));
        command.addAll(this == TAILRACE ? List.of("-Xmx192m") : List.of());
        command.addAll(this == DEBEZIUM ? List.of() : jvmOptions);
        command.addAll(install(home, brokers, connector));
        return new ProcessBuilder(command).directory(home.toFile());
    }

    private static List<String> worker(
            Path home, String brokers, Map<String, String> connector, Map<String, String> own) {
        Map<String, String> worker = new HashMap<>(Map.of(
                "bootstrap.servers", brokers,
                "listeners", "http://127.0.0.1:0",
                "plugin.path", home.resolve("plugins").toString(),
                "plugin.discovery", "service_load",
                "offset.storage.file.filename", "offsets",
                "producer.batch.size", "524288",
                "producer.linger.ms", "20",
                "producer.compression.type", "lz4"));
        for (String part : List.of("key", "value")) {
            worker.put(part + ".converter", "org.apache.kafka.connect.json.JsonConverter");
            worker.put(part + ".converter.schemas.enable", "false");
        }
        Map<String, String> all = new HashMap<>(own);
        connector.forEach((name, value) -> {
            if (name.startsWith(WORKER)) {
                worker.put(name.substring(WORKER.length()), value);
            } else {
                all.put(name, value);
            }
        });
        write(home.resolve("worker.properties"), worker);
        write(home.resolve("connector.properties"), all);
        Path runtime = MavenArtifacts.libraries(
                "org.apache.kafka:connect-runtime:" + Project.version("kafka"),
                "org.apache.logging.log4j:log4j-slf4j-impl:" + Project.version("log4j"),
                "org.apache.logging.log4j:log4j-core:" + Project.version("log4j"));
        return List.of(
                "-Xms2g",
                "-Xmx2g",
                "-XX:+UseParallelGC",
                "-cp",
                runtime + "/*",
                "org.apache.kafka.connect.cli.ConnectStandalone",
                "worker.properties",
                "connector.properties");
    }

    private static void write(Path file, Map<String, String> settings) {
        Folders.write(file, settings.entrySet().stream().map(Object::toString).collect(joining("\n")));
    }
}
