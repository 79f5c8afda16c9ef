package io.tailrace.pg.internal.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.tailrace.core.internal.Failure;
import io.tailrace.core.internal.TextFiles;
import io.tailrace.pg.internal.dialect.ImportedOffsets;
import io.tailrace.pg.internal.offset.DurableProperties;
import io.tailrace.pg.internal.offset.LastCommitFile;
import io.tailrace.pg.internal.offset.Offset;
import io.tailrace.pg.internal.offset.OffsetFields;
import io.tailrace.pg.internal.offset.OffsetStore;
import io.tailrace.pg.internal.offset.StoredOffset;
import io.tailrace.pg.internal.protocol.Lsn;
import java.io.IOException;
import java.io.StringReader;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** An offset in a properties file, which is replaced atomically and which one connector at a time may use. */
public final class OffsetFile implements OffsetStore {
    private static final String CHECKSUM = "checksum";

    /** Closing any channel to a file drops the process's lock on it, so a second one must never be opened. */
    private static final Set<Path> HELD = ConcurrentHashMap.newKeySet();

    private final Path file;
    private final FileChannel lock;

    /** The checksum of the offset that was saved last. It owns the {@link LastCommitFile} until the next is saved. */
    private @Nullable String savedChecksum;

    /** The file of the connector called {@code name}. */
    public static OffsetFile of(Path stateDirectory, String name) {
        return new OffsetFile(pathOf(stateDirectory, name));
    }

    /** Where the connector called {@code name} has its file. */
    public static Path pathOf(Path stateDirectory, String name) {
        try {
            return stateDirectory.resolve(name + ".offset");
        } catch (InvalidPathException e) {
            throw Failure.fatal(
                    "[name] is [" + name
                            + "], which cannot name a file here; keep to ASCII letters, or run in a UTF-8 locale",
                    e);
        }
    }

    /** Takes the file, which need not exist, for this connector alone. */
    public OffsetFile(Path path) {
        file = path.toAbsolutePath().normalize();
        if (!HELD.add(file)) {
            throw inUse();
        }
        try {
            lock = lock();
        } catch (Failure e) {
            HELD.remove(file);
            throw e;
        }
    }

    private FileChannel lock() {
        try {
            Files.createDirectories(folder());
            FileChannel channel = FileChannel.open(lockOf(file), CREATE, WRITE);
            if (channel.tryLock() == null) {
                channel.close();
                throw inUse();
            }
            return channel;
        } catch (IOException e) {
            throw cannot("create", file, e);
        }
    }

    static Path lockOf(Path file) {
        return file.resolveSibling(file.getFileName() + ".lock");
    }

    private Failure inUse() {
        return new Failure(
                Failure.Kind.IN_USE,
                "the offset file [" + file
                        + "] is in use by another connector; stop that one, or give this one another name or state folder",
                null);
    }

    @Override
    public StoredOffset load() {
        return peek(file);
    }

    /** Reads a file, which need not exist, and which a connector may be using. */
    static StoredOffset peek(Path file) {
        String text = read(file);
        if (text.isEmpty()) {
            return new StoredOffset.None();
        }
        String holder = "the offset file [" + file + "]";
        try {
            return ImportedOffsets.inFile(text).orElseGet(() -> parse(file, holder, text));
        } catch (IllegalArgumentException e) {
            throw OffsetFields.damaged(holder, e);
        }
    }

    private static StoredOffset parse(Path file, String holder, String text) {
        Properties fields = new Properties();
        try {
            fields.load(new StringReader(text));
        } catch (IOException | IllegalArgumentException e) {
            throw OffsetFields.damaged(holder, e);
        }
        Offset offset = OffsetFields.parse(fields, holder);
        Object stored = fields.remove(CHECKSUM);
        if (stored == null ? OffsetFields.VERSION.equals(fields.get("version")) : !stored.equals(checksum(fields))) {
            throw OffsetFields.damaged(
                    holder, new IllegalArgumentException("its [checksum] does not match its fields"));
        }
        LastCommitFile later = LastCommitFile.beside(file);
        try {
            return new StoredOffset.Own(
                    later.read(checksum(fields)).map(offset::withLastCommit).orElse(offset));
        } catch (IOException e) {
            throw cannot("read", later.path(), e);
        }
    }

    /** CRC-32C of the lines {@code name=value} in the order of their names, in UTF-8 and with no escapes. */
    private static String checksum(Properties fields) {
        CRC32C crc = new CRC32C();
        new TreeMap<>(fields).forEach((name, value) -> crc.update((name + "=" + value + "\n").getBytes(UTF_8)));
        return HexFormat.of().toHexDigits((int) crc.getValue());
    }

    private static String read(Path file) {
        try {
            return TextFiles.read(file).strip();
        } catch (NoSuchFileException none) {
            return "";
        } catch (IOException e) {
            throw cannot("read", file, e);
        }
    }

    /** Throws unless a connector could write this file. It creates nothing. */
    public static void checkWritable(Path file) {
        Path existing = file.toAbsolutePath().getParent();
        while (existing != null && !Files.exists(existing)) {
            existing = existing.getParent();
        }
        if (existing != null && !(Files.isDirectory(existing) && Files.isWritable(existing))) {
            throw cannot("create", file, new IOException("this user cannot add files to [" + existing + "]"));
        }
    }

    /** Removes the file, and those that go with it. */
    void delete() {
        try {
            Files.deleteIfExists(file);
            Files.deleteIfExists(sibling(".next"));
            Files.deleteIfExists(LastCommitFile.beside(file).path());
            Files.deleteIfExists(lockOf(file));
        } catch (IOException e) {
            throw cannot("delete", file, e);
        }
    }

    @Override
    public void save(Offset offset) {
        Properties fields = new Properties();
        fields.putAll(OffsetFields.of(offset));
        String checksum = checksum(fields);
        fields.put(CHECKSUM, checksum);
        try {
            // Creating it here lets the sync of the folder cover it.
            FileChannel.open(LastCommitFile.beside(file).path(), CREATE, WRITE).close();
            DurableProperties.replace(file, sibling(".next"), fields);
            savedChecksum = checksum;
        } catch (IOException e) {
            throw cannot("write", file, e);
        }
    }

    @Override
    public void saveLastCommit(Offset offset) {
        LastCommitFile later = LastCommitFile.beside(file);
        try {
            later.write(requireNonNull(offset.lastCommit()), requireNonNull(savedChecksum));
        } catch (IOException e) {
            throw cannot("write", later.path(), e);
        }
    }

    private Path folder() {
        return requireNonNullElse(file.getParent(), file);
    }

    private Path sibling(String suffix) {
        return file.resolveSibling(file.getFileName() + suffix);
    }

    private static Failure cannot(String verb, Path file, IOException cause) {
        return Failure.fatal(
                "cannot " + verb + " the offset file [" + file + "]: " + TextFiles.why(cause)
                        + "; its folder must be writable and have room",
                cause);
    }

    @Override
    public boolean hasStoredState(Offset saved, Lsn changedAt) {
        return true;
    }

    @Override
    public String location() {
        return file.toString();
    }

    @Override
    public void close() {
        try {
            lock.close();
        } catch (IOException e) {
            throw cannot("release", file, e);
        } finally {
            HELD.remove(file);
        }
    }
}
