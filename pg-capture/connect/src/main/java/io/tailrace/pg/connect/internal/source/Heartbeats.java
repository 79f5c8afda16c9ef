package io.tailrace.pg.connect.internal.source;

import io.tailrace.core.Position;
import io.tailrace.pg.connect.internal.pipeline.Chain;
import io.tailrace.pg.connect.internal.records.SourceRecords;
import io.tailrace.pg.internal.config.ConnectorConfig;
import io.tailrace.pg.internal.config.Key;
import io.tailrace.pg.internal.event.Notice;
import io.tailrace.pg.internal.failure.Failure;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;

/**
 * Decides on the records whose only job is to take an offset to the worker's store, so that the slot advances when no change is sent.
 * They look like Debezium's, which transforms know to leave alone. With {@code heartbeat.interval.ms} the engine sends
 * its own instead. The task's thread alone uses this class.
 */
final class Heartbeats {
    private static final Logger log = LogManager.getLogger(Heartbeats.class);
    private static final Duration PERIOD = Duration.ofSeconds(2);

    private final ConnectorConfig config;
    private final String topic;
    private final boolean enabled;
    private long dueAtNanos = System.nanoTime();
    private boolean warned;

    Heartbeats(ConnectorConfig config, WorkerSettings settings) {
        this.config = config;
        this.topic = config.notices().heartbeatTopic();
        if (settings.has(Key.HEARTBEAT_INTERVAL)) {
            enabled = false;
            if (config.notices().heartbeatInterval().isZero()) {
                warn(Key.HEARTBEAT_INTERVAL + " is [0]", "remove that setting");
            }
        } else {
            Optional<String> mishap = mishap(settings);
            mishap.ifPresent(this::warnOfTransforms);
            enabled = mishap.isEmpty();
        }
    }

    /** Transforms that were written for rows must not fail the task, or reach consumers, with a record nobody asked for. */
    private Optional<String> mishap(WorkerSettings settings) {
        SourceRecord sample = new SourceRecords(config, "trial")
                .of(new Notice.Heartbeat(Position.ZERO, 0), SourceOffsets.PARTITION, (number, count) -> Map.of())
                .get(0);
        SourceRecords.stamp(sample, "trial", Position.ZERO, 0);
        try (Chain chain = new Chain(settings.written(), Heartbeats.class.getClassLoader())) {
            return mishap(chain, sample);
        } catch (Failure | LinkageError e) {
            // The worker has loaded them, perhaps by an alias that only it knows.
            log.info("[{}] heartbeats go through the transforms untried: {}", config.name(), e.getMessage());
            return Optional.empty();
        }
    }

    /** One that is dropped does no harm, and is noticed when it happens. */
    private Optional<String> mishap(Chain chain, SourceRecord sample) {
        SourceRecord result;
        try {
            result = chain.apply(sample);
        } catch (RuntimeException e) {
            return Optional.of("fail on heartbeats (" + e.getMessage() + ")");
        }
        return result == null || result.topic().contains(topic)
                ? Optional.empty()
                : Optional.of("route heartbeats to topic [" + result.topic() + "]");
    }

    /** Whether it is time to see if one is needed. */
    boolean takeTurn() {
        if (!enabled || dueAtNanos - System.nanoTime() > 0) {
            return false;
        }
        dueAtNanos = System.nanoTime() + PERIOD.toNanos();
        return true;
    }

    boolean isTopic(String name) {
        return topic.equals(name);
    }

    void noteDropped(SourceRecord record) {
        if (isTopic(record.topic())) {
            warnOfTransforms("drop heartbeats");
        }
    }

    private void warnOfTransforms(String mishap) {
        warn("the transforms " + mishap, "give them a negated TopicNameMatches predicate for [" + topic + "]");
    }

    private void warn(String cause, String remedy) {
        if (!warned) {
            warned = true;
            log.warn(
                    "[{}] {}, so slot [{}] holds WAL until the next change is sent; {}",
                    config.name(),
                    cause,
                    config.source().slot(),
                    remedy);
        }
    }
}
