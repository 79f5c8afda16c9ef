package io.tailrace.pg.connect.internal.records;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tailrace.core.ChangeEvent;
import io.tailrace.core.Event;
import io.tailrace.core.Position;
import io.tailrace.core.format.Format;
import io.tailrace.core.format.OutboundRecord;
import io.tailrace.pg.connect.internal.pipeline.Pipeline;
import io.tailrace.pg.connect.internal.pipeline.PipelineSettings;
import io.tailrace.pg.internal.config.ConnectorConfig;
import io.tailrace.pg.internal.format.Formats;
import io.tailrace.pg.internal.run.Connector;
import io.tailrace.pg.internal.state.OffsetFile;
import io.tailrace.testkit.InstantSink;
import io.tailrace.testkit.Json;
import io.tailrace.testkit.PostgresDatabase;
import io.tailrace.testkit.PostgresServer;
import io.tailrace.testkit.TypeSamples;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Connect's records through its JSON converter are the records that the engine writes by itself. */
class SourceRecordsIT {
    static final Pattern FLOAT = Pattern.compile("(?<=[:,\\[])-?\\d+\\.\\d+(E[+-]\\d+)?(?=[,\\]}])");
    static final String SCHEMAS = "key.converter.schemas.enable=true value.converter.schemas.enable=true ";
    static final String FLATTENED = "transforms=flat transforms.flat.type=io.debezium.transforms.ExtractNewRecordState";
    static final List<String> MODES = List.of(
            SCHEMAS + "provide.transaction.metadata=true skipped.operations=none heartbeat.interval.ms=200"
                    + " message.prefix.include.list=.* column.mask.with.3.chars=public.odd.secret",
            SCHEMAS
                    + "decimal.handling.mode=double time.precision.mode=connect binary.handling.mode=hex hstore.handling.mode=map",
            SCHEMAS + "decimal.handling.mode=string time.precision.mode=isostring binary.handling.mode=base64-url-safe"
                    + " interval.handling.mode=string",
            "time.precision.mode=microseconds binary.handling.mode=base64 money.fraction.digits=0",
            "time.precision.mode=nanoseconds",
            "time.precision.mode=adaptive_time_microseconds",
            "format=binlog",
            FLATTENED);

    final List<String> differences = new CopyOnWriteArrayList<>();
    final Set<String> seen = ConcurrentHashMap.newKeySet();

    @Test
    void bothPathsAgreeOnEveryTypeInEveryMode(@TempDir Path offsets) throws IOException {
        try (PostgresServer postgres = new PostgresServer()) {
            PostgresDatabase db = postgres.createDatabase();
            db.execute(TypeSamples.oracle());
            List<String> tables = new ArrayList<>();
            db.execute(TypeSamples.of(postgres.majorVersion()).stream()
                    .map(fields -> fill(fields, tables))
                    .collect(joining(";")));
            db.execute("""
                    CREATE TABLE odd (id int PRIMARY KEY, secret text, large bytea, list numeric(5,2)[], maybe int,
                        price numeric(5,2) NOT NULL DEFAULT 1.5, day date NOT NULL DEFAULT '2001-02-03');
                    ALTER TABLE odd ALTER large SET STORAGE EXTERNAL;
                    CREATE TABLE keyless (v text); ALTER TABLE keyless REPLICA IDENTITY FULL;
                    CREATE PUBLICATION dbz_publication FOR ALL TABLES""");
            List<Connector> connectors =
                    MODES.stream().map(mode -> start(db, mode, offsets)).toList();
            try {
                connectors.forEach(connector -> assertThat(connector.streaming().join())
                        .as(() -> String.valueOf(connector.outcome().join()))
                        .isTrue());
                // A delete's old row has a stand-in for each NOT NULL column.
                db.execute(
                        tables.stream()
                                .map("DELETE FROM %s WHERE id = 1"::formatted)
                                .collect(joining(";")),
                        """
                        INSERT INTO odd VALUES (1, 'abcdef', repeat('x', 10000)::bytea, '{{1.5},{NaN}}');
                        UPDATE odd SET id = 2; UPDATE odd SET maybe = 1; ALTER TABLE odd ALTER maybe SET NOT NULL;
                        INSERT INTO keyless VALUES ('a'); DELETE FROM keyless; TRUNCATE keyless;
                        SELECT pg_logical_emit_message(true, 'note', 'hello'); DELETE FROM odd""");
                await().atMost(Duration.ofMinutes(2))
                        .until(() -> connectors.stream()
                                        .anyMatch(
                                                connector -> connector.outcome().isDone())
                                || seen.stream()
                                                .filter(mark -> mark.endsWith(" DELETE public.odd"))
                                                .count()
                                        == MODES.size());
            } finally {
                connectors.forEach(Connector::stop);
                connectors.forEach(connector -> connector.outcome().join());
            }
            assertThat(connectors)
                    .allSatisfy(
                            connector -> assertThat(connector.outcome().join()).isEmpty());
            assertThat(differences.stream().limit(10)).isEmpty();
            for (int mode = 0; mode < MODES.size(); mode++) {
                String read = "mode" + mode + " READ public.";
                assertThat(seen).containsAll(tables.stream().map(read::concat).toList());
            }
            assertThat(seen).contains("mode0 EVENT transaction", "mode0 UPDATE public.odd");
        }
    }

