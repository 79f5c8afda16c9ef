package io.tailrace.core.internal.kafka.producer;

import io.tailrace.core.Obstacle;
import io.tailrace.core.internal.kafka.ErrorClassifier;
import io.tailrace.core.internal.kafka.FailedLogins;
import io.tailrace.core.internal.kafka.KafkaErrors;
import io.tailrace.core.internal.kafka.LanePolicy;
import io.tailrace.core.internal.kafka.LaneSettings;
import io.tailrace.core.internal.kafka.PoolLogger;
import io.tailrace.core.internal.kafka.Scheduler;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.KafkaException;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;
import org.jspecify.annotations.Nullable;

/**
 * One at-least-once lane: a producer, the streams that are pinned to it, and its unacknowledged bytes.
 *
 * <p>Starting and closing a producer block, so they run on the scheduler's thread. That thread runs tasks in order, so
 * an old producer is closed before its replacement starts, which keeps memory within the budget.
 */
final class ProducerLane {
    private static final Logger log = LogManager.getLogger(PoolLogger.NAME);
    private static final Duration RESTART_DELAY = Duration.ofSeconds(2);

    /** Most topics are created sooner than this, and then the brokers need not be asked whether they create them. */
    private static final Duration USUAL_CREATION_TIME = Duration.ofSeconds(2);

    /** A stream that is pinned to a lane. */
    interface Member {
        /** The lane has started, or failed to. */
        void laneChanged();

        /** The lane will acknowledge nothing more. */
        void laneClosed(ProducerLane lane);
    }

    private final LaneSettings settings;
    private final ProducerFactory producers;
    private final Scheduler scheduler;
    private final ProbeTracker probes = new ProbeTracker();
    private final Set<Member> members = ConcurrentHashMap.newKeySet();
    private final Map<String, Integer> partitionCounts = new ConcurrentHashMap<>();
    private final AtomicLong unackedBytes = new AtomicLong();

    private final AtomicBoolean retired = new AtomicBoolean();
    private final AtomicBoolean aborted = new AtomicBoolean();
    private volatile @Nullable Producer<byte[], byte[]> producer;
    private volatile @Nullable Obstacle startFailure;
    private volatile boolean hasMisplacedRecords;
    private final AtomicBoolean watchesLogins = new AtomicBoolean();
    private final AtomicBoolean asksAboutCreation = new AtomicBoolean();
    private final AtomicBoolean hasPrefetched = new AtomicBoolean();
    private volatile boolean brokersCreateTopics;

    private ProducerLane(LaneSettings settings, ProducerFactory producers, Scheduler scheduler) {
        this.settings = settings;
        this.producers = producers;
        this.scheduler = scheduler;
    }

    static ProducerLane start(LaneSettings settings, ProducerFactory producers, Scheduler scheduler) {
        ProducerLane lane = new ProducerLane(settings, producers, scheduler);
        if (settings.brokers().isEmpty()) {
            lane.startFailure = ErrorClassifier.noBrokers(settings);
        } else {
            scheduler.schedule(lane::connect, 0);
        }
        return lane;
    }

    private void connect() {
        if (isRetired()) {
            return;
        }
        try {
            producer = producers.start(settings.producer(), this::onMetadata);
            startFailure = null;
        } catch (RuntimeException | LinkageError e) {
            // A broker's name may resolve later.
            startFailure = ErrorClassifier.cannotStart(settings, e);
            scheduler.schedule(this::connect, RESTART_DELAY.toNanos());
        }
        members.forEach(Member::laneChanged);
    }

    LaneSettings settings() {
        return settings;
    }

    long nanoTime() {
        return scheduler.nanoTime();
    }

