package io.tailrace.pg.internal.stream;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.pg.internal.event.Order;
import io.tailrace.pg.internal.failure.Failure;
import io.tailrace.pg.internal.protocol.Message;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A transaction's messages, which wait for its commit. Those past a few megabytes wait in a temporary file, which
 * nothing depends on after a crash: the transaction is then read again.
 */
final class HeldMessages implements AutoCloseable {
    private static final long MEMORY_BYTES = 4 << 20;
    private static final int OVERHEAD_BYTES = 250;

    private final List<Held> first = new ArrayList<>();
    private long bytes;
    private @Nullable Overflow overflow;
    private long overflowed;

    record Held(Message.Logical message, long ordinal, Order order) {}

    private record Overflow(FileChannel file, DataOutputStream out) {
        static Overflow create() throws IOException {
            FileChannel file = FileChannel.open(
                    Files.createTempFile("tailrace-messages", null),
                    StandardOpenOption.READ,
                    StandardOpenOption.WRITE,
                    StandardOpenOption.DELETE_ON_CLOSE);
            return new Overflow(file, new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(file))));
        }
    }

    void add(Held held) {
        bytes += OVERHEAD_BYTES
                + 2L * held.message.prefix().length()
                + held.message.content().remaining();
        if (bytes <= MEMORY_BYTES) {
            first.add(held);
            return;
        }
        try {
            if (overflow == null) {
                overflow = Overflow.create();
            }
            write(held, overflow.out);
            overflowed++;
        } catch (IOException e) {
            throw failure(e);
        }
    }

    /** Gives each up in order, and is then empty. */
    void release(Consumer<Held> taker) {
        first.forEach(taker);
        if (overflow != null) {
            try {
                overflow.out.flush();
                DataInputStream in = new DataInputStream(
                        new BufferedInputStream(Channels.newInputStream(overflow.file.position(0))));
                for (; overflowed > 0; overflowed--) {
                    taker.accept(read(in));
                }
            } catch (IOException e) {
                throw failure(e);
            }
        }
        close();
    }

    private static void write(Held held, DataOutputStream out) throws IOException {
        out.writeLong(held.message.lsn());
        for (byte[] part : List.of(held.message.prefix().getBytes(UTF_8), held.message.bytes())) {
            out.writeInt(part.length);
            out.write(part);
        }
        out.writeLong(held.ordinal);
        out.writeLong(held.order.total());
        out.writeLong(held.order.inCollection());
    }

    private static Held read(DataInputStream in) throws IOException {
        Message.Logical message = new Message.Logical(
                true,
                in.readLong(),
                new String(in.readNBytes(in.readInt()), UTF_8),
                ByteBuffer.wrap(in.readNBytes(in.readInt())));
        return new Held(message, in.readLong(), new Order(in.readLong(), in.readLong()));
    }

    private static Failure failure(IOException cause) {
        return Failure.fatal(
                "cannot keep a large transaction's messages in [" + System.getProperty("java.io.tmpdir") + "]: " + cause
                        + "; make room there, or name another folder with -Djava.io.tmpdir",
                cause);
    }

    @Override
    public void close() {
        first.clear();
        bytes = 0;
        try {
            if (overflow != null) {
                overflow.file.close();
                overflow = null;
            }
        } catch (IOException e) {
            throw failure(e);
        }
    }
}
