package io.tailrace.pg.cli.security;

import static io.tailrace.pg.cli.Servers.POSTGRES;
import static org.apache.kafka.common.acl.AclOperation.CREATE;
import static org.apache.kafka.common.acl.AclOperation.DESCRIBE_CONFIGS;
import static org.apache.kafka.common.acl.AclOperation.READ;
import static org.apache.kafka.common.acl.AclOperation.WRITE;
import static org.apache.kafka.common.resource.ResourceType.TOPIC;
import static org.apache.kafka.common.resource.ResourceType.TRANSACTIONAL_ID;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.tailrace.pg.cli.monitor.Monitored;
import io.tailrace.testkit.Certificates;
import io.tailrace.testkit.Folders;
import io.tailrace.testkit.PgCapture;
import io.tailrace.testkit.PluginJars;
import io.tailrace.testkit.PostgresDatabase;
import io.tailrace.testkit.Received;
import io.tailrace.testkit.SlowSnapshot;
import io.tailrace.testkit.TableRows;
import io.tailrace.testkit.TokenServer;
import io.tailrace.testkit.TopicReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The jar against a broker that demands TLS, a login and rights. Each test's user has its database's name. */
class SecuredKafkaIT {
    @AutoClose
    static final SecuredKafka KAFKA = new SecuredKafka();

    @AutoClose
    final Monitored jar = new Monitored();

    final PgCapture capture = jar.capture;
    final PostgresDatabase db = POSTGRES.createDatabase();
    final String user = db.name();
    final Map<String, String> settings = db.connectorSettings();

    @BeforeEach
    void createTableAndUser() {
        db.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
        KAFKA.setPassword(user, "hush-1");
        settings.putAll(Map.of("exactly.once.topic", user + "-positions"));
    }

    @AfterEach
    void noSecretIsInALog() throws IOException {
        try (var files = Files.list(capture.home())) {
            for (Path log : files.filter(file -> file.getFileName().toString().startsWith("log-"))
                    .toList()) {
                assertThat(Files.readString(log)).doesNotContain("hush");
            }
        }
    }

    void awaitRows(int count) {
        try (TopicReader reader = KAFKA.broker.reader(user + ".public.t")) {
            capture.process()
                    .awaitThat(
                            count + " rows arrive",
                            () -> reader.readAll().stream()
                                            .map(row -> row.key())
                                            .distinct()
                                            .count()
                                    == count);
        }
    }

    List<String> problems(String brokers, String... options) {
        String[] arguments = Stream.concat(Stream.of("check", "--bootstrap-servers", brokers), Stream.of(options))
                .toArray(String[]::new);
        PgCapture.Result result = capture.connector(settings).run(arguments);
        assertThat(result.output()).contains("Problems: ");
        return result.output().lines().filter(line -> line.contains("PROBLEM")).toList();
    }