    @Test
    @Tag("long")
    void andOnTheTypesOfExtensions(@TempDir Path offsets) {
        try (PostgresServer postgres = PostgresServer.withExtensions()) {
            PostgresDatabase db = postgres.createDatabase();
            db.execute("""
                    CREATE EXTENSION postgis; CREATE EXTENSION vector;
                    CREATE TABLE t (id int PRIMARY KEY, a geometry, b geography, c geometry[], d vector, e halfvec,
                        f sparsevec, g sparsevec(40000), h sparsevec);
                    INSERT INTO t VALUES (1, 'SRID=4326;POINT(1 2)', 'POINT(3 4)', '{"POINT(1 2)"}', '[1,2.5]', '[0.5]',
                        '{1:1.5,3:-2}/5', '{39999:1}/40000', '{1:1}/40000');
                    CREATE PUBLICATION dbz_publication FOR TABLE t""");
            Connector connector = start(db, MODES.get(0), offsets);
            connector.streaming().join();
            connector.stop();

            assertThat(connector.outcome().join()).isEmpty();
            assertThat(seen).contains("mode0 READ public.t");
            assertThat(differences).isEmpty();
        }
    }

    static String fill(List<String> fields, List<String> tables) {
        String type = fields.get(0);
        String table = "t" + tables.size();
        tables.add(table);
        String sql =
                "CREATE TABLE %1$s (id serial PRIMARY KEY, v %2$s NOT NULL, a %2$s[]); INSERT INTO %1$s (v) VALUES "
                                .formatted(table, type)
                        + fields.stream()
                                .skip(3)
                                .map(text -> "($v$" + text + "$v$)")
                                .collect(joining(", "));
        if (!fields.get(2).equals("-")) {
            sql += "; SELECT setseed(0.25); INSERT INTO %s (v) SELECT (%s)::%s FROM generate_series(1, 5)"
                    .formatted(table, fields.get(2), type);
        }
        return type.endsWith("vector") || type.equals("ints")
                ? sql
                : sql + "; UPDATE " + table + " SET a = ARRAY[v, NULL]";
    }

    Connector start(PostgresDatabase db, String mode, Path offsets) {
        String name = "mode" + MODES.indexOf(mode);
        Map<String, String> written = db.connectorSettings();
        written.putAll(Map.of("name", name, "slot.name", name));
        Stream.of(mode.split(" ")).map(setting -> setting.split("=", 2)).forEach(pair -> written.put(pair[0], pair[1]));
        PipelineSettings settings = new PipelineSettings(written);
        ConnectorConfig config = ConnectorConfig.of(settings.engine());
        Pipeline pipeline = new Pipeline(config.format(), settings, getClass().getClassLoader());
        // An option that changes nothing here makes the transform itself run.
        written.put("transforms.flat.add.fields.prefix", "_");
        Function<String, Format<Event>> other = mode.equals(FLATTENED)
                ? new Pipeline(
                        config.format(),
                        new PipelineSettings(written),
                        getClass().getClassLoader())::format
                : stream -> Formats.of(config.format(), stream);
        Connector connector = new Connector(
                config,
                OffsetFile.of(offsets, name),
                (start, wakeUp) -> new Comparing(
                        name, other.apply(start.stream()), pipeline.format(start.stream()), start.position()));
        connector.start();
        return connector;
    }

    /** Less the time of encoding. */
    static String describe(OutboundRecord record) {
        JsonNode value = parse(record.value());
        if ((value.has("payload") ? value.get("payload") : value) instanceof ObjectNode envelope
                && envelope.has("op")) {
            for (String time : List.of("ts_ms", "ts_us", "ts_ns")) {
                envelope.put(time, envelope.has(time));
            }
        }
        return record.topic() + " " + record.partition() + " " + parse(record.key()) + " " + value
                + record.headers().stream()
                        .map(header -> header.key() + parse(header.value()))
                        .toList();
    }

    /** JDK 17 prints some floating-point numbers with more digits than they need, which leaves their values the same. */
    static boolean sameNumber(String first, String second) {
        return Double.parseDouble(first) == Double.parseDouble(second)
                || (first.length() < 16 && Float.parseFloat(first) == Float.parseFloat(second));
    }

    static boolean same(String first, String second) {
        List<String> ours =
                FLOAT.matcher(first).results().map(MatchResult::group).toList();
        List<String> theirs =
                FLOAT.matcher(second).results().map(MatchResult::group).toList();
        return FLOAT.matcher(first).replaceAll("#").equals(FLOAT.matcher(second).replaceAll("#"))
                && IntStream.range(0, ours.size()).allMatch(i -> sameNumber(ours.get(i), theirs.get(i)));
    }

    static JsonNode parse(byte[] json) {
        return Json.parse(json == null ? "\"none\"" : new String(json, UTF_8));
    }

    final class Comparing extends InstantSink<Event> {
        final String name;
        final Format<Event> direct;
        final Format<Event> converted;

        Comparing(String name, Format<Event> direct, Format<Event> converted, Position start) {
            super(start);
            this.name = name;
            this.direct = direct;
            this.converted = converted;
        }

        @Override
        public boolean offer(Event event) {
            String expected =
                    direct.encode(event).stream().map(SourceRecordsIT::describe).collect(joining("\n"));
            String actual = converted.encode(event).stream()
                    .map(SourceRecordsIT::describe)
                    .collect(joining("\n"));
            int at = Arrays.mismatch(expected.toCharArray(), actual.toCharArray());
            if (at >= 0 && !same(expected, actual)) {
                differences.add(
                        name + " " + event.origin() + ": " + around(expected, at) + " became " + around(actual, at));
            }
            seen.add(name + " " + (event instanceof ChangeEvent change ? change.operation() : "EVENT") + " "
                    + event.origin());
            return true;
        }

        private static String around(String text, int at) {
            return text.substring(Math.max(0, at - 40), Math.min(text.length(), at + 40));
        }
    }
}
