package io.tailrace.chaos.rig;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import io.tailrace.chaos.check.Marker;
import io.tailrace.chaos.check.Place;
import io.tailrace.testkit.Received;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.jspecify.annotations.Nullable;

/** A topic that the suite creates, reads with {@code read_committed}, and may delete and create again. */
public final class Topic implements AutoCloseable {
    static final int PARTITIONS = 3;

    private final Brokers brokers;
    private final Admin admin;
    private final String name;
    private final AtomicInteger generation = new AtomicInteger();
    private volatile int partitions;
    private @Nullable KafkaConsumer<String, String> consumer;

    Topic(Brokers brokers, Admin admin, String name) {
        this.brokers = brokers;
        this.admin = admin;
        this.name = name;
        create(PARTITIONS);
    }

    String name() {
        return name;
    }

    int generation() {
        return generation.get();
    }

    public int partitions() {
        return partitions;
    }

    /** Creates it, and waits until every partition has a leader. */
    public void create(int count) {
        NewTopic request = new NewTopic(name, Optional.of(count), Optional.empty());
        Waits.insist("topic [" + name + "] is created", () -> {
            if (!exists()) {
                join(admin.createTopics(List.of(request)).all());
            }
        });
        partitions = count;
        ends();
    }

    void delete() {
        close();
        generation.incrementAndGet();
        Waits.until("topic [" + name + "] is deleted", () -> {
            if (exists()) {
                join(admin.deleteTopics(List.of(name)).all());
            }
            return !exists();
        });
    }

    private boolean exists() {
        return join(admin.listTopics().names()).contains(name);
    }

    private List<TopicPartition> all() {
        return IntStream.range(0, partitions)
                .mapToObj(number -> new TopicPartition(name, number))
                .toList();
    }

    /** The end offsets, beyond any open transaction. */
    Marker.Ends ends() {
        AtomicReference<Marker.Ends> ends = new AtomicReference<>();
        Waits.insist("the ends of topic [" + name + "] are known", () -> {
            List<TopicPartition> all = all();
            var found = join(admin.listOffsets(all.stream().collect(toMap(each -> each, each -> OffsetSpec.latest())))
                    .all());
            ends.set(new Marker.Ends(
                    generation(),
                    all.stream()
                            .map(each -> requireNonNull(found.get(each)).offset())
                            .toList()));
        });
        return requireNonNull(ends.get());
    }

    /** How many records it has, those of open and aborted transactions included. */
    public long size() {
        return ends().offsets().stream().mapToLong(Long::longValue).sum();
    }

    /** Reads on to the present end, and so waits for each transaction that is open now. */
    void readToEnd(BiConsumer<Place, Received> action) {
        List<Long> ends = ends().offsets();
        long deadline = System.nanoTime() + Waits.PATIENCE.toNanos();
        // Aborted records and the ends of transactions leave holes in the offsets, so it goes by the position.
        while (all().stream().anyMatch(each -> consumer().position(each) < ends.get(each.partition()))) {
            if (System.nanoTime() - deadline > 0) {
                throw new IllegalStateException("topic [" + name + "] cannot be read up to " + ends);
            }
            poll(action);
        }
    }

    /** Reads what arrives within a moment. */
    void poll(BiConsumer<Place, Received> action) {
        for (ConsumerRecord<String, String> record : consumer().poll(Duration.ofMillis(200))) {
            Map<String, String> headers = new HashMap<>();
            for (Header header : record.headers()) {
                headers.put(header.key(), header.value() == null ? "" : new String(header.value(), UTF_8));
            }
            action.accept(
                    new Place(name, generation(), record.partition(), record.offset()),
                    new Received(name, record.partition(), record.key(), record.value(), headers));
        }
    }

    private KafkaConsumer<String, String> consumer() {
        if (consumer == null) {
            Map<String, Object> settings = Map.of(
                    "bootstrap.servers", brokers.directAddress(),
                    "auto.offset.reset", "earliest",
                    "isolation.level", "read_committed",
                    "max.poll.records", "100000",
                    "request.timeout.ms", "5000",
                    "fetch.max.wait.ms", "200");
            consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
            consumer.assign(all());
        }
        return consumer;
    }

    private static <T> T join(KafkaFuture<T> request) {
        return request.toCompletionStage().toCompletableFuture().join();
    }

    @Override
    public void close() {
        if (consumer != null) {
            consumer.close();
            consumer = null;
        }
    }
}
