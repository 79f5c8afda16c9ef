package io.tailrace.pg.internal.types;

import static io.tailrace.pg.TestConnector.POSTGRES;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.pg.internal.connection.Sql;
import io.tailrace.pg.internal.protocol.CopyText;
import io.tailrace.pg.internal.protocol.Tuple;
import io.tailrace.testkit.Fuzz;
import io.tailrace.testkit.PostgresDatabase;
import io.tailrace.testkit.TypeSamples;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyOut;

/** PostgreSQL reads the same damaged texts, and judges what was made of them and of its own spelling of each. */
class ValuesFuzzIT {
    static final int BATCH = 100;

    /** A date or a number may be past PostgreSQL's range, and still mean what it says. */
    static final String OUT_OF_RANGE = "!2200[389]";

    static Connection connection;

    @BeforeAll
    static void connect() throws IOException, SQLException {
        PostgresDatabase db = POSTGRES.createDatabase();
        db.execute(TypeSamples.oracle(), """
                CREATE FUNCTION printed(t text, type text) RETURNS text LANGUAGE plpgsql AS $$ BEGIN
                    EXECUTE format('SELECT format(''=%%s'', %L::%s)', t, type) INTO t; RETURN t;
                EXCEPTION WHEN OTHERS THEN RETURN '!' || SQLSTATE; END $$""");
        connection = db.connect();
        try (Statement statement = connection.createStatement()) {
            statement.execute("SET TimeZone = 'UTC'; SET extra_float_digits = 3; SET lc_monetary = 'C'");
        }
    }

    @AfterAll
    static void disconnect() throws SQLException {
        connection.close();
    }

    /**
     * In a condition, {@code v} is the value, {@code j} its JSON and {@code t} that as text. A strict type refuses what
     * PostgreSQL does; the others leave it to PostgreSQL to refuse a ragged array or a circle's negative radius.
     */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            bool | true | t::bool = v
            int2 | true | t::int2 = v
            int4 | true | t::int4 = v
            int8 | true | t::int8 = v
            float4 | true | t::float4 = v
            float8 | true | t::float8 = v
            numeric | true | CASE WHEN v::text ~ '[NI]' THEN t IS NULL ELSE concat(unscaled(j ->> 'value'), 'e-', j ->> 'scale')::numeric = v END
            money | true | unscaled(t) = translate(v::text, '$,.', '')::numeric
            date | true | NOT isfinite(v) OR t::int = v - date 'epoch'
            time | true | counts(t, micros(v))
            timetz | true | t::timetz AT TIME ZONE 'UTC' = v AT TIME ZONE 'UTC'
            timestamp | true | NOT isfinite(v) OR counts(t, micros(v))
            timestamptz | true | iso(t) = v AT TIME ZONE 'UTC'
            interval | false | NOT isfinite(v) OR counts(t, micros(v))
            bytea | true | decode(t, 'base64') = v
            varbit | true | length(v) > 62 OR little_endian(t) = lpad(v::text, 64, '0')::bit(64)::int8
            hstore | true | j::jsonb = hstore_to_jsonb(v)
            point | true | (j ->> 'x')::float8 = v[0] AND (j ->> 'y')::float8 = v[1]
            circle | false | (j ->> 'radius')::float8 = radius(v)
            text[] | false | j::jsonb = to_jsonb(ARRAY(SELECT unnest(v)))
            int4[] | false | j::jsonb = to_jsonb(ARRAY(SELECT unnest(v)))
            """)
    void postgresqlAgrees(String name, boolean strict, String condition) {
        FuzzedType type = FuzzedType.ALL.stream()
                .filter(known -> known.name().equals(name))
                .findFirst()
                .orElseThrow();
        ValueWriter writer = type.in(0).debezium().writer();
        Fuzz.run(name + " against PostgreSQL, in hundreds", 1, fuzz -> {
            List<String> texts = Stream.generate(() -> fuzz.mutate(fuzz.pick(type.samples())))
                    .filter(text -> text.indexOf('\0') < 0 && text.length() < 200)
                    .limit(BATCH)
                    .toList();
            List<String> verdicts = query("SELECT printed(t, '" + name + "') FROM unnest(?) t", List.of(texts));
            List<String> values = new ArrayList<>();
            List<String> made = new ArrayList<>();
            for (int i = 0; i < BATCH; i++) {
                String json = FuzzedType.write(writer, texts.get(i), "");
                String verdict = verdicts.get(i);
                if (verdict.startsWith("=") && verdict.length() < 2000) {
                    String printed = verdict.substring(1);
                    String ofPrinted = FuzzedType.write(writer, printed, "");
                    assertThat(ofPrinted).as("PostgreSQL's own %s", printed).isNotNull();
                    values.addAll(List.of(printed, printed));
                    made.addAll(List.of(ofPrinted, requireNonNullElse(json, ofPrinted)));
                } else if (strict
                        && verdict.startsWith("!")
                        && (name.startsWith("int") || !verdict.matches(OUT_OF_RANGE))) {
                    assertThat(json)
                            .as("%s, which PostgreSQL refuses: %s", texts.get(i), verdict)
                            .isNull();
                }
            }
            assertThat(query(
                            "SELECT concat(v, ' -> ', j) FROM (SELECT p::%s AS v, j::json, j::json #>> '{}' AS t FROM unnest(?, ?) u (p, j)) s WHERE (%s) IS NOT TRUE"
                                    .formatted(name, condition),
                            List.of(values, made)))
                    .isEmpty();
        });
    }

    @Test
    void copyTextIsReadAsPostgresqlWroteIt() {
        Fuzz.run("COPY against PostgreSQL, in hundreds", 5, fuzz -> {
            List<String> texts = Stream.generate(() -> fuzz.mutate(fuzz.text()).replace("\0", ""))
                    .limit(BATCH)
                    .toList();
            String select = texts.stream().map(Sql::literal).collect(joining(", ", "COPY (SELECT ", ") TO STDOUT"));
            CopyOut copy = connection.unwrap(PGConnection.class).getCopyAPI().copyOut(select);
            Tuple row = CopyText.decode(copy.readFromCopy(), BATCH);

            assertThat(copy.readFromCopy()).isNull();
            assertThat(IntStream.range(0, BATCH)
                            .mapToObj(i -> ValueReader.TEXT.read(row.bytes(i), row.from(i), row.to(i))))
                    .containsExactlyElementsOf(texts);
        });
    }

    static List<String> query(String sql, List<List<String>> arrays) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            for (int i = 0; i < arrays.size(); i++) {
                statement.setArray(
                        i + 1, connection.createArrayOf("text", arrays.get(i).toArray()));
            }
            List<String> column = new ArrayList<>();
            for (ResultSet rows = statement.executeQuery(); rows.next(); ) {
                column.add(rows.getString(1));
            }
            return column;
        }
    }
}
