package io.tailrace.es.internal.capture;

import io.tailrace.es.internal.compat.Nodes;
import io.tailrace.es.internal.history.Budget;
import io.tailrace.es.internal.settings.KafkaSecurity;
import io.tailrace.es.internal.settings.NodeOptions;
import io.tailrace.es.internal.stats.ShardStats;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.LogManager;
import org.elasticsearch.action.support.TransportActions;
import org.elasticsearch.common.logging.Loggers;
import org.elasticsearch.common.settings.Settings;
import org.elasticsearch.common.util.concurrent.EsExecutors;
import org.elasticsearch.threadpool.ExecutorBuilder;
import org.elasticsearch.threadpool.ThreadPool;

/** What a node's captured shards share: the producers, the memory, the threads and the timer. */
public final class NodeCapture {
    static final String LEASES = "cdc_lease";

    private static final String SHIPPERS = "cdc_shipper";

    private static final int MAX_SHIPPERS = 8;

    /** A sync is a write to disk on every copy, so a node makes at most fifty a second. */
    private static final long SYNC_MILLIS_PER_SHARD = 20;

    private final Producers producers;
    private final Budget bufferBudget;
    private final Budget deletesBudget = new Budget(Runtime.getRuntime().maxMemory() / 50);
    private final Executor shipperThreads;
    private final Executor leaseThread;
    private final Set<ShardCapture> shards = ConcurrentHashMap.newKeySet();
    private final ProblemLog problems = new ProblemLog();
    private final Future<?> timer;
    private final Path configFolder;
    private volatile NodeOptions options;

    // Guarded by this.
    private Settings settings;
    private KafkaSecurity security;

    /** Leases have a thread of their own, so that nothing a shipper does can let one expire. */
    public static List<ExecutorBuilder<?>> executors(Settings settings) {
        int shippers = Math.min(MAX_SHIPPERS, (EsExecutors.allocatedProcessors(settings) + 2) / 2);
        // Their queues need no limit, because a shard has at most one task of each kind in them.
        return List.of(Nodes.fixedPool(settings, SHIPPERS, shippers), Nodes.fixedPool(settings, LEASES, 1));
    }

    public NodeCapture(Settings settings, Path configFolder, ThreadPool threadPool) {
        quietKafka(settings);
        this.settings = settings;
        this.configFolder = configFolder;
        security = new KafkaSecurity(settings, configFolder);
        options = NodeOptions.of(settings, security);
        producers = new Producers(options);
        bufferBudget = new Budget(options.captureBufferBytes());
        shipperThreads = threadPool.executor(SHIPPERS);
        leaseThread = threadPool.executor(LEASES);
        timer = threadPool
                .scheduler()
                .scheduleWithFixedDelay(new SerialTask(leaseThread, this::tick)::request, 1, 1, TimeUnit.SECONDS);
    }

    /** Kafka's client logs each retry of each producer. The plugin reports the same causes once, with the remedy. */
    private static void quietKafka(Settings settings) {
        if (settings.getByPrefix("logger.org.apache.kafka").isEmpty()) {
            Loggers.setLevel(LogManager.getLogger("org.apache.kafka"), Level.ERROR);
            Loggers.setLevel(LogManager.getLogger("org.apache.kafka.clients.Metadata"), Level.OFF);
            Loggers.setLevel(LogManager.getLogger("org.apache.kafka.clients.NetworkClient"), Level.OFF);
        }
    }

    /** Applies the {@code indices.cdc.*} settings. It does not wait. */
    public synchronized void reconfigure(Settings changed) {
        settings = changed;
        options = NodeOptions.of(changed, security);
        bufferBudget.resize(options.captureBufferBytes());
        producers.reconfigure(options);
    }

    /** Takes the keystore's secrets anew, and has the producers read their certificate files again. */
    public synchronized void reloadSecrets(Settings withKeystore) {
        security = new KafkaSecurity(withKeystore, configFolder);
        reconfigure(settings);
        producers.reconnect();
    }

    public NodeOptions options() {
        return options;
    }

    /** The statistics of this node's captured primaries, less those that close meanwhile. */
    public List<ShardStats> stats() {
        List<ShardStats> stats = new ArrayList<>();
        for (ShardCapture shard : shards) {
            try {
                stats.add(shard.stats());
            } catch (RuntimeException e) {
                if (!TransportActions.isShardNotAvailableException(e)) {
                    throw e;
                }
            }
        }
        return stats;
    }

    private void tick() {
        shards.forEach(ShardCapture::tend);
        problems.update(
                shards.stream().flatMap(shard -> shard.problem().stream()).toList());
    }

    public void close() {
        timer.cancel(false);
        producers.close();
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

    Producers producers() {
        return producers;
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
