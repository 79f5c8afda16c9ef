package io.tailrace.pg.internal.signal;

import io.tailrace.pg.internal.config.TextFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.function.BiConsumer;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;

/**
 * A file with a signal on each line, which is emptied once they have been followed. A {@link Mark} keeps them from being
 * followed twice after a crash, or if the file cannot be written.
 */
public final class SignalFile {
    private static final Logger log = LogManager.getLogger(SignalFile.class);

    private final String connector;
    private final Path file;
    private String lastText = "";
    private String lastWarning = "";

    /** The start of the file that has been followed. */
    public record Mark(int length, int hash) {
        public static final Mark NONE = of("");

        static Mark of(String text) {
            return new Mark(text.length(), text.hashCode());
        }
    }

    public SignalFile(String connector, Path file) {
        this.connector = connector;
        this.file = file;
    }

    /** Hands over the signals after {@code followed}, if the file has changed, with the mark to store with their effect. */
    public void poll(Mark followed, BiConsumer<List<Signal>, Mark> follower) {
        try {
            String text = TextFiles.read(file);
            // A line with no end may still be being written.
            boolean settled = text.isEmpty() || text.endsWith("\n") || text.equals(lastText);
            lastText = text;
            if (!settled) {
                return;
            }
            if (!Mark.of(text).equals(followed)) {
                follower.accept(signalsAfter(followed, text), Mark.of(text));
            }
            if (!text.isEmpty() && TextFiles.read(file).equals(text)) {
                Files.write(file, new byte[0], StandardOpenOption.TRUNCATE_EXISTING);
                follower.accept(List.of(), Mark.NONE);
            }
            lastWarning = "";
        } catch (NoSuchFileException noSignalYet) {
            if (!followed.equals(Mark.NONE)) {
                follower.accept(List.of(), Mark.NONE);
            }
        } catch (IOException e) {
            if (!TextFiles.why(e).equals(lastWarning)) {
                lastWarning = TextFiles.why(e);
                log.warn("[{}] cannot read or empty [{}] of [signal.file]: {}", connector, file, lastWarning);
            }
        }
    }

    private static List<Signal> signalsAfter(Mark followed, String text) {
        boolean continues = text.length() >= followed.length
                && Mark.of(text.substring(0, followed.length)).equals(followed);
        return text.substring(continues ? followed.length : 0)
                .lines()
                .map(String::strip)
                .filter(line -> !line.isEmpty() && !line.startsWith("#"))
                .map(SignalJson::ofLine)
                .toList();
    }
}
