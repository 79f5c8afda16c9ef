package io.tailrace.es.internal.node;

import io.tailrace.es.internal.log.ShardName;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;

/**
 * Gathers the wake-ups of a node's shippers while many shards are busy. A bulk request then gives each shard only a few
 * operations, and the shards finish one after another. Woken one by one, they would make a request to Kafka for every
 * few records, which costs the producer and the broker far more than the records do. Thread-safe.
 */
final class WakeUps {
    static final long GATHER_MILLIS = 10;

    /** The load is judged over this time. */
    private static final long WINDOW_MILLIS = 1000;

    private static final int MANY_SHARDS = 16;

    /** With fewer, a turn would serve too few shards to be worth the wait. */
    private static final int MANY_WAKE_UPS = 200;

    private final LongSupplier clockMillis;
    private final Executor afterGathering;

    // Guarded by this.
    private final Set<ShardName> windowShards = new HashSet<>();
    private int windowWakeUps;
    private long windowEndMillis;
    private long gathersUntilMillis;
    private List<Runnable> gathered = new ArrayList<>();

    /** {@code afterGathering} runs a task {@link #GATHER_MILLIS} later. */
    WakeUps(LongSupplier clockMillis, Executor afterGathering) {
        this.clockMillis = clockMillis;
        this.afterGathering = afterGathering;
        this.windowEndMillis = clockMillis.getAsLong();
        this.gathersUntilMillis = windowEndMillis;
    }

    /** Runs a shard's wake-up, now or with the others of its turn. */
    void run(ShardName shard, Runnable wakeUp) {
        if (!gather(shard, wakeUp)) {
            wakeUp.run();
        }
    }

    private synchronized boolean gather(ShardName shard, Runnable wakeUp) {
        long nowMillis = clockMillis.getAsLong();
        if (nowMillis >= windowEndMillis) {
            windowEndMillis = nowMillis + WINDOW_MILLIS;
            windowShards.clear();
            windowWakeUps = 0;
        }
        if (windowShards.size() < MANY_SHARDS) {
            windowShards.add(shard);
        }
        if (++windowWakeUps >= MANY_WAKE_UPS && windowShards.size() == MANY_SHARDS) {
            gathersUntilMillis = windowEndMillis + WINDOW_MILLIS;
        }
        if (nowMillis >= gathersUntilMillis) {
            return false;
        }
        if (gathered.isEmpty()) {
            afterGathering.execute(() -> takeGathered().forEach(Runnable::run));
        }
        gathered.add(wakeUp);
        return true;
    }

    private synchronized List<Runnable> takeGathered() {
        List<Runnable> due = gathered;
        gathered = new ArrayList<>();
        return due;
    }
}
