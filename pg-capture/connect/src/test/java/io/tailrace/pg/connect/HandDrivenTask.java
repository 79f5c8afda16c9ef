package io.tailrace.pg.connect;

import static org.awaitility.Awaitility.await;

import io.tailrace.pg.connect.internal.source.PostgresSourceTask;
import io.tailrace.pg.internal.metrics.DebeziumBeans;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javax.management.JMX;
import javax.management.MalformedObjectNameException;
import javax.management.ObjectName;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.metrics.PluginMetrics;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTaskContext;
import org.apache.kafka.connect.storage.OffsetStorageReader;

/** A task whose worker is the test, which so chooses what is acknowledged and what is stored. */
final class HandDrivenTask implements AutoCloseable, SourceTaskContext, OffsetStorageReader {
    /** By topic. As in Kafka, they outlast a task. */
    private static final Map<String, Long> END_OFFSETS = new ConcurrentHashMap<>();

    private final PostgresSourceTask task = new PostgresSourceTask();
    private final Map<Map<String, ?>, Map<String, ?>> store;
    private final String topicPrefix;
    private final Consumer<Map<Map<String, ?>, Map<String, ?>>> beforeRead;

    /** Starts with this in the worker's store. */
    HandDrivenTask(Map<String, String> settings, Map<Map<String, ?>, Map<String, ?>> stored) {
        this(settings, stored, store -> {});
    }

    /** {@code beforeRead} is given the store each time that the task reads it. */
    HandDrivenTask(
            Map<String, String> settings,
            Map<Map<String, ?>, Map<String, ?>> stored,
            Consumer<Map<Map<String, ?>, Map<String, ?>>> beforeRead) {
        this.beforeRead = beforeRead;
        store = new ConcurrentHashMap<>(stored);
        topicPrefix = settings.get("topic.prefix");
        task.initialize(this);
        task.start(settings);
    }

    /** Starts as after a crash in which this record's offset was the last to be stored. */
    static HandDrivenTask after(SourceRecord record, Map<String, String> settings) {
        return new HandDrivenTask(settings, Map.of(record.sourcePartition(), record.sourceOffset()));
    }

    static void awaitEngineEnded(String connector) {
        await().until(() -> Thread.getAllStackTraces().keySet().stream()
                .noneMatch(thread -> thread.getName().equals("tailrace-" + connector)));
    }

    /** Waits until the engine waits for room. */
    static void awaitQueueFull(String connector) {
        await().atMost(Duration.ofMinutes(1))
                .until(() -> Thread.getAllStackTraces().entrySet().stream()
                        .filter(thread -> thread.getKey().getName().equals("tailrace-" + connector))
                        .flatMap(thread -> Stream.of(thread.getValue()))
                        .anyMatch(frame -> frame.getMethodName().equals("awaitAccepted")));
    }

    /** Polls, and acknowledges nothing, until {@code held} has at least this many records. */
    void pollUntil(List<SourceRecord> held, int count) {
        await().atMost(Duration.ofMinutes(1)).pollInterval(Duration.ofMillis(1)).until(() -> {
            held.addAll(poll());
            return held.size() >= count;
        });
    }

    List<SourceRecord> poll() throws InterruptedException {
        return Objects.requireNonNullElse(task.poll(), List.of());
    }

    /** Polls, and acknowledges, until there are at least this many records. */
    List<SourceRecord> take(int count) {
        List<SourceRecord> records = new ArrayList<>();
        await().atMost(Duration.ofMinutes(1)).pollInterval(Duration.ofMillis(1)).until(() -> {
            List<SourceRecord> batch = poll();
            batch.forEach(this::acknowledge);
            records.addAll(batch);
            return records.size() >= count;
        });
        return records;
    }

    /** Polls, and acknowledges, until the condition holds. */
    void takeUntil(Callable<Boolean> condition) {
        await().atMost(Duration.ofMinutes(1)).pollInterval(Duration.ofMillis(1)).until(() -> {
            poll().forEach(this::acknowledge);
            return condition.call();
        });
    }

    /** The cause of each table that is out of step. */
    Map<String, String> outOfStep() {
        try {
            ObjectName name =
                    new ObjectName("debezium.postgres:type=connector-metrics,context=streaming,server=" + topicPrefix);
            return JMX.newMXBeanProxy(
                            ManagementFactory.getPlatformMBeanServer(), name, DebeziumBeans.StreamingMXBean.class)
                    .getOutOfStep();
        } catch (MalformedObjectNameException e) {
            throw new IllegalArgumentException(e);
        }
    }

    void acknowledge(SourceRecord record) {
        task.commitRecord(
                record,
                new RecordMetadata(
                        new TopicPartition(record.topic(), 0),
                        END_OFFSETS.merge(record.topic(), 1L, Long::sum) - 1,
                        0,
                        0,
                        0,
                        0));
    }

    void store(SourceRecord record) {
        store.put(record.sourcePartition(), record.sourceOffset());
        task.commit();
    }

    /** Flushes as a worker does before it stops a task, which is on the polling thread. */
    void storeAtStop(SourceRecord record) throws InterruptedException {
        poll();
        store(record);
    }

    @Override
    public <T> Map<String, Object> offset(Map<String, T> partition) {
        beforeRead.accept(store);
        return store.containsKey(partition) ? new HashMap<>(store.get(partition)) : null;
    }

    @Override
    public <T> Map<Map<String, T>, Map<String, Object>> offsets(Collection<Map<String, T>> partitions) {
        throw new UnsupportedOperationException();
    }

    @Override
    public OffsetStorageReader offsetStorageReader() {
        return this;
    }

    @Override
    public Map<String, String> configs() {
        return Map.of();
    }

    @Override
    public PluginMetrics pluginMetrics() {
        throw new UnsupportedOperationException();
    }

    @Override
    public void close() {
        task.stop();
    }
}
