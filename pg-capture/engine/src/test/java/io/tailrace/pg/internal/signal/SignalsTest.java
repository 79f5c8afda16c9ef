package io.tailrace.pg.internal.signal;

import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.pg.internal.config.SqlText;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SignalsTest {
    final List<Signal> followed = new ArrayList<>();
    SignalFile.Bookmark mark = SignalFile.Bookmark.NONE;

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            execute-snapshot | {`data-collections`: [`a.b`]                            | not valid JSON
            execute-snapshot | {`data-collections`: [`a.b`]} {}                        | one JSON object
            execute-snapshot | {}                                                      | names no table
            execute-snapshot | {`data-collections`: [{}]}                              | must be text
            execute-snapshot | {`data-collections`: [`a.b`], `type`: `BLOCKING`}       | not blocking
            execute-snapshot | {`data-collections`: [`a.b`], `additional_conditions`: []} | not one of its fields
            execute-snapshot | {`data-collections`: [`a.b`], `additional-conditions`: [{`filter`: `x`}]} | must have
            execute-snapshot | {`data-collections`: [`a.b`], `additional-condition`: `x) OR (y`} | parentheses
            stop-snapshot    | {`Data-Collections`: [`a.b`]}                           | not one of its fields
            start-snapshot   | {}                                                      | its type must be
            """)
    void aBadSignalSaysWhy(String type, String data, String reason) {
        assertThat(SignalJson.ofRow("", type, data.replace('`', '"')))
                .isInstanceOfSatisfying(
                        Signal.Bad.class, bad -> assertThat(bad.reason()).contains(reason));
    }

    @ParameterizedTest
    @ValueSource(strings = {"a = ';)'", "\"a)\" = 1;", "a = $x$ ; $x$", "a -- ;)", "a /* ) */ / 2 - 1", "a = E'\\')'"})
    void sqlMayQuoteAnything(String sql) {
        assertThat(SqlText.enclosed(sql)).isPresent();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "a; b", "a) OR (b", "(a", "a = '", "a /*", "a = '\\') OR ('"})
    void sqlStaysInItsParentheses(String sql) {
        assertThat(SqlText.enclosed(sql)).isEmpty();
    }

    @Test
    void aTableIsNamedPlainlyInQuotesOrByAPattern() {
        assertThat(List.of("public.a(b", "\"public\".\"a(b\"", "PUBLIC\\.a.*"))
                .allMatch(text -> new TablePattern(text).matches("public.a(b"));
        assertThat(new TablePattern("public.a").matches("public.ab")).isFalse();
    }

    @Test
    void aFileAsPeopleSaveIt(@TempDir Path folder) throws IOException {
        Path path = Files.writeString(
                folder.resolve("signals"), """
                \uFEFF// Tonight's load
                 {'by': 'me', 'type': ' Execute-Snapshot', 'data': {'data-collections': ['a.b',], 'type': 'INCREMENTAL ', 'surrogate-key': ' n'},} // all

                \uFEFF{'id': 2, 'type': 'stop-snapshot', 'data-collections': ['a.b']}
                """.replace('\'', '"').replace("\n", "\r\n"));
        new SignalFile("test", path).poll(mark, this::follow, () -> false);

        assertThat(followed)
                .map(Signal::toString)
                .containsExactly(
                        "Execute[id=, tables=[a.b], conditions=[], surrogateKey=n]",
                        "Bad[reason=[data-collections] is not one of its fields; see [id, type, data]]");
    }

    static String line(String message) {
        return "{\"type\": \"log\", \"data\": {\"message\": \"" + message + "\"}}\r\n";
    }

    void follow(List<Signal> signals, SignalFile.Bookmark next) {
        followed.addAll(signals);
        mark = next;
    }

    @Test
    void eachLineOfTheFileIsFollowedOnce(@TempDir Path folder) throws IOException {
        Path path = folder.resolve("signals");
        SignalFile file = new SignalFile("test", path);
        file.poll(mark, this::follow, () -> true);

        // The first was followed just before a crash, and the second is half written.
        mark = SignalFile.Bookmark.of(line("a"), 0);
        Files.writeString(path, line("a") + line("b").substring(0, 9));
        file.poll(mark, this::follow, () -> true);
        Files.writeString(path, line("b").substring(9) + "# a comment\n\n", APPEND);
        file.poll(mark, this::follow, () -> true);
        assertThat(path).content().isBlank();
        Files.writeString(path, line("a"));
        file.poll(mark, this::follow, () -> true);
        file.poll(mark, this::follow, () -> true);

        assertThat(followed).containsExactly(new Signal.Log("b"), new Signal.Log("a"));
    }

    @Test
    void theFileIsKeptUntilItsMarkIsDurableAndTheSameLineWrittenAgainIsNew(@TempDir Path folder) throws IOException {
        Path path = Files.writeString(folder.resolve("signals"), line("a"));
        Files.setLastModifiedTime(path, FileTime.fromMillis(1000));
        SignalFile file = new SignalFile("test", path);
        file.poll(mark, this::follow, () -> false);
        file.poll(mark, this::follow, () -> false);
        assertThat(path).hasContent(line("a"));
        assertThat(followed).hasSize(1);

        // A crash loses the news that the signal was erased.
        SignalFile.Bookmark durable = mark;
        file.poll(mark, this::follow, () -> true);
        assertThat(path).content().isBlank();
        Files.writeString(path, line("a"));
        new SignalFile("test", path).poll(durable, this::follow, () -> true);
        assertThat(followed).hasSize(2);
    }

    @Test
    void noLineIsLostThatIsAppendedWhileOthersAreErased(@TempDir Path folder) throws IOException {
        Path path = Files.createFile(folder.resolve("signals"));
        SignalFile file = new SignalFile("test", path);
        List<String> messages = IntStream.range(0, 500).mapToObj(i -> "№" + i).toList();
        CompletableFuture<?> writer = CompletableFuture.runAsync(() -> messages.forEach(message -> {
            try {
                Files.writeString(path, line(message), APPEND);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            // This varies the moment of the next write.
            LockSupport.parkNanos(ThreadLocalRandom.current().nextInt(300_000));
        }));
        while (!writer.isDone()) {
            file.poll(mark, this::follow, () -> true);
        }
        file.poll(mark, this::follow, () -> true);

        assertThat(followed).isEqualTo(messages.stream().map(Signal.Log::new).toList());
        assertThat(path).content().isBlank();
    }

    @Test
    void erasedSignalsDoNotCountTowardsTheFilesLimit(@TempDir Path folder) throws IOException {
        Path path = Files.writeString(folder.resolve("signals"), " ".repeat(2 << 20) + line("a"));
        new SignalFile("test", path).poll(mark, this::follow, () -> true);
        assertThat(followed).containsExactly(new Signal.Log("a"));
    }
}
