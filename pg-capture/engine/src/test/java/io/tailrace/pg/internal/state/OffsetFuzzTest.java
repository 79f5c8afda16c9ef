package io.tailrace.pg.internal.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.core.Position;
import io.tailrace.core.internal.Failure;
import io.tailrace.pg.internal.offset.LastCommit;
import io.tailrace.pg.internal.offset.Offset;
import io.tailrace.pg.internal.offset.OffsetFields;
import io.tailrace.testkit.Fuzz;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OffsetFuzzTest {
    @TempDir
    Path folder;

    static Offset offset(Fuzz fuzz) {
        return new Offset(
                Long.toString(fuzz.number()),
                1 + fuzz.random().nextInt(Integer.MAX_VALUE),
                "slot_" + fuzz.number(),
                fuzz.text() + "p",
                fuzz.number() + "-slot",
                new Position(fuzz.random().nextLong(), fuzz.number()),
                fuzz.random().nextBoolean(),
                Stream.of(Offset.State.values())
                        .filter(part -> fuzz.random().nextBoolean())
                        .collect(toMap(part -> part, part -> "{" + fuzz.text() + "}")),
                fuzz.random().nextBoolean()
                        ? null
                        : new LastCommit(
                                fuzz.random().nextLong(),
                                fuzz.number(),
                                fuzz.number(),
                                fuzz.random().nextLong(),
                                fuzz.random().nextBoolean()),
                fuzz.random().nextBoolean() ? "" : "[" + fuzz.text() + "]");
    }

    /** A damaged number that passed for another would move the position, so each has just one spelling. */
    @Test
    void aDamagedFieldIsRefusedUnlessItIsAnotherOffsets() {
        Fuzz.run("offset fields", 2000, fuzz -> {
            Offset offset = offset(fuzz);
            Map<String, String> fields = new HashMap<>(OffsetFields.of(offset));
            assertThat(OffsetFields.parse(fields, "it")).isEqualTo(offset);

            String name = fuzz.pick(List.of("version", "timeline", "lsn", "ordinal", "snapshot"));
            String damaged = fields.compute(name, (unused, value) -> fuzz.mutate(value));
            try {
                String read = OffsetFields.of(OffsetFields.parse(fields, "it")).get(name);
                assertThat(name.equals("version") && damaged.equals("1") ? "1" : read)
                        .isEqualToIgnoringCase(damaged.replaceAll("(^|/)0*(?=\\p{XDigit})", "$1"));
            } catch (Failure e) {
                assertThat(e.getMessage()).containsAnyOf("it is damaged", "it has version");
            }
        });
    }

    @Test
    void damagedJsonIsReadOrRefused() {
        Fuzz.run("offsets as JSON", 1000, fuzz -> {
            Offset offset = offset(fuzz);
            String json = OffsetFields.toJson(offset);
            assertThat(OffsetFields.fromJson(json, "it")).isEqualTo(offset);

            String cut = json.substring(0, fuzz.random().nextInt(json.length()));
            assertThatThrownBy(() -> OffsetFields.fromJson(cut, "it")).isInstanceOf(Failure.class);
            try {
                Offset read = OffsetFields.fromJson(fuzz.mutate(json), "it");
                assertThat(OffsetFields.fromJson(OffsetFields.toJson(read), "it"))
                        .isEqualTo(read);
            } catch (Failure e) {
                assertThat(e.getMessage()).containsAnyOf("it is damaged", "it has version");
            }
        });
    }

    @ParameterizedTest
    @CsvSource({"ordinal, 1٣", "ordinal, +1", "timeline, -1"})
    void aNumberHasOnlyDigits(String name, String damaged) {
        Map<String, String> fields =
                new HashMap<>(OffsetFields.of(Offset.of("7", 1, "s", "p", "7-s", Position.ZERO, false)));
        fields.put(name, damaged);

        assertThatThrownBy(() -> OffsetFields.parse(fields, "it")).hasMessageContaining("[" + name + "] is not");
    }

    @Test
    void aDamagedFileNeverPassesForNoOffset() {
        Path path = folder.resolve("a.offset");
        try (OffsetFile file = new OffsetFile(path)) {
            Fuzz.run("offset files", 10, fuzz -> {
                Offset offset = offset(fuzz);
                file.save(offset);
                assertThat(file.load().offset()).isEqualTo(offset);

                // The comment has the time of day.
                String saved = Files.readString(path).replaceAll("(?m)^#.*", "#");
                for (int i = 0; i < 20; i++) {
                    byte[] damaged = fuzz.mutate(saved.getBytes(UTF_8));
                    Files.write(path, damaged);
                    try {
                        if (file.load().offset() == null) {
                            assertThat(new String(damaged, UTF_8)).doesNotContain("=");
                        }
                    } catch (Failure e) {
                        assertThat(e.getMessage()).contains("the offset file [" + path + "]");
                    }
                }
            });
        }
    }
}
