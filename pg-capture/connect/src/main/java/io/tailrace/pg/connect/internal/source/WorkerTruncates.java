package io.tailrace.pg.connect.internal.source;

import io.tailrace.core.Position;
import io.tailrace.core.format.CdcHeaders;
import io.tailrace.pg.connect.internal.pipeline.TransformChain;
import io.tailrace.pg.connect.internal.records.SourceRecords;
import io.tailrace.pg.internal.config.FormatConfig;
import io.tailrace.pg.internal.config.Key;
import io.tailrace.pg.internal.event.RowChange;
import io.tailrace.pg.internal.sink.Destination;
import io.tailrace.pg.internal.sink.TopicLayouts;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Finds the partitions that a truncate must reach. The worker tells a task nothing of its brokers, so unless the
 * connector's settings name them, it knows only the partitions in which its own records have arrived.
 */
final class WorkerTruncates implements AutoCloseable {
    private static final Logger log = LogManager.getLogger(WorkerTruncates.class);

    private final FormatConfig config;
    private final WorkerSettings settings;
    private final @Nullable TopicLayouts layouts;
    private final BooleanSupplier sentEveryRow;
    /** By the topic that records have before the transforms. */
    private final Map<String, Integer> highestPartitions = new ConcurrentHashMap<>();

    /** What the transforms make of a truncate: {@code topic} is null if they drop it, or if they cannot be tried. */
    private record Trial(boolean dropped, @Nullable String topic) {}

    /** {@code sentEveryRow} says that no earlier task, and no other tool, has sent rows for this connector. */
    WorkerTruncates(
            FormatConfig config,
            WorkerSettings settings,
            @Nullable TopicLayouts layouts,
            BooleanSupplier sentEveryRow) {
        this.config = config;
        this.settings = settings;
        this.layouts = layouts;
        this.sentEveryRow = sentEveryRow;
    }

    void noteArrival(String topic, int partition) {
        if (partition > highestPartitions.getOrDefault(topic, 0)) {
            highestPartitions.merge(topic, partition, Math::max);
        }
    }

    Optional<String> truncateDeliveryProblem(RowChange truncate) {
        Trial trial = trial(truncate);
        if (trial.dropped) {
            return Optional.of(Destination.DROPPED_BY_TRANSFORMS);
        }
        if (trial.topic == null) {
            return Optional.of(
                    "the transforms could not be tried on the record of that, so they may drop it; name each by its class, or set "
                            + Key.SKIPPED + " to none if they keep it");
        }
        return layouts != null || sentEveryRow.getAsBoolean()
                ? Optional.empty()
                : Optional.of(
                        "the record of that went only to the partitions that this task has seen; set [producer.override.bootstrap.servers], so that it can ask for all, or set "
                                + Key.SKIPPED + " to none if each topic has one");
    }

    /**
     * The partitions to send a truncate to, and whether it needs a key. A user who has set {@code skipped.operations}
     * has consumers for Debezium's truncates, which have no key.
     */
    TopicLayouts.Layout layoutFor(RowChange truncate) {
        String ownTopic = config.records()
                .topicOf(truncate.table().schema(), truncate.table().name());
        Optional<TopicLayouts.Layout> asked = layouts == null
                ? Optional.empty()
                : Optional.ofNullable(trial(truncate).topic).flatMap(layouts::of);
        return asked.orElseGet(() -> new TopicLayouts.Layout(
                highestPartitions.getOrDefault(ownTopic, 0) + 1,
                !config.selection().hasExplicitSkippedOperations()));
    }

    private Trial trial(RowChange truncate) {
        SourceRecord sample = new SourceRecords(config, "trial")
                .of(truncate, SourceOffsets.PARTITION, (number, count) -> Map.of())
                .get(0);
        SourceRecords.stamp(sample, CdcHeaders.provenance("trial", Position.ZERO, 0));
        try (TransformChain chain = TransformChain.start(settings.written(), WorkerTruncates.class.getClassLoader())) {
            SourceRecord result = chain.apply(sample);
            return new Trial(result == null, result == null ? null : result.topic());
        } catch (RuntimeException | LinkageError e) {
            // The worker may know them by an alias. If they do fail on it, that fails the task.
            log.debug("[{}] a truncate goes through the transforms untried", config.name(), e);
            return new Trial(false, null);
        }
    }

    @Override
    public void close() {
        if (layouts != null) {
            layouts.close();
        }
    }
}
