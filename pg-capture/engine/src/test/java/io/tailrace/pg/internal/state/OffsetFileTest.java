package io.tailrace.pg.internal.state;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.core.Position;
import io.tailrace.pg.internal.failure.Failure;
import io.tailrace.testkit.Folders;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class OffsetFileTest {
    static final Offset OFFSET = new Offset("7", 2, "s", " pü=b\\", "7-s", new Position(-16, 3), true, "");

    @TempDir
    Path folder;

    @Test
    void readsTheFirstVersionOfTheFormat() {
        Folders.write(folder.resolve("c.offset"), """
                version=1
                system.id=7
                timeline=2
                slot=s
                publication=p
                stream=7-s
                lsn=1/10
                ordinal=3
                snapshot=done
                """);
        try (OffsetFile file = OffsetFile.of(folder, "c")) {
            assertThat(file.load())
                    .contains(new Offset("7", 2, "s", "p", "7-s", new Position(0x1_0000_0010L, 3), false, ""));
            assertThat(file.isImported()).isFalse();
        }
    }

    @Test
    void aNameThatTheLocaleCannotEncodeIsRefused() {
        assertThatThrownBy(() -> OffsetFile.of(folder, "\uD800"))
                .isInstanceOf(Failure.class)
                .hasMessageContaining("UTF-8 locale");
    }

    @Test
    void aReaderAlwaysFindsAWholeOffset() {
        try (OffsetFile file = OffsetFile.of(folder.resolve("new/folder"), "c")) {
            assertThat(file.load()).isEmpty();
            file.save(OFFSET);
            CompletableFuture<Void> saves =
                    CompletableFuture.runAsync(() -> IntStream.range(0, 100).forEach(i -> file.save(OFFSET)));
            do {
                assertThat(file.load()).contains(OFFSET);
            } while (!saves.isDone());
            saves.join();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"0/16B3748", "\uFEFF0/16b3748\r\n", "24023128", "{\"lsn\":1}"})
    void anotherToolsOffsetIsImported(String text) {
        Folders.write(folder.resolve("c.offset"), text);
        try (OffsetFile file = OffsetFile.of(folder, "c")) {
            assertThat(file.load()).isEmpty();
            assertThat(file.isImported()).isTrue();
        }
    }

    @ParameterizedTest
    @CsvSource({"version=2,has version [2]", "version=1,is damaged", "0/XYZ,is damaged"})
    void anythingElseIsRefused(String text, String message) {
        Folders.write(folder.resolve("c.offset"), text);
        try (OffsetFile file = OffsetFile.of(folder, "c")) {
            assertThatThrownBy(file::load).hasMessageContaining(message).hasMessageContaining("c.offset");
        }
    }
}