    void allowExactlyOnce() {
        KAFKA.allow(user, TOPIC, WRITE, CREATE, READ, DESCRIBE_CONFIGS);
        KAFKA.allow(user, TRANSACTIONAL_ID, WRITE);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @Tag("long")
    void aRotatedPasswordIsNamedAndReadAgain(boolean exactlyOnce) {
        allowExactlyOnce();
        Path secret = Folders.write(capture.home().resolve("secret"), "hush-1\n");
        settings.putAll(KAFKA.scram(user, "${file:" + secret + "}"));
        settings.putAll(Map.of(
                "exactly.once",
                "" + exactlyOnce,
                "offset.storage",
                "kafka",
                "offset.storage.topic",
                user + "-offsets"));
        capture.connector(settings);
        jar.start(KAFKA.sasl);
        jar.awaitHealthy();
        awaitRows(1);

        KAFKA.setPassword(user, "hush-2");
        capture.process().awaitThat("the failed login is named", () -> {
            db.execute("UPDATE t SET id = id");
            return jar.status(user).path("problem").asText().matches("(?s).*authentication.* failed.*password.*");
        });
        db.execute("INSERT INTO t VALUES (2)");
        assertThat(jar.status(user).get("errors").asInt()).isPositive();

        // A shell that writes the file empties it first.
        Folders.write(secret, "");
        capture.awaitLog("] is empty");
        Folders.write(secret, "hush-2\n");
        awaitRows(2);
        db.awaitCaughtUp(user);
        jar.awaitHealthy();
    }

    @Test
    @Tag("long")
    void aSnapshotOutlastsARotation() {
        allowExactlyOnce();
        Path secret = Folders.write(capture.home().resolve("secret"), "hush-1");
        db.execute("DROP TABLE t");
        try (SlowSnapshot snapshot = new SlowSnapshot(db, KAFKA.broker)) {
            settings.putAll(snapshot.settings());
            settings.putAll(KAFKA.scram(user, "${file:" + secret + "}"));
            settings.put("exactly.once", "true");
            capture.connector(settings);
            jar.start(KAFKA.sasl);
            snapshot.awaitProgress();

            KAFKA.setPassword(user, "hush-2");
            JsonNode refused = jar.awaitStatus(
                    user, status -> status.path("state").asText().matches("reconnecting|failed"));
            assertThat(refused.get("state").asText()).isEqualTo("reconnecting");
            assertThat(capture.process().log()).doesNotContain("in-sync replicas");
            capture.awaitLog("check the user name and password");
            Folders.write(secret, "hush-2");

            List<Received> records = snapshot.finish();
            assertThat(TableRows.replayed(db, "t", records).equals(TableRows.of(db, "t")))
                    .isTrue();
        }
    }

    @Test
    @Tag("long")
    void aClientCertificateIsReadAgainAndEachFaultOfTlsHasItsOwnMessage() throws IOException {
        assertThat(problems(KAFKA.mutual)).singleElement().asString().contains("speaks TLS", "SSL or SASL_SSL");
        assertThat(capture.run("run", "--bootstrap-servers", KAFKA.mutual).output())
                .contains("speaks TLS")
                .doesNotContain("OutOfMemory");
        settings.putAll(KAFKA.tls("SSL"));
        assertThat(problems(KAFKA.broker.address())).singleElement().asString().contains("does not speak TLS");

        Certificates.create(capture.home(), "stranger", SecuredKafka.STORE_PASSWORD);
        settings.put("producer.override.ssl.truststore.location", "stranger.pem");
        assertThat(problems(KAFKA.mutual))
                .singleElement()
                .asString()
                .contains("the broker's certificate is not accepted");

        settings.putAll(KAFKA.tls("SSL"));
        settings.put("producer.override.ssl.keystore.location", "stranger.p12");
        settings.put("producer.override.ssl.keystore.password", SecuredKafka.STORE_PASSWORD);
        settings.put("snapshot.mode", "no_data");
        capture.connector(settings);
        jar.start(KAFKA.mutual);
        capture.awaitStreaming();
        db.execute("INSERT INTO t VALUES (2)");
        capture.awaitLog("if the broker demands a client certificate");

        Files.copy(
                KAFKA.keys.resolve("client.p12"),
                capture.home().resolve("stranger.p12"),
                StandardCopyOption.REPLACE_EXISTING);
        awaitRows(1);
    }

    @Test
    void checkNamesEachMissingRightAndTheRightsThatItAsksForAreEnough() {
        settings.putAll(KAFKA.scram(user, "hush-wrong"));
        assertThat(problems(KAFKA.sasl)).singleElement().asString().contains("authentication failed", "password");

        settings.putAll(KAFKA.scram(user, "hush-1"));
        KAFKA.allow(user, TOPIC, WRITE);
        assertThat(problems(KAFKA.sasl)).singleElement().asString().contains("may not create them");
        KAFKA.broker.createTopic(user + ".public.t", 1);
        assertThat(problems(KAFKA.sasl)).isEmpty();

        settings.put("exactly.once", "true");
        KAFKA.broker.createTopic(user + "-positions", 1, Map.of("cleanup.policy", "compact"));
        assertThat(String.join("\n", problems(KAFKA.sasl)))
                .contains("WRITE on the transactional ids with the prefix [" + user + "-positions-]")
                .contains("topic [" + user + ".public.t] on Kafka at [" + KAFKA.sasl
                        + "]: it is denied; grant this client's principal WRITE and DESCRIBE_CONFIGS");
        KAFKA.allow(user, TOPIC, READ, DESCRIBE_CONFIGS);
        KAFKA.allow(user, TRANSACTIONAL_ID, WRITE);
        assertThat(problems(KAFKA.sasl)).isEmpty();
        var transactions = KAFKA.broker.admin(admin -> admin.listTransactions().all());
        assertThat(transactions)
                .noneMatch(transaction -> transaction.transactionalId().startsWith(user + "-"));

        jar.start(KAFKA.sasl);
        awaitRows(1);
    }

    @Test
    @Tag("long")
    void statusSaysThatWritesAreDeniedForAsLongAsTheyAre() {
        settings.putAll(KAFKA.scram(user, "hush-1"));
        settings.put("snapshot.mode", "no_data");
        KAFKA.broker.createTopic(user + ".public.t", 1);
        capture.connector(settings);
        jar.start(KAFKA.sasl);
        capture.awaitStreaming();
        db.execute("INSERT INTO t VALUES (2)");
        capture.awaitLog("waiting, with nothing skipped");

        PgCapture.Result status = capture.run("status", "--bootstrap-servers", KAFKA.sasl);
        assertThat(status.output()).contains("Kafka denies writing to topic [" + user + ".public.t]");
        assertThat(status.exitCode()).isNotZero();

        KAFKA.allow(user, TOPIC, WRITE);
        awaitRows(1);
        jar.awaitHealthy();
    }

    @Test
    @Tag("long")
    void aTokenComesFromTheServerThatTheFileNames() {
        KAFKA.allow(user, TOPIC, WRITE, CREATE);
        settings.putAll(KAFKA.tls("SASL_SSL"));
        Map.of(
                        "sasl.mechanism",
                        "OAUTHBEARER",
                        "sasl.jaas.config",
                        SecuredKafka.MODULES + "oauthbearer.OAuthBearerLoginModule required;",
                        "sasl.login.callback.handler.class",
                        SecuredKafka.MODULES + "oauthbearer.OAuthBearerLoginCallbackHandler",
                        "sasl.oauthbearer.token.endpoint.url",
                        KAFKA.tokens.tokenUrl(),
                        "sasl.oauthbearer.client.credentials.client.id",
                        user,
                        "sasl.oauthbearer.client.credentials.client.secret",
                        "hush-wrong")
                .forEach((name, value) -> settings.put("producer.override." + name, value));
        assertThat(problems(KAFKA.sasl)).singleElement().asString().contains("401");

        settings.put("producer.override.sasl.oauthbearer.client.credentials.client.secret", TokenServer.SECRET);
        assertThat(problems(KAFKA.sasl)).isEmpty();
        jar.start(KAFKA.sasl);
        awaitRows(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @Tag("long")
    void loginsComeFromThePluginPath(boolean exactlyOnce) {
        allowExactlyOnce();
        PluginJars.build(
                capture.home().resolve("plugins/logins.jar"),
                Map.of(
                        "CloudModule",
                        "public class CloudModule extends " + SecuredKafka.MODULES + "scram.ScramLoginModule {}",
                        "CloudPassword",
                        """
                        public class CloudPassword implements org.postgresql.plugin.AuthenticationPlugin {
                            public char[] getPassword(org.postgresql.plugin.AuthenticationRequestType type) {
                                return "hush-role".toCharArray();
                            }
                        }"""));
        db.execute(
                "DO $$ BEGIN CREATE ROLE scram; EXCEPTION WHEN duplicate_object THEN END $$",
                "ALTER ROLE scram LOGIN SUPERUSER PASSWORD 'hush-role'");
        settings.putAll(KAFKA.scram(user, "hush-1"));
        settings.compute("producer.override.sasl.jaas.config", (key, jaas) -> jaas.replaceFirst("\\S+", "CloudModule"));
        settings.putAll(Map.of(
                "database.user",
                "scram",
                "database.authenticationPluginClassName",
                "CloudPassword",
                "exactly.once",
                "" + exactlyOnce));

        assertThat(problems(KAFKA.sasl, "--plugin-path", "plugins")).isEmpty();
        jar.start(KAFKA.sasl, "--plugin-path", "plugins");
        awaitRows(1);
    }
}
