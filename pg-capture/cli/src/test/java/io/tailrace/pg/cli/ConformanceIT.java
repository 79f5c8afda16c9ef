package io.tailrace.pg.cli;

import static io.tailrace.pg.cli.Servers.KAFKA;
import static io.tailrace.pg.cli.Servers.POSTGRES;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tailrace.testkit.Folders;
import io.tailrace.testkit.Json;
import io.tailrace.testkit.PgCapture;
import io.tailrace.testkit.PostgresDatabase;
import io.tailrace.testkit.Received;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each scenario's SQL must make the records that Debezium's consumers expect, for each topic and key in order. */
class ConformanceIT {
    @AutoClose
    final PgCapture capture = new PgCapture();

    @AfterEach
    void dropDatabase() {
        capture.close();
        PostgresDatabase admin = POSTGRES.database("postgres");
        admin.await("SELECT count(*) = 0 FROM pg_stat_activity WHERE datname = 'sourcedb'");
        admin.execute("DROP DATABASE IF EXISTS sourcedb", "DROP ROLE IF EXISTS reader");
    }

    @ParameterizedTest
    @ValueSource(strings = {"basics", "identity", "types"})
    void scenarioMakesTheExpectedRecords(String scenario) throws Exception {
        // The scenarios have multiranges, and keys on partitioned tables.
        assumeTrue(scenario.equals("basics") || POSTGRES.majorVersion() >= 14);
        String folder = "conformance/" + scenario + "/";
        PostgresDatabase database = POSTGRES.createDatabase("sourcedb");
        database.execute(Servers.resource(folder + "setup.sql"));
        String connector = Servers.resource(folder + "connector.json").replace("5432", "" + POSTGRES.port());
        Folders.write(capture.home().resolve("connectors/scenario.json"), connector);
        capture.start(KAFKA);
        capture.awaitStreaming();

        database.execute(Servers.resource(folder + "changes.sql").lines().toArray(String[]::new));
        database.awaitCaughtUp(Json.parse(connector).at("/config/slot.name").asText());

        Map<String, List<JsonNode>> expected = Servers.resource(folder + "expected.jsonl")
                .lines()
                .map(Json::parse)
                .collect(groupingBy(record -> record.get("topic").asText()));
        expected.forEach((topic, records) -> assertMatches(topic, records));
        assertThat(capture.process().stop()).isZero();
    }

    private static void assertMatches(String topic, List<JsonNode> expected) {
        Function<JsonNode, String> key = record -> record.at("/key/payload").toString();
        Map<String, List<JsonNode>> actual =
                Servers.read(topic).stream().map(ConformanceIT::asJson).collect(groupingBy(key));
        Map<String, List<JsonNode>> wanted = expected.stream().collect(groupingBy(key));
        assertThat(actual.keySet()).as(topic).isEqualTo(wanted.keySet());
        wanted.forEach((id, records) -> {
            assertThat(actual.get(id)).as(topic + id).hasSameSizeAs(records);
            for (int i = 0; i < records.size(); i++) {
                ObjectNode record = records.get(i).deepCopy();
                JsonNode found = actual.get(id).get(i);
                for (JsonNode header : record.remove("headers")) {
                    assertThat(found.get("headers").get(header.get(0).asText())).isEqualTo(header.get(1));
                }
                assertHas(topic + id + "#" + i, record, found);
            }
        });
    }

    private static JsonNode asJson(Received record) {
        return Json.parse("{\"topic\":\"%s\",\"key\":%s,\"value\":%s,\"headers\":%s}"
                .formatted(record.topic(), record.key(), record.value(), Json.write(record.headers())));
    }

    /** The actual value may have more members, and a struct's schema more fields. */
    private static void assertHas(String path, JsonNode expected, JsonNode actual) {
        assertThat(actual.isMissingNode()).as(path + " is missing").isFalse();
        if (expected.isObject()) {
            expected.properties()
                    .forEach(member ->
                            assertHas(path + "/" + member.getKey(), member.getValue(), actual.path(member.getKey())));
        } else if (path.endsWith("/fields")) {
            Set<JsonNode> names =
                    expected.valueStream().map(field -> field.get("field")).collect(toSet());
            assertEach(
                    path,
                    expected,
                    actual.valueStream()
                            .filter(field -> names.contains(field.get("field")))
                            .toList());
        } else if (expected.isArray()) {
            assertEach(path, expected, actual.valueStream().toList());
        } else if (expected.isNumber() && actual.isNumber()) {
            assertThat(actual.decimalValue()).as(path).isEqualByComparingTo(expected.decimalValue());
        } else if (!expected.asText().equals("<any>")) {
            assertThat(actual).as(path).isEqualTo(expected);
        }
    }

    private static void assertEach(String path, JsonNode expected, List<JsonNode> actual) {
        assertThat(actual).as(path).hasSize(expected.size());
        for (int i = 0; i < actual.size(); i++) {
            assertHas(path + "/" + i, expected.get(i), actual.get(i));
        }
    }
}
