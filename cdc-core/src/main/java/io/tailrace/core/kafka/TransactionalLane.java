package io.tailrace.core.kafka;

import io.tailrace.core.Obstacle;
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
 * What the streams of one transactional producer ask of its thread, which runs a {@link Committer}. The producer's calls
 * block, so no source makes them. No {@link Outbox} is called while this lock is held.
 */
final class TransactionalLane {
    private static final Duration STALL = Duration.ofSeconds(10);

    private static final Duration QUIET = Duration.ofSeconds(3);

    /** Past this, records do not wait for others to join them before the lane's thread is woken. */
    private static final long RUN_BYTES = 256 << 10;

    /** The requests that have gathered since the last round. */
    record Work(List<Outbox> claims, List<Inquiry> inquiries, List<Outbox> senders, Map<Outbox, String> lookups) {
        boolean needsProducer() {
            return !claims.isEmpty() || !inquiries.isEmpty();
        }

        void refuseInquiries(String why) {
            inquiries.forEach(inquiry -> inquiry.answer.completeExceptionally(new KafkaException(why)));
        }
    }

    /** A claim that only wants to know the position. */
    record Inquiry(String key, CompletableFuture<Optional<StoredPosition>> answer) {}

    private final LaneSettings settings;
    private final Scheduler scheduler;
    private final Map<String, Integer> limitBytesByTopic = new ConcurrentHashMap<>();
    private volatile long queuedBytes;
    private volatile boolean retired;

    // Guarded by this.
    private final Set<Outbox> members = new LinkedHashSet<>();
    private final Set<Outbox> claims = new LinkedHashSet<>();
    private final List<Inquiry> inquiries = new ArrayList<>();
    private final Set<Outbox> senders = new LinkedHashSet<>();
    private final Set<Outbox> waitingForRoom = new LinkedHashSet<>();
    private final Map<Outbox, String> lookups = new LinkedHashMap<>();
    private final Trouble trouble = new Trouble();
    private boolean busy;
    private long busySinceNanos;
    private long restEndsAtNanos;

    TransactionalLane(LaneSettings settings, Scheduler scheduler) {
        this.settings = settings;
        this.scheduler = scheduler;
    }

    LaneSettings settings() {
        return settings;
    }

    /** Asks for a stream's key, or returns false if the lane is retired. The answer is a grant or a loss. */
    synchronized boolean claim(Outbox outbox) {
        if (!busy && claims.isEmpty() && scheduler.nanoTime() - restEndsAtNanos > QUIET.toNanos()) {
            // Nobody has been trying, so the last failure says nothing of this claim.
            trouble.clear();
        }
        if (!retired) {
            members.add(outbox);
            claims.add(outbox);
            notifyAll();
        }
        return !retired;
    }

    synchronized CompletableFuture<Optional<StoredPosition>> inquire(String key) {
        Inquiry inquiry = new Inquiry(key, new CompletableFuture<>());
        inquiries.add(inquiry);
        notifyAll();
        return inquiry.answer;
    }

    synchronized void leave(Outbox outbox) {
        members.remove(outbox);
        claims.remove(outbox);
    }

    synchronized int members() {
        return members.size();
    }

    /** A topic's limit, or null if the stream must wait for its wake-up. */
    @Nullable
    Integer limitBytesOf(String topic, Outbox asker) {
        Integer limitBytes = limitBytesByTopic.get(topic);
        if (limitBytes == null) {
            synchronized (this) {
                lookups.put(asker, topic);
                notifyAll();
            }
        }
        return limitBytes;
    }

    void learnLimit(String topic, int limitBytes) {
        limitBytesByTopic.put(topic, limitBytes);
    }

    void forgetLimit(String topic) {
        limitBytesByTopic.remove(topic);
    }

    /** If there is no room, the stream is woken when there is. */
    boolean hasRoomFor(Outbox outbox) {
        if (queuedBytes <= settings.streamLimitBytes()) {
            return true;
        }
        synchronized (this) {
            if (queuedBytes <= settings.streamLimitBytes()) {
                return true;
            }
            waitingForRoom.add(outbox);
            return false;
        }
    }

    /** A stream has this many more bytes ready. {@code first} says whether it had nothing before. */
    synchronized void announce(Outbox outbox, long bytes, boolean first) {
        boolean wake = (first && senders.isEmpty()) || (queuedBytes < RUN_BYTES && queuedBytes + bytes >= RUN_BYTES);
        queuedBytes += bytes;
        if (first) {
            senders.add(outbox);
        }
        if (wake) {
            notifyAll();
        }
    }

    /** Announced bytes have gone to the producer, or been dropped. */
    synchronized void refund(long bytes) {
        queuedBytes -= bytes;
        if (queuedBytes <= settings.streamLimitBytes()) {
            waitingForRoom.forEach(outbox -> scheduler.schedule(outbox::wake, 0));
            waitingForRoom.clear();
        }
    }

    /** Waits at most this long for a request, and then a moment for more records to gather. */
    synchronized void awaitWork(long timeoutNanos) throws InterruptedException {
        long endNanos = System.nanoTime() + timeoutNanos;
        while (!retired && !hasWork() && endNanos - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, endNanos - System.nanoTime());
        }
        if (!retired && !senders.isEmpty() && queuedBytes < RUN_BYTES) {
            TimeUnit.MILLISECONDS.timedWait(this, 2);
        }
    }

    /** Waits this long, or until the lane is retired. */
    synchronized void rest(long nanos) throws InterruptedException {
        long endNanos = System.nanoTime() + nanos;
        while (!retired && endNanos - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, endNanos - System.nanoTime());
        }
    }

    private boolean hasWork() {
        return !inquiries.isEmpty() || !claims.isEmpty() || !senders.isEmpty() || !lookups.isEmpty();
    }

    synchronized Work beginRound() {
        Work work = new Work(
                List.copyOf(claims), List.copyOf(inquiries), List.copyOf(senders), new LinkedHashMap<>(lookups));
        inquiries.clear();
        claims.clear();
        senders.clear();
        lookups.clear();
        busy = true;
        busySinceNanos = scheduler.nanoTime();
        return work;
    }

    synchronized void endRound() {
        busy = false;
    }

    /** Kafka has done what was asked. */
    synchronized void recovered() {
        trouble.clear();
    }

    /** Notes why a producer has ended, and returns how long to wait before the next starts. */
    synchronized long failed(Obstacle cause) {
        long restNanos = trouble.note(cause, busySinceNanos, scheduler.nanoTime());
        restEndsAtNanos = scheduler.nanoTime() + restNanos;
        return restNanos;
    }

    /** Forgets what a producer knew and was asked, and returns the streams that must hear of it. */
    synchronized List<Outbox> reset() {
        List<Outbox> dropped = List.copyOf(members);
        limitBytesByTopic.clear();
        claims.clear();
        lookups.clear();
        return dropped;
    }

    synchronized Optional<Obstacle> obstacle() {
        long now = scheduler.nanoTime();
        // Once a failure's rest is over and nothing has been asked, it is the sources that have yet to go on.
        if (!busy && now - restEndsAtNanos > QUIET.toNanos()) {
            return Optional.empty();
        }
        boolean stalled =
                busy && now - busySinceNanos > STALL.plus(settings.linger()).toNanos();
        return Optional.ofNullable(trouble.reportable(now))
                .or(() -> stalled ? Optional.of(Diagnosis.noTransactions(settings)) : Optional.empty());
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
