package io.tailrace.es.internal.retention;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class SoftDeleteBufferTest {
    private record Write(String id, int documents, long value) {}

    private final List<Write> buffered = new ArrayList<>();
    private final SoftDeleteBuffer buffer = new SoftDeleteBuffer(this::flush, this::now);
    private long nowNanos;
    private long mostPairs;
    private int flushes;

    @Test
    void aValueThatNeverChangesCostsNoFlush() {
        write(50_000, "hot", 7);
        assertThat(flushes).isZero();
    }

    @Test
    void aNewValueDoesNotJoinWhatWasNotCounted() {
        write(50_000, "hot", 1);
        write(1, "other", 2);
        assertThat(buffered).containsExactly(new Write("other", 1, 2));
    }

    @Test
    void flushesEndOnceTheValueHasSettled() {
        write(1, "hot", 1);
        write(1, "hot", 2);
        write(1, "hot", 3);
        nowNanos += SoftDeleteBuffer.SETTLING_TIME.toNanos();
        write(50_000, "hot", 3);
        assertThat(flushes).isEqualTo(2);
    }

    @Test
    void writesToDifferentDocumentsSeldomFlush() {
        for (int id = 0; id < 100_000; id++) {
            write(1, "id-" + id, id);
        }
        assertThat(flushes).isBetween(2, 8);
    }

    @Test
    void noBufferWithMixedValuesGoesFarPastTheLimit() {
        Random random = new Random(1);
        long value = 1;
        for (int spell = 0; spell < 300; spell++) {
            boolean rises = random.nextInt(4) == 0;
            int keys = 1 << random.nextInt(8);
            int documents = 1 + random.nextInt(2) * 20;
            value += random.nextInt(2);
            for (int left = random.nextInt(3000); left > 0; left--) {
                value += rises ? 1 : 0;
                write(new Write("id-" + random.nextInt(keys), documents, value));
            }
            nowNanos += random.nextLong(SoftDeleteBuffer.SETTLING_TIME.toNanos() * 2);
        }
        flush();
        assertThat(mostPairs).isBetween(SoftDeleteBuffer.MAX_PAIRS / 2L, SoftDeleteBuffer.MAX_PAIRS * 11L / 10);
    }

    @Test
    void everyWriterOfANewValueWaitsForTheOneFlush() throws InterruptedException {
        AtomicInteger started = new AtomicInteger();
        CompletableFuture<Void> flushed = new CompletableFuture<>();
        SoftDeleteBuffer slow = new SoftDeleteBuffer(
                () -> {
                    started.incrementAndGet();
                    flushed.join();
                },
                this::now);
        slow.admit(1);
        Thread first = new Thread(() -> slow.admit(2));
        Thread second = new Thread(() -> slow.admit(2));
        first.start();
        await().until(() -> started.get() == 1);
        second.start();
        await().until(() -> second.getState() == Thread.State.BLOCKED);

        flushed.complete(null);
        first.join();
        second.join();
        assertThat(started).hasValue(1);
    }

    private void write(int times, String id, long value) {
        for (int i = 0; i < times; i++) {
            write(new Write(id, 1, value));
        }
    }

    private void write(Write write) {
        buffer.count(write.id, write.documents);
        buffer.admit(write.value);
        buffered.add(write);
    }

    /** Counts the pairs as Lucene makes them. */
    private void flush() {
        if (buffered.stream().map(Write::value).distinct().count() > 1) {
            Map<String, Long> versions = new HashMap<>();
            long pairs = 0;
            for (Write write : buffered) {
                pairs += versions.merge(write.id, (long) write.documents, Long::sum) - write.documents;
            }
            mostPairs = Math.max(mostPairs, pairs);
        }
        buffered.clear();
        flushes++;
    }

    private long now() {
        return nowNanos;
    }
}
