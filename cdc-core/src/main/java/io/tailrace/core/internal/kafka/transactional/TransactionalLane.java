package io.tailrace.core.internal.kafka.transactional;

import io.tailrace.core.Obstacle;
import io.tailrace.core.StoredPosition;
import io.tailrace.core.internal.kafka.Backoff;
import io.tailrace.core.internal.kafka.ErrorClassifier;
import io.tailrace.core.internal.kafka.LanePolicy;
import io.tailrace.core.internal.kafka.LaneSettings;
import io.tailrace.core.internal.kafka.Scheduler;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/**
 * One exactly-once lane: the queue of requests from its streams to its thread, which runs a {@link Committer}. A
 * transactional producer's calls block, so a source's thread never makes them.
 *
 * <p>No {@link TransactionalStream} is called while this object's lock is held.
 */
final class TransactionalLane {
    private static final Duration STALL_TIMEOUT = Duration.ofSeconds(10);

    private static final Duration FAILURE_EXPIRY = Duration.ofSeconds(3);

    /** Once this many bytes are queued, the lane's thread is woken without waiting for more. */
    private static final long WAKE_UP_BYTES = 256 << 10;

    /** Records that are spread over more topics than this gather for longer, or each would be a batch of its own. */
    private static final int MANY_TOPICS = 64;

    private static final Duration LINGER = Duration.ofMillis(2);
    private static final Duration LINGER_FOR_MANY_TOPICS = Duration.ofMillis(100);

    /** The requests that have gathered since the last round. */
    record Work(
            List<TransactionalStream> claims,
            List<PositionRequest> positionRequests,
            List<TransactionalStream> readyStreams,
            Map<TransactionalStream, String> lookups) {
        boolean needsProducer() {
            return !claims.isEmpty() || !positionRequests.isEmpty();
        }

        void failPositionRequests(String why) {
            positionRequests.forEach(request -> request.answer.completeExceptionally(new KafkaException(why)));
        }
    }

    /** A request to claim a key and read its position, from a source that has not opened its stream yet. */
    record PositionRequest(String key, CompletableFuture<Optional<StoredPosition>> answer) {}

    private final LaneSettings settings;
    private final Scheduler scheduler;
    private final Map<String, Integer> limitBytesByTopic = new ConcurrentHashMap<>();
    private volatile long queuedBytes;
    private volatile boolean retired;
    private volatile int topicsToFit;
    private volatile Set<String> expectedTopics = Set.of();

    // Guarded by this.
    private final Set<TransactionalStream> members = new LinkedHashSet<>();
    private final Set<TransactionalStream> claims = new LinkedHashSet<>();
    private final List<PositionRequest> positionRequests = new ArrayList<>();
    private final Set<TransactionalStream> readyStreams = new LinkedHashSet<>();
    private final Set<TransactionalStream> waitingForRoom = new LinkedHashSet<>();
    private final Map<TransactionalStream, String> lookups = new LinkedHashMap<>();
    private final Backoff backoff = new Backoff();
    private final LanePolicy.ShortageCounter shortages = new LanePolicy.ShortageCounter();
    private boolean hasManyTopics;
    private boolean busy;
    private long busySinceNanos;
    private long backoffEndsAtNanos;

    TransactionalLane(LaneSettings settings, Scheduler scheduler) {
        this.settings = settings;
        this.scheduler = scheduler;
    }

    LaneSettings settings() {
        return settings;
    }

    /**
     * Asks the lane's thread to claim a stream's key, or returns false if the lane is retired. The thread answers with
     * {@link TransactionalStream#onGranted} or {@link TransactionalStream#onClaimLost}.
     */
    synchronized boolean claim(TransactionalStream stream) {
        if (!busy && claims.isEmpty() && scheduler.nanoTime() - backoffEndsAtNanos > FAILURE_EXPIRY.toNanos()) {
            // The lane has been idle since its last failure, so that failure is too old to report for this claim.
            backoff.clear();
        }
        if (!retired) {
            members.add(stream);
            claims.add(stream);
            notifyAll();
        }
        return !retired;
    }

    synchronized CompletableFuture<Optional<StoredPosition>> requestPosition(String key) {
        PositionRequest request = new PositionRequest(key, new CompletableFuture<>());
        positionRequests.add(request);
        notifyAll();
        return request.answer;
    }

    synchronized void leave(TransactionalStream stream) {
        members.remove(stream);
        claims.remove(stream);
    }

    synchronized int members() {
        return members.size();
    }

    /** A topic's {@code max.message.bytes}, or null if it must be looked up first. The stream is then woken. */
    @Nullable
    Integer limitBytesOf(String topic, TransactionalStream stream) {
        Integer limitBytes = limitBytesByTopic.get(topic);
        if (limitBytes == null) {
            synchronized (this) {
                lookups.put(stream, topic);
                notifyAll();
            }
        }
        return limitBytes;
    }

    /** Notes the topics that a stream is likely to ask about. */
    void expect(Set<String> topics) {
        expectedTopics = topics;
    }

    /** Those topics, once the session has met enough of them that asking about all at once should pay. */
    Set<String> topicsToPrefetch() {
        return limitBytesByTopic.size() >= LanePolicy.FEW_TOPICS ? expectedTopics : Set.of();
    }

