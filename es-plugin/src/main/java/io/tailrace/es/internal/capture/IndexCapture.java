package io.tailrace.es.internal.capture;

import io.tailrace.es.internal.compat.ShardEvents;
import io.tailrace.es.internal.lease.CaptureLease;
import io.tailrace.es.internal.settings.IndexOptions;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;
import org.apache.lucene.store.AlreadyClosedException;
import org.elasticsearch.cluster.metadata.IndexMetadata;
import org.elasticsearch.cluster.routing.RecoverySource;
import org.elasticsearch.cluster.routing.ShardRouting;
import org.elasticsearch.common.settings.Settings;
import org.elasticsearch.index.IndexService;
import org.elasticsearch.index.shard.IndexShard;
import org.elasticsearch.index.shard.IndexShardClosedException;
import org.elasticsearch.index.shard.IndexShardState;
import org.elasticsearch.index.shard.IndexingOperationListener;
import org.elasticsearch.index.shard.ShardId;
import org.jspecify.annotations.Nullable;

/**
 * Follows one index on this node, and gives a {@link ShardCapture} to each primary that has capture enabled or a
 * backlog left. The master also makes one for each dry run, which never sees a shard.
 */
public final class IndexCapture implements ShardEvents {
    private static final Logger log = LogManager.getLogger(IndexCapture.class);

    private final NodeCapture node;
    private final AtomicReferenceArray<@Nullable ShardCapture> captures;
    private final AtomicBoolean warnedOfKeys = new AtomicBoolean();

    // Guarded by this, which also orders every change to the captures.
    private IndexOptions options;

    public IndexCapture(NodeCapture node, Settings settings) {
        this.node = node;
        this.captures = new AtomicReferenceArray<>(IndexMetadata.INDEX_NUMBER_OF_SHARDS_SETTING.get(settings));
        this.options = IndexOptions.of(settings);
    }

    public IndexingOperationListener writeListener() {
        return new WriteListener(captures);
    }

    @Override
    public void afterIndexCreated(IndexService index) {
        index.getIndexSettings()
                .getScopedSettings()
                .addSettingsUpdateConsumer(settings -> apply(index, IndexOptions.of(settings)), IndexOptions.SETTINGS);
    }

    /** Runs before the request is acknowledged, so no write that follows it can slip past. */
    private synchronized void apply(IndexService index, IndexOptions changed) {
        boolean justEnabled = changed.enabled() && !options.enabled();
        options = changed;
        for (IndexShard shard : index) {
            guarded(shard, () -> {
                ShardCapture capture = captures.get(shard.shardId().id());
                boolean running = capture != null && capture.apply(changed);
                boolean writable =
                        shard.state() == IndexShardState.STARTED || shard.state() == IndexShardState.POST_RECOVERY;
                if (!running && writable) {
                    begin(shard, justEnabled);
                }
            });
        }
    }

    @Override
    public void recovered(IndexShard shard) {
        RecoverySource.Type source = shard.recoveryState().getRecoverySource().getType();
        // A copy from a peer starts when it becomes the primary. A shard that was just created, resized or restored
        // has no write of its own yet.
        if (source != RecoverySource.Type.PEER) {
            ensureRunning(shard, source != RecoverySource.Type.EXISTING_STORE);
        }
    }

    /** The only event that a promotion has. */
    @Override
    public void shardRoutingChanged(IndexShard shard, @Nullable ShardRouting from, ShardRouting to) {
        if (to.active()) {
            ensureRunning(shard, false);
        }
    }

    private synchronized void ensureRunning(IndexShard shard, boolean fromNow) {
        guarded(shard, () -> {
            ShardCapture capture = captures.get(shard.shardId().id());
            if (capture == null || capture.isClosed()) {
                begin(shard, fromNow);
            } else {
                capture.tendSoon();
            }
        });
    }

    private void begin(IndexShard shard, boolean fromNow) {
        // A closed index counts as started, but its history reads as empty.
        boolean open = shard.indexSettings().getIndexMetadata().getState() == IndexMetadata.State.OPEN;
        if (open && shard.routingEntry().primary() && (options.enabled() || CaptureLease.existsOn(shard))) {
            int number = shard.shardId().id();
            ShardCapture capture = new ShardCapture(shard, node, options, fromNow, () -> warnOfKeys(shard), ended -> {
                captures.compareAndSet(number, ended, null);
                node.remove(ended);
            });
            captures.set(number, capture);
            node.add(capture);
            capture.tendSoon();
        }
    }

    @Override
    public void deleting(IndexService index) {
        for (IndexShard shard : index) {
            if (shard.routingEntry().primary()) {
                // A closed index has no capture, but may have a backlog.
                guarded(
                        shard,
                        () -> Optional.ofNullable(captures.get(shard.shardId().id()))
                                .flatMap(ShardCapture::checkpoint)
                                .or(() -> CaptureLease.peek(shard))
                                .ifPresent(checkpoint -> Backlog.logDiscarded(
                                        shard,
                                        checkpoint.progress().nextSeqNo(),
                                        checkpoint.terms().lastSeqNo(),
                                        "the index was deleted")));
            }
        }
    }

    /** Once the shard is closed, nothing can begin on it any more. */
    @Override
    public synchronized void closed(ShardId shardId) {
        ShardCapture capture = captures.get(shardId.id());
        if (capture != null) {
            capture.close();
        }
    }

    private void warnOfKeys(IndexShard shard) {
        if (!warnedOfKeys.getAndSet(true)) {
            log.warn(
                    "in index [{}] the value of [index.cdc.pk.column] differs from _id. A delete is keyed by _id, so it"
                            + " will not follow the document's other records; use the same value for both, or unset it",
                    shard.shardId().getIndexName());
        }
    }

    /** An exception from a listener would fail the shard, and indexing must never fail because of capture. */
    private static void guarded(IndexShard shard, Runnable step) {
        try {
            step.run();
        } catch (AlreadyClosedException | IndexShardClosedException e) {
            log.debug("{} is closing, and its next primary will take over", shard.shardId(), e);
        } catch (RuntimeException e) {
            log.error("capture failed on {}; move the shard or restart the node to start it again", shard.shardId(), e);
        }
    }
}
