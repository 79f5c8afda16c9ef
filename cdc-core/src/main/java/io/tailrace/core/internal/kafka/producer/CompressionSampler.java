package io.tailrace.core.internal.kafka.producer;

import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Judges now and then whether lz4 would shrink a stream's values. It gains nothing on images, tokens or encrypted text,
 * and can take longer to find that out than everything else that is done with a record. One thread uses it.
 */
final class CompressionSampler {
    private static final int INTERVAL_BYTES = 4 << 20;

    /** How far back lz4 looks. A sample spans records, since one often repeats much of another. */
    private static final int SAMPLE_BYTES = 64 << 10;

    private static final int SLOT_BITS = 14;
    private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

    private final Consumer<Boolean> listener;
    private long bytesUntilSample = INTERVAL_BYTES;
    private @Nullable ByteBuffer sample;

    /** {@code listener} is told for each sample whether it is compressible. */
    CompressionSampler(Consumer<Boolean> listener) {
        this.listener = listener;
    }

    void add(byte[] value) {
        bytesUntilSample -= value.length;
        if (bytesUntilSample > 0) {
            return;
        }
        ByteBuffer filling = sample != null ? sample : ByteBuffer.allocate(SAMPLE_BYTES);
        // The middle of a very large value says more than its envelope does.
        int length = Math.min(value.length, filling.remaining());
        sample = filling.put(value, (value.length - length) / 2, length);
        if (!filling.hasRemaining()) {
            sample = null;
            bytesUntilSample = INTERVAL_BYTES;
            listener.accept(isCompressible(filling));
        }
    }

    /** All that lz4 saves is repeats. This asks whether at least an eighth of the runs of six bytes have come before. */
    private static boolean isCompressible(ByteBuffer bytes) {
        long[] seen = new long[1 << SLOT_BITS];
        int repeats = 0;
        for (int at = 0; at <= bytes.limit() - Long.BYTES; at++) {
            long run = bytes.getLong(at) >>> Short.SIZE;
            int slot = (int) ((run * GOLDEN_RATIO) >>> (Long.SIZE - SLOT_BITS));
            repeats += seen[slot] == run ? 1 : 0;
            seen[slot] = run;
        }
        return repeats >= bytes.limit() / 8;
    }
}
