package io.tailrace.core.kafka;

import io.tailrace.core.Obstacle;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.apache.kafka.clients.producer.Producer;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;
import org.jspecify.annotations.Nullable;

/**
 * One producer, from its start to its close, and the bytes that it holds.
 *
 * <p>Starting and closing block, so they run on the scheduler's thread. Its order also makes a lane close before its
 * successor starts, which keeps memory within the budget.
 */
final class Lane {
    private static final Logger log = LogManager.getLogger(ProducerPool.class);
    private static final Duration RESTART_DELAY = Duration.ofSeconds(2);

    /** A stream that is pinned to a lane. */
    interface Member {
        /** The lane has started, or failed to. */
        void laneChanged();

        /** The lane will acknowledge nothing more. */
        void laneClosed(Lane lane);
    }

    private final LaneSettings settings;
    private final Scheduler scheduler;
    private final PartitionTrust trust = new PartitionTrust();
    private final Set<Member> members = ConcurrentHashMap.newKeySet();
    private final AtomicLong unackedBytes = new AtomicLong();

    private final AtomicBoolean retired = new AtomicBoolean();
    private final AtomicBoolean aborted = new AtomicBoolean();
    private volatile @Nullable Producer<byte[], byte[]> producer;
    private volatile @Nullable Obstacle startFailure;

    private Lane(LaneSettings settings, Scheduler scheduler) {
        this.settings = settings;
        this.scheduler = scheduler;
    }

    static Lane start(
            LaneSettings settings,
            Function<Map<String, String>, Producer<byte[], byte[]>> producers,
            Scheduler scheduler) {
        Lane lane = new Lane(settings, scheduler);
        if (settings.brokers().isEmpty()) {
            lane.startFailure = Diagnosis.noBrokers(settings);
        } else {
            scheduler.schedule(() -> lane.connect(producers), 0);
        }
        return lane;
    }

    private void connect(Function<Map<String, String>, Producer<byte[], byte[]>> producers) {
        if (isRetired()) {
            return;
        }
        try {
            producer = producers.apply(settings.producer());
            startFailure = null;
        } catch (RuntimeException | LinkageError e) {
            // A broker's name may resolve later.
            startFailure = Diagnosis.cannotStart(settings, e);
            scheduler.schedule(() -> connect(producers), RESTART_DELAY.toNanos());
        }
        members.forEach(Member::laneChanged);
    }

    LaneSettings settings() {
        return settings;
    }

    PartitionTrust trust() {
        return trust;
    }

    /** The producer, or null until it has started. */
    @Nullable
    Producer<byte[], byte[]> producer() {
        return producer;
    }

    @Nullable
    Obstacle startFailure() {
        return startFailure;
    }

    void add(Member member) {
        members.add(member);
    }

    void remove(Member member) {
        members.remove(member);
    }

    int members() {
        return members.size();
    }

    boolean isCrowded() {
        return unackedBytes.get() > settings.laneLimitBytes();
    }

    void charge(int bytes) {
        unackedBytes.addAndGet(bytes);
    }

    void refund(int bytes) {
        unackedBytes.addAndGet(-bytes);
    }

    /** Whether the lane takes no more records. Those that it has may still arrive. */
    boolean isRetired() {
        return retired.get();
    }

    /** Takes no more records, and abandons those that have not arrived by the deadline. */
    void retire(long deadlineNanos) {
        if (retired.compareAndSet(false, true)) {
            scheduler.schedule(
                    () -> {
                        closeProducer(Duration.ofNanos(Math.max(0, deadlineNanos - scheduler.nanoTime())));
                        members.forEach(member -> member.laneClosed(this));
                    },
                    0);
        }
    }

    /**
     * Stops the producer from inside the callback of a failed record. Any later would be too late: the producer would
     * renumber the records behind the hole and deliver them.
     */
    void abort(Exception cause) {
        if (aborted.compareAndSet(false, true)) {
            if (!isRetired()) {
                log.info("a record failed on its way to Kafka, so its lane's streams rewind: {}", cause.toString());
            }
            retire(scheduler.nanoTime());
            closeProducer(Duration.ZERO);
        }
    }

    private void closeProducer(Duration timeout) {
        Producer<byte[], byte[]> started = producer;
        if (started != null) {
            try {
                started.close(timeout);
            } catch (RuntimeException e) {
                log.warn("a Kafka producer did not close cleanly", e);
            }
        }
    }
}
