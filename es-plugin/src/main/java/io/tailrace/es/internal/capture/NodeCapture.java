package io.tailrace.es.internal.capture;

import io.tailrace.core.kafka.ProducerPool;
import io.tailrace.es.internal.history.Budget;
import io.tailrace.es.internal.settings.NodeOptions;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.LogManager;
import org.elasticsearch.common.logging.Loggers;
import org.elasticsearch.common.settings.Settings;
import org.elasticsearch.common.util.concurrent.EsExecutors;
import org.elasticsearch.core.TimeValue;
import org.elasticsearch.threadpool.ExecutorBuilder;
import org.elasticsearch.threadpool.FixedExecutorBuilder;
import org.elasticsearch.threadpool.Scheduler;
import org.elasticsearch.threadpool.ThreadPool;

/** What a node's captured shards share: the producers, the memory, the threads and the timer. */
public final class NodeCapture {
    private static final String SHIPPERS = "cdc_shipper";
    private static final String LEASES = "cdc_lease";
    private static final int MAX_SHIPPERS = 8;
    private static final TimeValue TICK = TimeValue.timeValueSeconds(1);
    /** A sync is a write to disk on every copy, so a node makes at most fifty a second. */
    private static final long SYNC_MILLIS_PER_SHARD = 20;

    private final ProducerPool pool;
    private final Budget bufferBudget;
    private final Budget deletesBudget = new Budget(Runtime.getRuntime().maxMemory() / 50);
    private final Executor shipperThreads;
    private final Executor leaseThread;
    private final Set<ShardCapture> shards = ConcurrentHashMap.newKeySet();
    private final ProblemLog problems = new ProblemLog();
    private final Scheduler.Cancellable timer;

    /** Leases have a thread of their own, so that nothing a shipper does can let one expire. */
    public static List<ExecutorBuilder<?>> executors(Settings settings) {
        int shippers = Math.min(MAX_SHIPPERS, (EsExecutors.allocatedProcessors(settings) + 2) / 2);
        return List.of(executor(settings, SHIPPERS, shippers), executor(settings, LEASES, 1));
    }

    // The queues need no limit, because a shard has at most one task of each kind in them.
    private static ExecutorBuilder<?> executor(Settings settings, String name, int threads) {
        return new FixedExecutorBuilder(
                settings, name, threads, -1, "thread_pool." + name, EsExecutors.TaskTrackingConfig.DO_NOT_TRACK);
    }

    public NodeCapture(Settings settings, ThreadPool threadPool) {
        quietKafka(settings);
        NodeOptions options = NodeOptions.of(settings);
        pool = new ProducerPool(options.pool());
        bufferBudget = new Budget(options.captureBufferBytes());
        shipperThreads = threadPool.executor(SHIPPERS);
        leaseThread = threadPool.executor(LEASES);
        timer = threadPool.scheduleWithFixedDelay(this::tick, TICK, leaseThread);
    }

    /** Kafka's client logs each retry of each producer. The plugin reports the same causes once, with the remedy. */
    private static void quietKafka(Settings settings) {
        if (settings.getByPrefix("logger.org.apache.kafka").isEmpty()) {
            Loggers.setLevel(LogManager.getLogger("org.apache.kafka"), Level.ERROR);
            Loggers.setLevel(LogManager.getLogger("org.apache.kafka.clients.Metadata"), Level.OFF);
        }
    }

    /** Applies the {@code indices.cdc.*} settings. It does not wait. */
    public void reconfigure(Settings settings) {
        NodeOptions options = NodeOptions.of(settings);
        bufferBudget.resize(options.captureBufferBytes());
        pool.reconfigure(options.pool());
    }

    private void tick() {
        shards.forEach(ShardCapture::tend);
        problems.update(
                shards.stream().flatMap(shard -> shard.problem().stream()).toList());
    }

    public void close() {
        timer.cancel();
        pool.close();
    }

    void add(ShardCapture shard) {
        shards.add(shard);
    }

    void remove(ShardCapture shard) {
        shards.remove(shard);
    }

    long syncIntervalMillis() {
        return shards.size() * SYNC_MILLIS_PER_SHARD;
    }

    ProducerPool pool() {
        return pool;
    }

    Budget bufferBudget() {
        return bufferBudget;
    }

    Budget deletesBudget() {
        return deletesBudget;
    }

    Executor shipperThreads() {
        return shipperThreads;
    }

    Executor leaseThread() {
        return leaseThread;
    }
}
