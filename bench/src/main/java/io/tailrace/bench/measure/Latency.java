package io.tailrace.bench.measure;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Writes a thousand times a second, and times each write to a consumer. The first two thirds are the warm-up. */
public final class Latency {
    private static final int WRITERS = 4;
    private static final String TAG = "write#";

    /** One thread's connection. */
    public interface Writer extends AutoCloseable {
        /** Writes something that contains {@code text}, and returns the time from which its latency counts. */
        long write(String text) throws Exception;

        @Override
        default void close() {}
    }

    private Latency() {}

    /** The 99th percentile, in milliseconds. */
    public static double p99Millis(Topics topics, int writes, Supplier<Writer> writers) {
        AtomicLongArray writtenNanos = new AtomicLongArray(writes);
        AtomicInteger numbers = new AtomicInteger();
        long startNanos = System.nanoTime();
        CompletableFuture<Void> writing = CompletableFuture.allOf(IntStream.range(0, WRITERS)
                .mapToObj(unused -> CompletableFuture.runAsync(
                        () -> write(writers.get(), numbers, startNanos, writtenNanos),
                        work -> new Thread(work).start()))
                .toArray(CompletableFuture[]::new));

        long[] readNanos = new long[writes];
        for (int read = 0; read < writes; ) {
            if (writing.isCompletedExceptionally() || Usage.secondsSince(startNanos) > writes / 1000.0 + 120) {
                writing.join();
                throw new IllegalStateException("only " + read + " of " + writes + " records came");
            }
            for (ConsumerRecord<byte[], byte[]> record : topics.consumer().poll(Duration.ofMillis(100))) {
                String value = new String(record.value(), ISO_8859_1);
                int from = value.indexOf(TAG) + TAG.length();
                readNanos[Integer.parseInt(value, from, value.indexOf('#', from), 10)] = System.nanoTime();
                read++;
            }
        }
        writing.join();
        System.err.printf("  wrote %.0f a second%n", writes / Usage.secondsSince(startNanos));
        long[] sorted = IntStream.range(writes * 2 / 3, writes)
                .mapToLong(number -> readNanos[number] - writtenNanos.get(number))
                .sorted()
                .toArray();
        return sorted[(int) (sorted.length * 0.99)] / 1e6;
    }

    private static void write(Writer writer, AtomicInteger numbers, long startNanos, AtomicLongArray writtenNanos) {
        try (writer) {
            for (int number = numbers.getAndIncrement();
                    number < writtenNanos.length();
                    number = numbers.getAndIncrement()) {
                LockSupport.parkNanos(startNanos + number * 1_000_000L - System.nanoTime());
                writtenNanos.set(number, writer.write(TAG + number + '#'));
            }
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }
}