    ProbeTracker probes() {
        return probes;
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

    /**
     * How many partitions the producer sees in a topic. If the topic was deleted and created again with another number, the
     * records in flight were placed by the old one. They would land apart from their keys' later records, or wait for ever
     * while those overtook them, so the lane is closed and its streams rewind.
     *
     * @throws KafkaException if the producer does not know yet, or the topic was made anew
     */
    int partitionsOf(String topic) {
        // This is read first, since the producer's thread may note a newer number than the one that is fetched next.
        Integer earlier = partitionCounts.get(topic);
        int partitions = Objects.requireNonNull(producer).partitionsFor(topic).size();
        if (earlier != null && partitions == earlier) {
            return partitions;
        }
        // A busy topic has only been given more partitions. A rewind would move records behind later ones that have
        // arrived.
        if (earlier == null
                || (partitions > earlier
                        && !probes.waitsAfterPause(topic, scheduler.nanoTime())
                        && !hasMisplacedRecords)) {
            partitionCounts.merge(topic, partitions, Math::max);
            return partitions;
        }
        if (!hasMisplacedRecords) {
            log.warn(
                    "topic [{}] had [{}] partitions and now has [{}], so its lane's streams rewind",
                    topic,
                    earlier,
                    partitions);
        }
        hasMisplacedRecords = true;
        retire(scheduler.nanoTime());
        throw new KafkaException("topic [" + topic + "] was made anew");
    }

    /**
     * Has the producer ask for the partitions of many topics in one request, once it has met a few. Asking about a missing
     * topic could create it, so those are left out.
     */
    void prefetch(Set<String> expected) {
        if (partitionCounts.size() >= LanePolicy.FEW_TOPICS
                && expected.size() > LanePolicy.FEW_TOPICS
                && hasPrefetched.compareAndSet(false, true)) {
            scheduler.schedule(
                    () -> {
                        var unused = producers
                                .existingTopics(settings.producer())
                                .thenAccept(existing -> expected.stream()
                                        .filter(existing::contains)
                                        .forEach(this::askAbout));
                    },
                    0);
        }
    }

    private void askAbout(String topic) {
        try {
            Objects.requireNonNull(producer).partitionsFor(topic);
        } catch (KafkaException asked) {
            // The producer never waits for an answer. Any real trouble shows at the topic's first record.
        }
    }

    /** Explains a failure of {@link #partitionsOf}. After a failed login the lane is retired, so that the next reads its secrets again. */
    Obstacle explain(String topic, KafkaException failure) {
        if (isRetired()) {
            return ErrorClassifier.unavailable(settings);
        }
        if (KafkaErrors.failedLoginIn(failure).isPresent()) {
            retire(scheduler.nanoTime());
        }
        Obstacle obstacle = ErrorClassifier.ofRecord(settings, topic, 0, false, failure);
        if (obstacle.kind() != Obstacle.Kind.TOPIC_MISSING) {
            return obstacle;
        }
        if (!brokersCreateTopics && asksAboutCreation.compareAndSet(false, true)) {
            scheduler.schedule(() -> askAboutCreation(topic), USUAL_CREATION_TIME.toNanos());
        }
        return brokersCreateTopics ? ErrorClassifier.beingCreated(topic) : obstacle;
    }

    private void askAboutCreation(String topic) {
        if (isRetired() || partitionCounts.containsKey(topic)) {
            asksAboutCreation.set(false);
        } else {
            var unused =
                    producers.createsTopics(settings.producer()).thenAccept(answer -> brokersCreateTopics = answer);
        }
    }

    /**
     * Runs the check in {@link #partitionsOf} as soon as the producer could know. If a topic was made anew, the producer
     * is closed from its own thread, before it can send any record to the new topic.
     */
    private void onMetadata() {
        for (String topic : probes.topicsInFlight()) {
            try {
                partitionsOf(topic);
            } catch (KafkaException e) {
                if (hasMisplacedRecords) {
                    closeProducer(Duration.ZERO);
                    return;
                }
                log.debug("the partitions of topic [{}] are not known", topic, e);
            }
        }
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

    boolean isOverLimit() {
        return unackedBytes.get() > settings.laneLimitBytes();
    }

    void addUnackedBytes(int bytes) {
        unackedBytes.addAndGet(bytes);
        watchLogins();
    }

    private void watchLogins() {
        if (!watchesLogins.get() && watchesLogins.compareAndSet(false, true)) {
            scheduler.schedule(this::checkLogins, FailedLogins.CHECK_INTERVAL.toNanos());
        }
    }

    /** Records wait for ever in a producer whose login is refused. */
    private void checkLogins() {
        watchesLogins.set(false);
        if (isRetired() || unackedBytes.get() == 0) {
            return;
        }
        if (FailedLogins.areIn(Objects.requireNonNull(producer).metrics())) {
            log.warn(
                    "a login to Kafka at [{}] has failed, so the secrets and certificates are read again",
                    settings.brokers());
            retire(scheduler.nanoTime());
        } else {
            watchLogins();
        }
    }

    void releaseUnackedBytes(int bytes) {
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
     * Closes the producer from inside the callback of a failed record. It cannot be done later, because the producer
     * would give new sequence numbers to the records behind the failed one and deliver them out of order.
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
