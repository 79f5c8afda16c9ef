package io.tailrace.testkit;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/**
 * A scenario of {@code testkit/conformance}: SQL, and the records that Debezium's consumers expect of it, for each topic
 * and key in order. Start a connector with {@link #settings}, wait until it streams, call {@link #play}, and stop the
 * connector before {@link #close}. Scenarios share a database's name, so a server runs one at a time.
 *
 * <p>A record may have more fields, headers and schema entries than the expected one, and {@code "<any>"} matches any
 * value.
 */
public final class Conformance implements AutoCloseable {
    /** Every scenario. */
    public static final List<String> SCENARIOS =
            List.of("basics", "identity", "types", "flatten", "outbox", "transactions");

    private static final String ANY = "<any>";

    private final Path folder;
    private final PostgresServer postgres;
    private final PostgresDatabase database;
    private final Map<String, List<JsonNode>> expected;
    private final Map<String, TopicReader> readers = new HashMap<>();

    /** How many records earlier scenarios left in each topic. */
    private final Map<String, Integer> earlier = new HashMap<>();

    /** Creates the scenario's database. */
    public Conformance(String scenario, PostgresServer postgres, Kafka kafka) {
        this.folder = Project.root().resolve("testkit/conformance").resolve(scenario);
        this.postgres = postgres;
        this.expected = read("expected.jsonl")
                .lines()
                .map(Json::parse)
                .collect(groupingBy(record -> record.get("topic").asText()));
        Set<String> existing = kafka.admin(admin -> admin.listTopics().names());
        for (String topic : expected.keySet()) {
            TopicReader reader = kafka.reader(topic);
            readers.put(topic, reader);
            earlier.put(topic, existing.contains(topic) ? reader.readAll().size() : 0);
        }
        this.database = postgres.createDatabase("sourcedb");
        database.execute(read("setup.sql"));
    }

    /** Whether the server has what the scenario needs: two have multiranges, or keys on partitioned tables. */
    public static boolean runsOn(String scenario, PostgresServer postgres) {
        return postgres.majorVersion() >= 14 || !List.of("identity", "types").contains(scenario);
    }

    /** The connector's settings as a user of Debezium wrote them, with its name and the server's port. */
    public Map<String, String> settings() {
        JsonNode connector = Json.parse(read("connector.json"));
        Map<String, String> settings = new LinkedHashMap<>();
        settings.put("name", connector.get("name").asText());
        connector
                .get("config")
                .properties()
                .forEach(key -> settings.put(key.getKey(), key.getValue().asText()));
        settings.put("database.port", Integer.toString(postgres.port()));
        return settings;
    }

    /** Makes the changes, waits until the slot is confirmed past them, and throws unless the records match. */
    public void play() {
        database.execute(read("changes.sql").lines().toArray(String[]::new));
        database.awaitCaughtUp(requireNonNull(settings().get("slot.name")));
        expected.forEach(this::checkTopic);
    }

    private void checkTopic(String topic, List<JsonNode> records) {
        Function<JsonNode, JsonNode> payload =
                record -> record.get("key").has("payload") ? record.at("/key/payload") : record.get("key");
        // Keys that cannot be foreseen leave only the order of the whole topic.
        boolean keyed = records.stream()
                .noneMatch(record -> payload.apply(record).toString().contains(ANY));
        Function<JsonNode, String> key = record -> keyed ? payload.apply(record).toString() : "";
        List<Received> all = requireNonNull(readers.get(topic)).readAll();
        Map<String, List<JsonNode>> actual =
                Received.withoutRepeats(all.subList(requireNonNull(earlier.get(topic)), all.size())).stream()
                        .map(Conformance::asJson)
                        .collect(groupingBy(key));
        Map<String, List<JsonNode>> wanted = records.stream().collect(groupingBy(key));
        checkEqual(topic + " keys", wanted.keySet(), actual.keySet());
        wanted.forEach((id, ofKey) -> {
            List<JsonNode> found = requireNonNull(actual.get(id));
            checkEqual(topic + id + " records", ofKey.size(), found.size());
            for (int i = 0; i < ofKey.size(); i++) {
                checkRecord(topic + id + "#" + i, ofKey.get(i).deepCopy(), found.get(i));
            }
        });
    }

    private static void checkRecord(String path, ObjectNode expected, JsonNode actual) {
        for (JsonNode header : expected.remove("headers")) {
            String name = header.get(0).asText();
            checkHas(
                    path + "/headers/" + name,
                    header.get(1),
                    actual.get("headers").path(name));
        }
        checkHas(path, expected, actual);
    }

    private static JsonNode asJson(Received record) {
        return Json.parse("{\"topic\":\"%s\",\"key\":%s,\"value\":%s,\"headers\":%s}"
                .formatted(record.topic(), record.key(), record.value(), Json.write(record.headers())));
    }

    private static void checkHas(String path, JsonNode expected, JsonNode actual) {
        if (actual.isMissingNode()) {
            throw new AssertionError(path + " is missing");
        }
        if (expected.isObject()) {
            expected.properties()
                    .forEach(member ->
                            checkHas(path + "/" + member.getKey(), member.getValue(), actual.path(member.getKey())));
        } else if (path.endsWith("/fields")) {
            Set<JsonNode> names =
                    expected.valueStream().map(field -> field.get("field")).collect(toSet());
            checkEach(
                    path,
                    expected,
                    actual.valueStream()
                            .filter(field -> names.contains(field.get("field")))
                            .toList());
        } else if (expected.isArray()) {
            checkEach(path, expected, actual.valueStream().toList());
        } else if (expected.isNumber() && actual.isNumber()) {
            checkEqual(
                    path,
                    expected.decimalValue().stripTrailingZeros(),
                    actual.decimalValue().stripTrailingZeros());
        } else if (!expected.asText().equals(ANY)) {
            checkEqual(path, expected, actual);
        }
    }

    private static void checkEach(String path, JsonNode expected, List<JsonNode> actual) {
        checkEqual(path + " size", expected.size(), actual.size());
        for (int i = 0; i < actual.size(); i++) {
            checkHas(path + "/" + i, expected.get(i), actual.get(i));
        }
    }

    private static void checkEqual(String path, Object expected, Object actual) {
        if (!expected.equals(actual)) {
            throw new AssertionError(path + ": expected " + expected + ", but found " + actual);
        }
    }

    private String read(String name) {
        try {
            return Files.readString(folder.resolve(name));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Drops the database, with its slot, once the connector has left it. */
    @Override
    public void close() {
        readers.values().forEach(TopicReader::close);
        PostgresDatabase admin = postgres.database("postgres");
        admin.await("SELECT count(*) = 0 FROM pg_stat_activity WHERE datname = 'sourcedb'");
        admin.execute("DROP DATABASE sourcedb", "DROP ROLE IF EXISTS reader");
    }
}
