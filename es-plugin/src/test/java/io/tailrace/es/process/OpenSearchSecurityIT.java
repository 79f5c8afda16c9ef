package io.tailrace.es.process;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.testkit.Certificates;
import io.tailrace.testkit.ChildProcess;
import io.tailrace.testkit.Distribution;
import io.tailrace.testkit.ElasticsearchCluster;
import io.tailrace.testkit.Folders;
import io.tailrace.testkit.KafkaBroker;
import io.tailrace.testkit.MavenArtifacts;
import io.tailrace.testkit.Project;
import io.tailrace.testkit.Received;
import io.tailrace.testkit.Rest;
import io.tailrace.testkit.TopicReader;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Two nodes with OpenSearch's security plugin, in a version for which Maven serves both. */
@Tag("long")
class OpenSearchSecurityIT {
    private static final Distribution VERSION = new Distribution("2.19.4");
    private static final String LOGIN = "log-me-in";
    private static final Map<String, String> ROLES = Map.of(
            "admin",
                    "{cluster_permissions: ['*'], index_permissions: [{index_patterns: ['*'], allowed_actions: ['*']}]}",
            "writer", onMine("write"),
            "operator", "{cluster_permissions: [cluster_monitor]}",
            "watcher", onMine("indices_monitor"),
            "manager", onMine("manage"));

    private static String onMine(String actions) {
        return "{index_permissions: [{index_patterns: [mine], allowed_actions: [" + actions + "]}]}";
    }

    @Test
    void captureWorksAndTheEndpointsNeedTheirPermissions() {
        Path plugin =
                MavenArtifacts.unpacked("org.opensearch.plugin:opensearch-security:" + VERSION.version() + ".0:zip");
        Path config = configFor(plugin);
        try (KafkaBroker kafka = new KafkaBroker();
                ElasticsearchCluster cluster = new ElasticsearchCluster(VERSION, 2, settings(kafka), node -> {
                    node.add(plugin, "plugins/opensearch-security");
                    node.add(config, "config/opensearch-security");
                    node.logInAs("admin", LOGIN);
                })) {
            Rest rest = cluster.node(0).rest();
            kafka.createTopic("events", 1);
            TestIndex index = TestIndex.captured(
                    rest, kafka, "mine", "number_of_shards", 2, "number_of_replicas", 1, "cdc.events.topic", "events");
            TestIndex.captured(rest, kafka, "theirs");
            Ledger ledger = new Ledger(index);
            ledger.writeRandomly(new Random(1), 300, 50);
            ledger.assertDeliveredOnce();
            try (TopicReader events = kafka.reader("events")) {
                events.await(
                        "a resolved marker",
                        all -> all.stream().anyMatch(event -> event.json().has("offsets")));
            }

            Map<String, List<Integer>> statuses = Map.of(
                    "GET /_cdc/stats", List.of(403, 200, 403, 403),
                    "GET /mine/_cdc/stats", List.of(403, 403, 200, 200),
                    "GET /theirs/_cdc/stats", List.of(403, 403, 403, 403),
                    "POST /mine/_cdc/snapshot", List.of(403, 403, 403, 200),
                    "POST /theirs/_cdc/snapshot", List.of(403, 403, 403, 403),
                    "POST /theirs/_cdc/resume", List.of(403, 403, 403, 403));
            statuses.forEach((request, expected) -> {
                String[] parts = request.split(" ", 2);
                assertThat(List.of("writer", "operator", "watcher", "manager"))
                        .as(request)
                        .map(user -> rest.as(user, LOGIN)
                                .send(parts[0], parts[1], "")
                                .status())
                        .isEqualTo(expected);
            });
            index.awaitRecords(ledger.acknowledged().size() + 1);
            assertThat(ledger.assertReplayEqualsIndex()).isNotEmpty();
            Rest manager = rest.as("manager", LOGIN);
            assertThat(manager.post("/mine/_cdc/retire", "{\"keys\":[\"x\"]}")
                            .get("retired")
                            .asInt())
                    .isOne();
            String everything = "{\"query\":{\"match_all\":{}}}";
            assertThat(manager.send("POST", "/mine/_cdc/snapshot", everything).status())
                    .isEqualTo(403);
            assertThat(rest.post("/mine/_cdc/snapshot", everything)
                            .get("documents")
                            .asInt())
                    .isPositive();

            index.set("cdc.paused", true);
            index.put("last", "{}");
            assertThat(rest.as("writer", LOGIN).send("DELETE", "/mine", "").status())
                    .isEqualTo(403);
            assertThat(manager.send("DELETE", "/mine", "").status()).isEqualTo(409);
            index.set("cdc.paused", false);
            manager.delete("/mine");
            assertThat(index.readAll()).map(Received::key).contains("last");
        }
    }

    private static Map<String, String> settings(KafkaBroker kafka) {
        Map<String, String> settings = new HashMap<>(Map.of(
                "indices.cdc.bootstrap.servers", kafka.address(),
                "plugins.security.allow_default_init_securityindex", "true",
                "plugins.security.ssl.transport.resolve_hostname", "false",
                "plugins.security.nodes_dn", "CN=node"));
        for (String store : List.of("keystore", "truststore")) {
            String prefix = "plugins.security.ssl.transport." + store;
            settings.put(
                    prefix + "_filepath",
                    "opensearch-security/" + (store.equals("keystore") ? "node" : "trusted") + ".p12");
            settings.put(prefix + "_type", "PKCS12");
            settings.put(prefix + "_password", LOGIN);
        }
        return settings;
    }

    /** Each user has a role of the same name. */
    private static Path configFor(Path plugin) {
        Path config = Folders.create("security");
        ChildProcess.run(List.of("cp", "-R", plugin + "/config/.", config.toString()));
        String classPath = plugin + "/*:" + VERSION.folder() + "/lib/*";
        String hash = ChildProcess.run(
                        List.of(Project.java(), "-cp", classPath, "org.opensearch.security.tools.Hasher", "-p", LOGIN))
                .lines()
                .filter(line -> line.startsWith("$2"))
                .findFirst()
                .orElseThrow();
        StringBuilder users = new StringBuilder("_meta: {type: internalusers, config_version: 2}\n");
        StringBuilder roles = new StringBuilder("_meta: {type: roles, config_version: 2}\n");
        ROLES.forEach((name, role) -> {
            users.append("%1$s: {hash: '%2$s', opendistro_security_roles: [%1$s]}\n".formatted(name, hash));
            roles.append(name + ": " + role + "\n");
        });
        Folders.write(config.resolve("internal_users.yml"), users.toString());
        Folders.write(config.resolve("roles.yml"), roles.toString());
        Folders.write(config.resolve("roles_mapping.yml"), "_meta: {type: rolesmapping, config_version: 2}\n");

        Certificates.create(config, "node", LOGIN);
        writeTrustStore(config);
        return config;
    }

    /** The security plugin takes no certificate from an entry that has a key. */
    private static void writeTrustStore(Path config) {
        try (OutputStream out = Files.newOutputStream(config.resolve("trusted.p12"))) {
            KeyStore keys = KeyStore.getInstance(config.resolve("node.p12").toFile(), LOGIN.toCharArray());
            KeyStore trusted = KeyStore.getInstance("PKCS12");
            trusted.load(null, null);
            trusted.setCertificateEntry("node", keys.getCertificate("node"));
            trusted.store(out, LOGIN.toCharArray());
        } catch (IOException | GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }
}
