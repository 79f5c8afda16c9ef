package io.tailrace.es.internal.retention;

import io.tailrace.es.internal.compat.OldIndices;
import io.tailrace.es.internal.compat.SegmentReplication;
import io.tailrace.es.internal.lease.ShardCheckpointLease;
import io.tailrace.es.internal.settings.IndexKinds;
import io.tailrace.es.internal.settings.IndexOptions;
import io.tailrace.es.internal.settings.UnsupportedFeatures;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;
import org.elasticsearch.action.support.TransportActions;
import org.elasticsearch.index.IndexSettings;
import org.elasticsearch.index.engine.Engine;
import org.elasticsearch.index.engine.EngineConfig;
import org.elasticsearch.index.engine.EngineFactory;
import org.elasticsearch.index.shard.IndexShard;
import org.elasticsearch.index.shard.IndexShardState;
import org.elasticsearch.index.shard.ShardId;

/** Makes a node's {@link RetainingEngine}s, and knows each shard's latest. */
public final class RetainingEngines {
    private static final Logger log = LogManager.getLogger(RetainingEngines.class);

    private final Map<ShardId, RetainingEngine> engines = new ConcurrentHashMap<>();
    private final Set<IndexShard> shards = ConcurrentHashMap.newKeySet();

    /** Whether an index is of a kind that gets this engine while it is open. No other can be captured. */
    public static boolean serve(IndexSettings index) {
        return IndexKinds.isCapturable(index.getIndexMetadata())
                && index.isSoftDeleteEnabled()
                && OldIndices.isWritable(index.getIndexMetadata());
    }

    public Optional<EngineFactory> factoryFor(IndexSettings index) {
        return serve(index) && UnsupportedFeatures.errorFor(index.getSettings()).isEmpty()
                ? Optional.of(config -> SegmentReplication.replicaEngine(config).orElseGet(() -> open(config)))
                : Optional.empty();
    }

    private Engine open(EngineConfig config) {
        RetainingEngine engine = new RetainingEngine(
                config,
                new VersionRetention(
                        () -> IndexOptions.ENABLED.get(config.getIndexSettings().getSettings()),
                        () -> ShardCheckpointLease.backlogStart(
                                config.retentionLeasesSupplier().get())));
        engine.finishOpening(engine.retention().isActive());
        engines.put(config.getShardId(), engine);
        return engine;
    }

    public Optional<RetainingEngine> of(ShardId shard) {
        return Optional.ofNullable(engines.get(shard));
    }

    /** Tracks a shard until it closes. Its engine may be replaced in the meantime. */
    public void follow(IndexShard shard) {
        shards.add(shard);
    }

    /** Lets each copy release what has been delivered. One thread calls it, about once a second. */
    public void advance() {
        engines.values().removeIf(RetainingEngine::hasClosed);
        shards.removeIf(shard -> shard.state() == IndexShardState.CLOSED);
        shards.forEach(shard -> of(shard.shardId()).ifPresent(engine -> advance(shard, engine)));
    }

    private static void advance(IndexShard shard, RetainingEngine engine) {
        try {
            engine.advance(shard::persistRetentionLeases);
        } catch (IOException | RuntimeException e) {
            if (!engine.hasClosed() && !TransportActions.isShardNotAvailableException(e)) {
                log.warn("{} keeps its old versions for now, because it could not sample them", shard.shardId(), e);
            }
        }
    }
}
