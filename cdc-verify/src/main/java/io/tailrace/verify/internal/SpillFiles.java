package io.tailrace.verify.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.tailrace.core.Position;
import io.tailrace.core.internal.Failure;
import io.tailrace.core.internal.TextFiles;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Keeps entries in temporary files, in buckets by key and in the order in which they were added. A source must add its
 * rows before its topics are replayed. The files do not outlive the process.
 */
public final class SpillFiles implements AutoCloseable {
    static final int BUCKET_BITS = 7;
    static final int BUCKETS = 1 << BUCKET_BITS;

    private static final int NULL_TEXT = -1;
    private static final int MAX_BYTES_PER_CHAR = 3;
    private static final int BUFFER_BYTES = 16 << 10;
    private static final List<KeyEffect> EFFECTS = List.of(KeyEffect.values());
    private static final List<SnapshotSide> SIDES = List.of(SnapshotSide.values());

    private final Path folder;
    private final List<FileChannel> files = new ArrayList<>();
    private final List<OutputStream> outputs = new ArrayList<>();
    private final long[] counts = new long[BUCKETS];
    private final Map<Integer, Integer> keySpaces = new HashMap<>();

    public SpillFiles(Path folder) {
        this.folder = folder;
        try {
            while (files.size() < BUCKETS) {
                FileChannel file = FileChannel.open(
                        Files.createTempFile(folder, "tailrace-verify", null),
                        StandardOpenOption.READ,
                        StandardOpenOption.WRITE,
                        StandardOpenOption.DELETE_ON_CLOSE);
                files.add(file);
                outputs.add(new BufferedOutputStream(Channels.newOutputStream(file), BUFFER_BYTES));
            }
        } catch (IOException e) {
            close();
            throw failure(e);
        }
    }

    /**
     * Declares that a consumer does not tell a dataset's keys from those of {@code first}, so that a record of either
     * replaces a row of the other. It must come before the dataset's entries.
     */
    public void shareKeys(Dataset dataset, Dataset first) {
        keySpaces.put(dataset.id(), first.id());
    }

    /** A number that is the same for the entries of datasets that share their keys. */
    int keySpaceOf(SpillEntry entry) {
        return keySpaces.getOrDefault(entry.datasetId(), entry.datasetId());
    }

    /** The low bits of this hash choose an entry's bucket. The higher bits can split a bucket that is too large. */
    long hash(SpillEntry entry) {
        long hash = keySpaceOf(entry);
        for (int at = 0; at < entry.key().length(); at++) {
            hash = Digests.mix(hash, entry.key().charAt(at));
        }
        return hash;
    }

    public void add(SpillEntry entry) {
        int bucket = (int) hash(entry) & (BUCKETS - 1);
        List<@Nullable String> texts = new ArrayList<>(List.of(entry.key()));
        texts.addAll(entry.locator());
        int size = 64 + Long.BYTES * entry.digests().length;
        for (String text : texts) {
            size += Integer.BYTES + (text == null ? 0 : MAX_BYTES_PER_CHAR * text.length());
        }
        ByteBuffer bytes = ByteBuffer.allocate(size).putInt(0).putInt(entry.datasetId());
        bytes.put((byte) texts.size());
        for (String text : texts) {
            byte[] utf8 = text == null ? new byte[0] : text.getBytes(UTF_8);
            bytes.putInt(text == null ? NULL_TEXT : utf8.length).put(utf8);
        }
        bytes.putShort((short) entry.digests().length);
        for (long digest : entry.digests()) {
            bytes.putLong(digest);
        }
        if (entry instanceof SpillEntry.Change change) {
            RecordCoordinates coordinates = change.coordinates();
            bytes.put((byte) EFFECTS.indexOf(change.effect())).put((byte) SIDES.indexOf(change.side()));
            bytes.put((byte) (change.readLate() ? 1 : 0));
            bytes.putInt(coordinates.partition())
                    .putLong(coordinates.offset())
                    .putLong(coordinates.timeMillis())
                    .putInt(coordinates.streamId());
            bytes.putLong(coordinates.position().offset())
                    .putLong(coordinates.position().ordinal());
        }
        try {
            outputs.get(bucket)
                    .write(bytes.putInt(0, bytes.position() - Integer.BYTES).array(), 0, bytes.position());
            counts[bucket]++;
        } catch (IOException e) {
            throw failure(e);
        }
    }

    /** Forgets every entry and every shared key, so that a source can start again. */
    public void clear() {
        try {
            for (int bucket = 0; bucket < BUCKETS; bucket++) {
                outputs.get(bucket).flush();
                files.get(bucket).truncate(0);
            }
        } catch (IOException e) {
            throw failure(e);
        }
        Arrays.fill(counts, 0);
        keySpaces.clear();
    }

    private static SpillEntry decode(ByteBuffer bytes) {
        int datasetId = bytes.getInt();
        int locatorSize = Byte.toUnsignedInt(bytes.get()) - 1;
        String key = requireNonNull(decodeText(bytes));
        List<@Nullable String> locator = new ArrayList<>(locatorSize);
        while (locator.size() < locatorSize) {
            locator.add(decodeText(bytes));
        }
        long[] digests = new long[bytes.getShort()];
        Arrays.setAll(digests, column -> bytes.getLong());
        if (!bytes.hasRemaining()) {
            return new SpillEntry.Row(datasetId, key, digests, locator);
        }
        return new SpillEntry.Change(
                datasetId,
                key,
                digests,
                locator,
                EFFECTS.get(bytes.get()),
                SIDES.get(bytes.get()),
                bytes.get() == 1,
                new RecordCoordinates(
                        bytes.getInt(),
                        bytes.getLong(),
                        bytes.getLong(),
                        bytes.getInt(),
                        new Position(bytes.getLong(), bytes.getLong())));
    }

    /**
     * Reads a bucket while {@code reader} returns true, and returns whether it reached the end. No entry may be added
     * afterwards.
     */
    boolean read(int bucket, Predicate<SpillEntry> reader) {
        try {
            outputs.get(bucket).flush();
            DataInputStream in = new DataInputStream(new BufferedInputStream(
                    Channels.newInputStream(files.get(bucket).position(0)), BUFFER_BYTES));
            for (long left = counts[bucket]; left > 0; left--) {
                byte[] bytes = new byte[in.readInt()];
                in.readFully(bytes);
                if (!reader.test(decode(ByteBuffer.wrap(bytes)))) {
                    return false;
                }
            }
            return true;
        } catch (IOException e) {
            throw failure(e);
        }
    }

    private static @Nullable String decodeText(ByteBuffer bytes) {
        int length = bytes.getInt();
        if (length == NULL_TEXT) {
            return null;
        }
        byte[] text = new byte[length];
        bytes.get(text);
        return new String(text, UTF_8);
    }

    private Failure failure(IOException cause) {
        return Failure.fatal(
                "cannot keep digests in [" + folder + "]: " + TextFiles.why(cause)
                        + "; name a folder that has room with [--temp-dir]",
                cause);
    }

    @Override
    public void close() {
        try {
            for (FileChannel file : files) {
                file.close();
            }
        } catch (IOException e) {
            throw failure(e);
        }
    }
}
