package io.tailrace.es.verify;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonParser;
import io.tailrace.testkit.Certificates;
import io.tailrace.testkit.ChildProcess;
import io.tailrace.testkit.Distribution;
import io.tailrace.testkit.ElasticsearchNode;
import io.tailrace.testkit.Folders;
import io.tailrace.testkit.Json;
import io.tailrace.testkit.Kafka;
import io.tailrace.testkit.KafkaBroker;
import io.tailrace.testkit.Ports;
import io.tailrace.testkit.Project;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The command logs in to a cluster that has TLS and security, with no more privileges than the manual lists. */
@Tag("long")
class SecurityIT {
    static final String PASSWORD = "hush-password";
    static final String PLAIN = "org.apache.kafka.common.security.plain.PlainLoginModule required ";

    @Test
    void aPasswordOrAnApiKeyOverTls() {
        Path keys = Folders.create("keys");
        Certificates.create(keys, "node", PASSWORD);
        String sasl = "127.0.0.1:" + Ports.free();
        try (KafkaBroker kafka = new KafkaBroker(Map.of(
                        "listeners", "SASL://" + sasl,
                        "listener.security.protocol.map",
                                "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL:SASL_PLAINTEXT",
                        "sasl.enabled.mechanisms", "PLAIN",
                        "listener.name.sasl.plain.sasl.jaas.config", PLAIN + "user_cdc=\"" + PASSWORD + "\";",
                        "authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
                        "super.users", "User:ANONYMOUS"));
                ElasticsearchNode node = ElasticsearchNode.single(
                        Distribution.underTest(),
                        Map.of(
                                "xpack.security.enabled", "true",
                                "xpack.security.http.ssl.enabled", "true",
                                "xpack.security.http.ssl.keystore.path", "keys/node.p12",
                                "xpack.security.http.ssl.keystore.password", PASSWORD,
                                "indices.cdc.bootstrap.servers", kafka.address()))) {
            node.add(keys, "config/keys");
            node.addUser("admin", PASSWORD, "{cluster: [all], indices: [{names: ['*'], privileges: [all]}]}");
            node.addUser(
                    "checker",
                    PASSWORD,
                    "{indices: [{names: ['*'], privileges: [read, monitor, view_index_metadata, maintenance]}]}");
            addAnalysis(node, keys.resolve("plugin"));
            node.launch();
            ConnectionOptions options = new ConnectionOptions();
            options.url = node.rest().url().replace("http:", "https:");
            options.authorities = keys.resolve("node.pem");
            options.user = "admin";
            RestClient admin = options.open(Duration.ofMinutes(1), name -> PASSWORD);
            node.process()
                    .awaitThat("it answers", () -> admin.get("/_cluster/health").has("status"));
            allow(kafka, "books", AclOperation.READ);
            allow(kafka, "listed", AclOperation.DESCRIBE);
            for (String index : List.of("books", "listed", "hidden")) {
                kafka.createTopic(index, 1);
                admin.send(
                        "PUT",
                        "/" + index,
                        Json.parse("{\"settings\":{\"cdc.topic\":\"{index}\"}}"),
                        JsonParser::skipChildren);
                admin.post("/" + index + "/_doc/1", Json.parse("{}"));
                admin.send(
                        "PUT",
                        "/" + index + "/_settings",
                        Json.parse("{\"cdc.enabled\":true}"),
                        JsonParser::skipChildren);
                admin.post("/" + index + "/_doc/2", Json.parse("{}"));
            }
            String apiKey = admin.post("/_security/api_key", Json.parse("""
                    {"name":"k","role_descriptors":{"r":{"indices":[{"names":["books"],"privileges":["read","manage"]}]}}}"""))
                    .get("encoded")
                    .asText();
            Path client = Folders.write(
                    keys.resolve("client.properties"),
                    "bootstrap.servers=" + sasl
                            + "\nsecurity.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.jaas.config=" + PLAIN
                            + "username=cdc password=\"" + PASSWORD + "\";");
            BiFunction<Map<String, String>, String, String> run = (environment, arguments) -> {
                String output = EsVerify.run(
                                environment,
                                ("--url " + options.url + " --kafka-config " + client + " " + arguments).split(" "))
                        .output();
                assertThat(output).doesNotContain("hush", apiKey);
                return output;
            };
            String trust = "--ca-cert " + options.authorities;
            Map<String, String> password = Map.of("ES_PASSWORD", PASSWORD);

            assertThat(run.apply(password, "--user checker books")).contains("not verified: TLS", "[--ca-cert]");
            assertThat(run.apply(Map.of("ES_PASSWORD", "hush-wrong"), trust + " --user checker books"))
                    .contains("[401]");
            assertThat(run.apply(password, trust + " --user checker --repair books,listed,hidden"))
                    .contains(
                            "books: 2 documents, 1 missing",
                            "books: not repaired",
                            "[403]",
                            "denies reading topic [listed]",
                            "denies reading topic [hidden]");
            assertThat(run.apply(
                            Map.of(),
                            trust + " --api-key-file " + Folders.write(keys.resolve("key"), apiKey + "\n")
                                    + " --repair books"))
                    .contains("books: 2 documents, no differences");

            // A change of key leaves extra keys, which an index that the API key may not see could have.
            BiConsumer<String, String> put =
                    (path, json) -> admin.send("PUT", path, Json.parse(json), JsonParser::skipChildren);
            put.accept("/guest", "{\"settings\":{\"cdc.topic\":\"books\",\"cdc.enabled\":true}}");
            put.accept("/guest/_doc/g", "{}");
            put.accept("/books/_settings", "{\"cdc.pk.column\":\"_index,_id\"}");
            node.process()
                    .awaitThat(
                            "it has sent",
                            () -> admin.get("/guest/_cdc/stats")
                                            .at("/shards/0/checkpoint")
                                            .asInt(-1)
                                    == 0);
            assertThat(run.apply(Map.of("ES_API_KEY", apiKey), trust + " --repair books"))
                    .contains("2 extra", "not repaired: index [guest] has written to the same topic");
        } finally {
            Folders.delete(keys);
        }
    }

    static void allow(Kafka kafka, String topic, AclOperation operation) {
        AclBinding binding = new AclBinding(
                new ResourcePattern(ResourceType.TOPIC, topic, PatternType.LITERAL),
                new AccessControlEntry("User:cdc", "*", operation, AclPermissionType.ALLOW));
        kafka.admin(admin -> admin.createAcls(List.of(binding)).all());
    }

    static void addAnalysis(ElasticsearchNode node, Path folder) {
        Folders.write(
                folder.resolve("plugin-descriptor.properties"),
                "name=analysis\ndescription=Stand-ins\nversion=1\nclassname=StandIns\njava.version=17\nelasticsearch.version="
                        + Distribution.underTest().version());
        Path source = Project.root().resolve("es-verify/src/test/resources/analysis/StandIns.java");
        Path classes = folder.resolveSibling("classes");
        ChildProcess.run(List.of(
                tool("javac"),
                "-proc:none",
                "-cp",
                node.home() + "/lib/*",
                "-d",
                classes.toString(),
                source.toString()));
        ChildProcess.run(List.of(tool("jar"), "cf", folder + "/analysis.jar", "-C", classes.toString(), "."));
        node.add(folder, "plugins/analysis");
    }

    static String tool(String name) {
        return Path.of(Project.java()).resolveSibling(name).toString();
    }
}
