package io.tailrace.pg.connect.internal.source;

import io.tailrace.core.Position;
import io.tailrace.core.event.Heartbeat;
import io.tailrace.core.format.CdcHeaders;
import io.tailrace.core.internal.Failure;
import io.tailrace.pg.connect.internal.pipeline.TransformChain;
import io.tailrace.pg.connect.internal.records.SourceRecords;
import io.tailrace.pg.internal.config.FormatConfig;
import io.tailrace.pg.internal.config.Key;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;

/**
 * Decides on the records whose only purpose is to take an offset to the worker's store, so that the slot advances when
 * no change is sent. They look like Debezium's, which transforms know to leave alone. With
 * {@code heartbeat.interval.ms} the engine sends its own instead. The task's thread alone uses this class.
 */
final class OffsetHeartbeats {
    private static final Logger log = LogManager.getLogger(OffsetHeartbeats.class);
    private static final Duration PERIOD = Duration.ofSeconds(2);

    private final FormatConfig config;
    private final String slot;
    private final String topic;
    private final boolean enabled;
    private final boolean allowed;
    private final boolean acksAtIntervals;
    private long dueAtNanos = System.nanoTime();
    private boolean warned;

    OffsetHeartbeats(FormatConfig config, String slot, WorkerSettings settings) {
        this.slot = slot;
        this.acksAtIntervals = settings.commitsAtIntervals();
        this.config = config;
        this.topic = config.events().heartbeatTopic();
        if (settings.has(Key.HEARTBEAT_INTERVAL)) {
            enabled = false;
            allowed = !config.events().heartbeatInterval().isZero();
            if (!allowed) {
                warn(Key.HEARTBEAT_INTERVAL + " is [0]", "remove that setting");
            }
        } else {
            Optional<String> problem = problem(settings);
            problem.ifPresent(this::warnOfTransforms);
            enabled = problem.isEmpty();
            allowed = enabled;
        }
    }

    /** Transforms that were written for rows must not fail the task, or reach consumers, with a record nobody asked for. */
    private Optional<String> problem(WorkerSettings settings) {
        SourceRecord sample = new SourceRecords(config, "trial")
                .of(new Heartbeat(Position.ZERO, 0), SourceOffsets.PARTITION, (number, count) -> Map.of())
                .get(0);
        SourceRecords.stamp(sample, CdcHeaders.provenance("trial", Position.ZERO, 0));
        try (TransformChain chain = TransformChain.start(settings.written(), OffsetHeartbeats.class.getClassLoader())) {
            return problem(chain, sample);
        } catch (Failure | LinkageError e) {
            // The worker has loaded them, perhaps by an alias that only it knows.
            log.info("[{}] heartbeats go through the transforms untried: {}", config.name(), e.getMessage());
            return Optional.empty();
        }
    }

    /** A heartbeat that the transforms drop does no harm, and {@link #noteDropped} warns of it when it happens. */
    private Optional<String> problem(TransformChain chain, SourceRecord sample) {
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

    /** Whether a heartbeat may be sent, and waited for, to keep the {@link HeartbeatSequence}. */
    boolean canNumberOffsets() {
        return allowed && !acksAtIntervals;
    }

    /** Whether these heartbeats follow the position, which the engine's own do if they have an interval. */
    boolean followPosition() {
        return enabled;
    }

    /** Whether it is time to check if a heartbeat is needed. A true result starts the next period. */
    boolean isDue() {
        if (!allowed || dueAtNanos - System.nanoTime() > 0) {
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

    private void warnOfTransforms(String problem) {
        warn("the transforms " + problem, "give them a negated TopicNameMatches predicate for [" + topic + "]");
    }

    private void warn(String cause, String remedy) {
        if (!warned) {
            warned = true;
            log.warn(
                    "[{}] {}, so slot [{}] holds WAL until the next change is sent; {}",
                    config.name(),
                    cause,
                    slot,
                    remedy);
        }
    }
}
