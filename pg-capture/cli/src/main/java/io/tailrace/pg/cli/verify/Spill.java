package io.tailrace.pg.cli.verify;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.core.Position;
import io.tailrace.pg.internal.config.TextFiles;
import io.tailrace.pg.internal.failure.Failure;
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
import java.util.List;
import java.util.function.Predicate;

/** Entries on disk, in buckets by key and in the order of their arrival. The files do not outlive the process. */
final class Spill implements AutoCloseable {
    static final int BUCKET_BITS = 7;
    static final int BUCKETS = 1 << BUCKET_BITS;

    private static final int BUFFER_BYTES = 16 << 10;
    private static final List<Entry.Effect> EFFECTS = List.of(Entry.Effect.values());
    private static final List<Cut.Side> SIDES = List.of(Cut.Side.values());

    private final Path folder;
    private final List<FileChannel> files = new ArrayList<>();
    private final List<OutputStream> outputs = new ArrayList<>();
    private final long[] counts = new long[BUCKETS];

    Spill(Path folder) {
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

    /** The low bits choose an entry's bucket, and the others are free to divide one. */
    static long hash(Entry entry) {
        long hash = entry.table();
        for (int at = 0; at < entry.key().length(); at++) {
            hash = Digests.mix(hash, entry.key().charAt(at));
        }
        return hash;
    }

    void add(Entry entry) {
        int bucket = (int) hash(entry) & (BUCKETS - 1);
        List<byte[]> texts = new ArrayList<>(List.of(entry.key().getBytes(UTF_8)));
        if (entry instanceof Entry.Row row) {
            row.literals().forEach(literal -> texts.add(literal.getBytes(UTF_8)));
        }
        int size = 64 + Long.BYTES * entry.cells().length;
        for (byte[] text : texts) {
            size += Integer.BYTES + text.length;
        }
        ByteBuffer bytes = ByteBuffer.allocate(size).putInt(0).putInt(entry.table());
        bytes.put((byte) texts.size());
        texts.forEach(text -> bytes.putInt(text.length).put(text));
        bytes.putShort((short) entry.cells().length);
        for (long cell : entry.cells()) {
            bytes.putLong(cell);
        }
        if (entry instanceof Entry.Change change) {
            Stamp stamp = change.stamp();
            bytes.put((byte) EFFECTS.indexOf(change.effect())).put((byte) SIDES.indexOf(change.side()));
            bytes.putInt(stamp.partition())
                    .putLong(stamp.offset())
                    .putLong(stamp.timeMillis())
                    .putInt(stamp.stream());
            bytes.putLong(stamp.position().offset()).putLong(stamp.position().ordinal());
        }
        try {
            outputs.get(bucket)
                    .write(bytes.putInt(0, bytes.position() - Integer.BYTES).array(), 0, bytes.position());
            counts[bucket]++;
        } catch (IOException e) {
            throw failure(e);
        }
    }

    private static Entry decode(ByteBuffer bytes) {
        int table = bytes.getInt();
        String[] texts = new String[Byte.toUnsignedInt(bytes.get())];
        for (int i = 0; i < texts.length; i++) {
            byte[] text = new byte[bytes.getInt()];
            bytes.get(text);
            texts[i] = new String(text, UTF_8);
        }
        long[] cells = new long[bytes.getShort()];
        Arrays.setAll(cells, place -> bytes.getLong());
        if (!bytes.hasRemaining()) {
            return new Entry.Row(table, texts[0], cells, Arrays.asList(texts).subList(1, texts.length));
        }
        return new Entry.Change(
                table,
                texts[0],
                cells,
                EFFECTS.get(bytes.get()),
                SIDES.get(bytes.get()),
                new Stamp(
                        bytes.getInt(),
                        bytes.getLong(),
                        bytes.getLong(),
                        bytes.getInt(),
                        new Position(bytes.getLong(), bytes.getLong())));
    }

    /** Reads a bucket for as long as {@code reader} returns true, and says whether it always did. It ends all adding. */
    boolean read(int bucket, Predicate<Entry> reader) {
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
