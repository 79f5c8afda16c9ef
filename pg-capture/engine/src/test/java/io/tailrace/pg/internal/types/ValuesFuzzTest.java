package io.tailrace.pg.internal.types;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.testkit.Fuzz;
import io.tailrace.testkit.Json;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.FieldSource;

class ValuesFuzzTest {
    static final int MODES = 12;

    @ParameterizedTest
    @FieldSource("io.tailrace.pg.internal.types.FuzzedType#ALL")
    void aTextGivesValidJsonOrAnErrorThatDoesNotQuoteIt(FuzzedType type) {
        List<ColumnType> modes = IntStream.range(0, MODES).mapToObj(type::in).toList();
        Fuzz.run(type.name(), 200, fuzz -> {
            ColumnType mode = fuzz.pick(modes);
            ValueWriter java = (text, from, to, out) ->
                    out.json().writeString(Json.write(describe(mode.java().read(text, from, to))));
            ValueWriter writer = fuzz.pick(List.of(mode.debezium().writer(), mode.plain(), java));
            String text = fuzz.mutate(fuzz.pick(type.samples()));

            String json = FuzzedType.write(writer, text, "");
            assertThat(FuzzedType.write(writer, text, fuzz.pick(List.of("1111111111", "ttttttty", "\"}\"}"))))
                    .as("it reads nothing around the value")
                    .isEqualTo(json);
            assertThat(json == null || !Json.parse(json).isMissingNode()).isTrue();
        });
    }

    static String describe(Object value) {
        return value instanceof byte[] bytes ? Arrays.toString(bytes) : value.toString();
    }

    /** Each of these once gave a wrong value, invalid JSON, an unbounded number or an unclear error. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            bool | yes
            int2 | 32768
            int4 | 2147483648
            float8 | 1d
            numeric | 1e999999999
            numeric | 1,"x":2
            money | 1e999999999
            date | 2024-02
            time | 99:00:00
            timestamp | 2024-02-29 13:14:1"
            timestamptz | 2024-02-29 13:14:15+05
            interval | 9223372036854775807 years
            interval | empty
            bytea | abcd
            bytea | \\x0
            varbit | 12
            hstore | "a"=>Nope
            point | (1,2,3)
            text[] | {a}b
            text[] | {a,,b}
            text[] | {{{{{{{a}}}}}}}
            int4[] | {1,x}
            """)
    void isRefused(String name, String text) throws IOException {
        assertThat(FuzzedType.write(
                        new FuzzedType(name, List.of()).in(0).debezium().writer(), text, "1"))
                .isNull();
    }
}
