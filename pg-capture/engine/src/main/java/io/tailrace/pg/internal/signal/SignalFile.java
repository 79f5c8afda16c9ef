package io.tailrace.pg.internal.signal;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.tailrace.core.internal.TextFiles;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;

/**
 * A file with a signal on each line, which are erased once their effect would survive a crash. A {@link Bookmark} keeps
 * them from being applied twice until then, or if the file cannot be written.
 *
 * <p>They are erased by writing spaces over them. Writers take no lock, so truncating or replacing the file would lose a
 * line that is appended just then.
 */
public final class SignalFile {
    private static final Logger log = LogManager.getLogger(SignalFile.class);

    private final String connector;
    private final Path file;
    private String lastText = "";
    private String lastWarning = "";

    /**
     * Identifies the first part of the file, whose signals have been applied.
     *
     * @param writtenMillis tells the same lines, written again, from those that were applied
     */
    public record Bookmark(int length, int hash, long writtenMillis) {
        public static final Bookmark NONE = of("", 0);

        static Bookmark of(String text, long writtenMillis) {
            return new Bookmark(text.length(), text.hashCode(), writtenMillis);
        }
    }

    /** What follows the spaces at the start of the file. */
    private record Contents(long start, int bytes, String text) {}

    public SignalFile(String connector, Path file) {
        this.connector = connector;
        this.file = file;
    }

    /**
     * If the file has changed, passes on the signals after {@code applied}, with the bookmark to store with their
     * effect.
     *
     * @param isDurable whether the last bookmark would survive a crash
     */
    public void poll(Bookmark applied, BiConsumer<List<Signal>, Bookmark> handler, BooleanSupplier isDurable) {
        try {
            long writtenMillis = writtenMillis();
            Contents contents = read();
            String text = contents.text;
            // A line with no end may still be being written.
            boolean complete = text.isEmpty() || text.endsWith("\n") || text.equals(lastText);
            lastText = text;
            if (!complete || writtenMillis != writtenMillis()) {
                return;
            }
            Bookmark bookmark = text.isEmpty() ? Bookmark.NONE : Bookmark.of(text, writtenMillis);
            if (!bookmark.equals(applied)) {
                handler.accept(signalsAfter(applied, text), bookmark);
            }
            if (!text.isEmpty() && isDurable.getAsBoolean() && erase(contents)) {
                handler.accept(List.of(), Bookmark.NONE);
            }
            lastWarning = "";
        } catch (NoSuchFileException noSignalYet) {
            if (!applied.equals(Bookmark.NONE)) {
                handler.accept(List.of(), Bookmark.NONE);
            }
        } catch (IOException e) {
            if (!TextFiles.why(e).equals(lastWarning)) {
                lastWarning = TextFiles.why(e);
                log.warn(
                        "[{}] cannot read or erase the signals in [{}] of [signal.file]: {}",
                        connector,
                        file,
                        lastWarning);
            }
        }
    }

    private Contents read() throws IOException {
        try (InputStream in = new BufferedInputStream(Files.newInputStream(file))) {
            long start = 0;
            for (in.mark(1); in.read() == ' '; in.mark(1)) {
                start++;
            }
            in.reset();
            byte[] bytes = TextFiles.readBytes(in);
            return new Contents(start, bytes.length, TextFiles.decode(bytes));
        }
    }

    /** Erases what was read, unless the file has been written anew since. */
    private boolean erase(Contents applied) throws IOException {
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
            Contents now = read();
            if (now.start != applied.start || !now.text.startsWith(applied.text)) {
                return false;
            }
            ByteBuffer spaces = US_ASCII.encode(" ".repeat(applied.bytes));
            while (spaces.hasRemaining()) {
                channel.write(spaces, applied.start + spaces.position());
            }
            return true;
        }
    }

    /** A file that is never erased may be mounted afresh at each start, so its time says nothing. */
    private long writtenMillis() throws IOException {
        return Files.isWritable(file) ? Files.getLastModifiedTime(file).toMillis() : 0;
    }

    private static List<Signal> signalsAfter(Bookmark applied, String text) {
        boolean continues = text.length() > applied.length
                && text.substring(0, applied.length).hashCode() == applied.hash;
        return text.substring(continues ? applied.length : 0)
                .lines()
                // Each file that was appended to this one may have brought its byte order mark.
                .map(line -> line.replaceFirst("^\uFEFF", "").strip())
                .filter(line -> !line.isEmpty() && !line.startsWith("#") && !line.startsWith("//"))
                .map(SignalJson::ofLine)
                .toList();
    }
}