    void cacheLimit(String topic, int limitBytes) {
        limitBytesByTopic.put(topic, limitBytes);
    }

    void evictLimit(String topic) {
        limitBytesByTopic.remove(topic);
    }

    /** If there is no room, the stream is woken when there is. */
    boolean hasRoomFor(TransactionalStream stream) {
        if (queuedBytes <= settings.streamLimitBytes()) {
            return true;
        }
        synchronized (this) {
            if (queuedBytes <= settings.streamLimitBytes()) {
                return true;
            }
            waitingForRoom.add(stream);
            return false;
        }
    }

    /** A stream has this many more bytes ready. {@code first} says whether it had nothing before. */
    synchronized void enqueue(TransactionalStream stream, long bytes, boolean first) {
        boolean wake = (first && readyStreams.isEmpty())
                || (queuedBytes < wakeUpBytes() && queuedBytes + bytes >= wakeUpBytes());
        queuedBytes += bytes;
        if (first) {
            readyStreams.add(stream);
        }
        if (wake) {
            notifyAll();
        }
    }

    /** Bytes that were enqueued have gone to the producer, or have been dropped. */
    synchronized void releaseBytes(long bytes) {
        queuedBytes -= bytes;
        if (queuedBytes <= settings.streamLimitBytes()) {
            waitingForRoom.forEach(stream -> scheduler.schedule(stream::wake, 0));
            waitingForRoom.clear();
        }
    }

    /** Waits at most this long for a request, and then a moment for more records to gather. */
    synchronized void awaitWork(long timeoutNanos) throws InterruptedException {
        long endNanos = System.nanoTime() + timeoutNanos;
        while (!retired && !hasWork() && endNanos - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, endNanos - System.nanoTime());
        }
        if (!retired && !readyStreams.isEmpty() && queuedBytes < wakeUpBytes()) {
            TimeUnit.NANOSECONDS.timedWait(this, (hasManyTopics ? LINGER_FOR_MANY_TOPICS : LINGER).toNanos());
        }
    }

    /** Notes over how many topics the records were spread that a stream had ready. */
    synchronized void noteTopics(int count) {
        hasManyTopics = count > MANY_TOPICS;
        if (hasManyTopics && count > 2 * settings.batches() && settings.canShrinkBatches()) {
            shortages.record(scheduler.nanoTime());
            topicsToFit = shortages.callsForSmallerBatches() ? Math.max(count, topicsToFit) : topicsToFit;
        }
    }

    /** For how many topics a lane should have batches, if this one keeps having far too few; or else 0. */
    int topicsToFit() {
        return topicsToFit;
    }

    private long wakeUpBytes() {
        return hasManyTopics ? settings.streamLimitBytes() : WAKE_UP_BYTES;
    }

    /** Waits this long, or until the lane is retired. */
    synchronized void sleep(long nanos) throws InterruptedException {
        long endNanos = System.nanoTime() + nanos;
        while (!retired && endNanos - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, endNanos - System.nanoTime());
        }
    }

    private boolean hasWork() {
        return !positionRequests.isEmpty() || !claims.isEmpty() || !readyStreams.isEmpty() || !lookups.isEmpty();
    }

    synchronized Work beginRound() {
        Work work = new Work(
                List.copyOf(claims),
                List.copyOf(positionRequests),
                List.copyOf(readyStreams),
                new LinkedHashMap<>(lookups));
        positionRequests.clear();
        claims.clear();
        readyStreams.clear();
        lookups.clear();
        busy = true;
        busySinceNanos = scheduler.nanoTime();
        return work;
    }

    synchronized void endRound() {
        busy = false;
    }

    /** Clears the backoff after a successful claim or commit. */
    synchronized void recovered() {
        backoff.clear();
    }

    /** Notes why a producer has ended, and returns how long to wait before the next starts. */
    synchronized long failed(Obstacle cause) {
        long backoffNanos = backoff.recordFailure(cause, busySinceNanos, scheduler.nanoTime());
        backoffEndsAtNanos = scheduler.nanoTime() + backoffNanos;
        return backoffNanos;
    }

    /** Drops the cached limits and open requests of a session that has ended, and returns the streams to notify. */
    synchronized List<TransactionalStream> reset() {
        List<TransactionalStream> dropped = List.copyOf(members);
        limitBytesByTopic.clear();
        claims.clear();
        lookups.clear();
        return dropped;
    }

    synchronized Optional<Obstacle> obstacle() {
        long now = scheduler.nanoTime();
        // If the backoff ended a while ago and no stream has asked for anything since, Kafka is not what holds them up.
        if (!busy && now - backoffEndsAtNanos > FAILURE_EXPIRY.toNanos()) {
            return Optional.empty();
        }
        boolean stalled = busy
                && now - busySinceNanos > STALL_TIMEOUT.plus(settings.linger()).toNanos();
        return Optional.ofNullable(backoff.obstacleToReport(now))
                .or(() -> stalled ? Optional.of(ErrorClassifier.noTransactions(settings)) : Optional.empty());
    }

    boolean isRetired() {
        return retired;
    }

    /** Takes no more claims. Its thread commits what it has sent, and ends. */
    synchronized void retire() {
        retired = true;
        notifyAll();
    }
}
