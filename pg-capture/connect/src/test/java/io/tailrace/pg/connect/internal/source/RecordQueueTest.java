package io.tailrace.pg.connect.internal.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tailrace.core.BufferUsage;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.Test;

class RecordQueueTest {
    final Set<String> quiet = new HashSet<>();
    final RecordQueue queue = new RecordQueue(false, quiet::contains);

    QueuedRecord queued(String topic, String value) {
        QueuedRecord record = new QueuedRecord(
                new SourceRecord(Map.of(), Map.of(), topic, null, value), QueuedRecord.Kind.OTHER, () -> {});
        queue.add(record);
        return record;
    }

    QueuedRecord polled(String topic) throws InterruptedException {
        QueuedRecord record = queued(topic, "value");
        assertThat(queue.poll(Duration.ofMillis(1))).containsExactly(record);
        return record;
    }

    @Test
    void aRecordWithFewerCharactersButMoreBytesIsAProbe() throws InterruptedException {
        QueuedRecord ascii = queued("books", "a".repeat(20_000));
        assertThat(queue.poll(Duration.ofMillis(1))).containsExactly(ascii);
        queue.acknowledge(ascii, false);

        QueuedRecord wide = queued("books", "本".repeat(10_000));
        queued("books", "small");
        assertThat(queue.poll(Duration.ofMillis(1))).containsExactly(wide);
    }

    @Test
    void aPollMakesRoomAndWakesTheEngineLongBeforeAnythingArrives() throws InterruptedException {
        AtomicInteger wakeUps = new AtomicInteger();
        queue.onRoom(wakeUps::incrementAndGet);
        int count = 0;
        for (; queue.hasRoom(); count++) {
            queued("books", "value");
        }
        assertThat(count).isBetween(100, 1000);

        assertThat(queue.poll(Duration.ofMillis(1))).hasSize(count);
        assertThat(queue.hasRoom()).isTrue();
        assertThat(wakeUps).hasValue(1);
    }

    @Test
    void aTopicsProbeLetsABacklogQueueUpBehindIt() throws InterruptedException {
        AtomicInteger wakeUps = new AtomicInteger();
        queue.onRoom(wakeUps::incrementAndGet);
        quiet.add("books");
        while (queue.hasRoom()) {
            queued("books", "value");
        }
        assertThat(queue.poll(Duration.ofMillis(1))).hasSize(1);
        assertThat(wakeUps).hasValue(1);
        assertThat(queue.bufferUsage()).extracting(BufferUsage::limitBytes).isEqualTo(RecordQueue.LIMIT_BYTES);
    }

    @Test
    void anExactlyOnceWorkerGetsLargeBatches() throws InterruptedException {
        queue.readFarAhead();
        while (queue.hasRoom()) {
            queued("books", "value");
        }
        assertThat(queue.poll(Duration.ofMillis(1))).hasSizeGreaterThan(5000);
    }

    @Test
    void nothingFollowsAMarkerUntilItHasArrived() throws InterruptedException {
        QueuedRecord marker = new QueuedRecord(
                new SourceRecord(Map.of(), Map.of(), "heartbeats", null, ""), QueuedRecord.Kind.MARKER, () -> {});
        queue.add(marker);
        QueuedRecord change = queued("books", "first");
        assertThat(queue.poll(Duration.ofMillis(1))).containsExactly(marker);
        assertThat(queue.poll(Duration.ofMillis(1))).isEmpty();

        queue.acknowledge(marker, false);
        assertThat(queue.poll(Duration.ofMillis(1))).containsExactly(change);
    }

    @Test
    void answersToLaterRecordsDoNotHideOneThatIsStuck() throws InterruptedException {
        Duration timeout = Duration.ofMillis(200);
        QueuedRecord stuck = polled("gone");
        await().until(() -> queue.stalledTopic(timeout).isPresent());

        queue.acknowledge(polled("busy"), false);
        assertThat(queue.stalledTopic(timeout)).contains("gone");

        queue.acknowledge(stuck, false);
        assertThat(queue.stalledTopic(timeout)).isEmpty();
    }

    @Test
    void theFirstRecordForAQuietTopicIsAloneInThatTopic() throws InterruptedException {
        quiet.addAll(Set.of("books", "authors"));
        QueuedRecord book = queued("books", "first");
        QueuedRecord author = queued("authors", "first");
        QueuedRecord second = queued("books", "second");
        assertThat(queue.poll(Duration.ofMillis(1))).containsExactly(book, author);
        assertThat(queue.poll(Duration.ofMillis(1))).isEmpty();

        queue.acknowledge(book, false);
        assertThat(queue.poll(Duration.ofMillis(1))).containsExactly(second);
    }

    @Test
    void aBacklogDoesNotWaitAtEachQuietTopic() throws InterruptedException {
        quiet.add("books");
        QueuedRecord first = queued("books", "first");
        QueuedRecord second = queued("books", "second");
        await().until(() -> System.nanoTime() - second.queuedAtNanos()
                > Duration.ofMillis(250).toNanos());
        assertThat(queue.poll(Duration.ofMillis(1))).containsExactly(first, second);
    }
}
