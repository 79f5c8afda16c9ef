package io.tailrace.core.internal.kafka.transactional;

import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * Decides how long a transaction gathers records. A commit stops the sending for a few round trips, writes a marker to each
 * of its partitions, and stores the positions. So a small transaction is committed soon, for the sake of its consumers,
 * and a large or wide one later. Not thread-safe.
 */
final class CommitSchedule {
    static final Duration INTERVAL = Duration.ofMillis(100);
    static final Duration SHORT_INTERVAL = Duration.ofMillis(5);

    private static final int MAX_SMALL_RECORDS = 100;

    /** Early commits may add this much to the topic of positions, which each new owner reads. */
    private static final long POSITION_BYTES_PER_SECOND = 50_000;

    private static final Duration PER_TOPIC = Duration.ofMillis(1);
    private static final Duration MAX_INTERVAL = Duration.ofSeconds(1);

    private final long maxNanos;
    private final Set<String> topics = new HashSet<>();
    private long beganNanos;
    private long records;
    private long shortNanos = SHORT_INTERVAL.toNanos();

    CommitSchedule(Duration transactionTimeout) {
        maxNanos = Math.min(MAX_INTERVAL.toNanos(), transactionTimeout.toNanos() / 4);
    }

    void begin(long nowNanos) {
        beganNanos = nowNanos;
        records = 0;
        topics.clear();
    }

    void noteRecord(String topic) {
        records++;
        topics.add(topic);
    }

    /** Notes how many bytes of positions a commit has stored. */
    void noteCommit(long positionBytes) {
        long affordable = TimeUnit.SECONDS.toNanos(positionBytes) / POSITION_BYTES_PER_SECOND;
        shortNanos = Math.min(INTERVAL.toNanos(), Math.max(SHORT_INTERVAL.toNanos(), affordable));
    }

    /** When the open transaction is to be committed. No consumer waits for one that has only positions. */
    long dueAtNanos() {
        boolean small = records > 0 && records <= MAX_SMALL_RECORDS;
        return beganNanos
                + (small
                        ? shortNanos
                        : Math.max(INTERVAL.toNanos(), Math.min(maxNanos, PER_TOPIC.toNanos() * topics.size())));
    }
}
