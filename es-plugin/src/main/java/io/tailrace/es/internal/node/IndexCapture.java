package io.tailrace.es.internal.node;

import io.tailrace.core.Position;
import io.tailrace.core.event.SchemaChange;
import io.tailrace.es.internal.capture.BacklogMonitor;
import io.tailrace.es.internal.capture.CaptureStart;
import io.tailrace.es.internal.capture.ShardCapture;
import io.tailrace.es.internal.checkpoint.Checkpoint;
import io.tailrace.es.internal.compat.SegmentReplication;
import io.tailrace.es.internal.compat.ShardCompat;
import io.tailrace.es.internal.compat.ShardEvents;
import io.tailrace.es.internal.document.IndexDefinition;
import io.tailrace.es.internal.lease.ShardCheckpointLease;
import io.tailrace.es.internal.mapping.MappedFields;
import io.tailrace.es.internal.retention.RetainingEngine;
import io.tailrace.es.internal.retention.RetainingEngines;
import io.tailrace.es.internal.settings.IndexOptions;
import io.tailrace.es.internal.settings.UnsupportedFeatures;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Supplier;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;
import org.apache.lucene.store.AlreadyClosedException;
import org.elasticsearch.action.ActionListener;
import org.elasticsearch.action.support.TransportActions;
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
    private final WriteListener writeListener;

    /** Decided when the index opens, like its engine. */
    private final Optional<String> refusal;

    private volatile @Nullable IndexMapping mapping;

    // Guarded by this, which also orders every change to the captures.
    private IndexOptions options;

    public IndexCapture(NodeCapture node, Settings settings) {
        this.node = node;
        this.captures = new AtomicReferenceArray<>(IndexMetadata.INDEX_NUMBER_OF_SHARDS_SETTING.get(settings));
        this.writeListener = new WriteListener(
                captures, () -> Objects.requireNonNull(mapping).storage());
        this.options = IndexOptions.of(settings);
        this.refusal = UnsupportedFeatures.errorFor(settings);
    }

    public IndexingOperationListener writeListener() {
        return writeListener;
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
            runSafely(shard, () -> {
                ShardCapture capture = captures.get(shard.shardId().id());
                boolean running = capture != null && capture.apply(changed);
                if (shard.state() != IndexShardState.STARTED && shard.state() != IndexShardState.POST_RECOVERY) {
                    return;
                }
                if (!running) {
                    begin(
                            shard,
                            () -> justEnabled
                                    ? ShardOrigins.ofJustEnabled(shard, changed.topicTemplate(), node)
                                    : ShardOrigins.ofExisting(shard, node));
                }
                if (justEnabled) {
                    noteDeadDocuments(shard);
                }
            });
        }
    }

    private synchronized void noteDeadDocuments(IndexShard shard) {
        if (options.enabled()) {
            node.engines().of(shard.shardId()).ifPresent(RetainingEngine::noteDeadDocuments);
        }
    }

    @Override
    public void afterIndexShardCreated(IndexShard shard) {
        node.engines().follow(shard);
    }

    @Override
    public void recovered(IndexShard shard) {
        // A copy from a peer starts when it becomes the primary.
        if (shard.recoveryState().getRecoverySource().getType() != RecoverySource.Type.PEER) {
            ensureRunning(shard, () -> ShardOrigins.ofRecovered(shard, node));
            runSafely(shard, () -> noteDeadDocuments(shard));
        }
    }

    /** This is the only event that tells of a replica's promotion to primary. */
    @Override
    public void shardRoutingChanged(IndexShard shard, @Nullable ShardRouting from, ShardRouting to) {
        if (to.active()) {
            ensureRunning(shard, () -> ShardOrigins.ofExisting(shard, node));
        }
    }

    private synchronized void ensureRunning(IndexShard shard, Supplier<CaptureStart> start) {
        runSafely(shard, () -> {
            ShardCapture capture = captures.get(shard.shardId().id());
            if (capture == null || capture.isClosed()) {
                begin(shard, start);
            } else {
                capture.maintainSoon();
            }
        });
    }

    private void begin(IndexShard shard, Supplier<CaptureStart> start) {
        IndexMetadata index = shard.indexSettings().getIndexMetadata();
        boolean wanted = options.enabled() || ShardCheckpointLease.existsOn(shard);
        if (index.isSystem() || !shard.routingEntry().primary()) {
            return;
        }
        // A closed index counts as started, but its history reads as empty.
        if (index.getState() != IndexMetadata.State.OPEN || !RetainingEngines.serve(shard.indexSettings())) {
            node.addUncaptured(shard, Optional.empty());
        } else if (refusal.isPresent()) {
            node.addUncaptured(shard, refusal);
        } else if (wanted && SegmentReplication.isBeingPromoted(shard)) {
            beginAfterPromotion(shard);
        } else if (wanted) {
            if (mapping == null) {
                mapping = new IndexMapping(shard.mapperService());
            }
            int number = shard.shardId().id();
            ShardCapture capture =
                    new ShardCapture(new IndexShardLog(shard, node, mapping), node, options, start.get(), ended -> {
                        captures.compareAndSet(number, ended, null);
                        node.remove(ended);
                    });
            captures.set(number, capture);
            node.add(capture, shard);
            if (writeListener.sawOwnVersions()) {
                capture.onOwnVersion();
            }
            capture.maintainSoon();
        }
    }

    /** The lease that the copy had as a replica keeps the history of the writes that come first. */
    private void beginAfterPromotion(IndexShard shard) {
        ShardCompat.acquirePrimaryPermit(
                shard,
                NodeCapture.LEASES,
                ActionListener.wrap(
                        permit -> {
                            permit.close();
                            ensureRunning(shard, () -> ShardOrigins.ofExisting(shard, node));
                        },
                        failure -> {
                            if (!TransportActions.isShardNotAvailableException(failure)) {
                                logFailure(shard, failure);
                            }
                        }));
    }

    @Override
    public void deleting(IndexService index) {
        for (IndexShard shard : index) {
            if (shard.routingEntry().primary()) {
                // A closed index has no capture, but may have a backlog.
                runSafely(
                        shard,
                        () -> Optional.ofNullable(captures.get(shard.shardId().id()))
                                .flatMap(ShardCapture::checkpoint)
                                .or(() -> ShardCheckpointLease.peek(shard))
                                .ifPresent(checkpoint -> {
                                    discard(shard, checkpoint);
                                    announceDeletion(shard, checkpoint);
                                }));
            }
        }
    }

    /** The first shard speaks for the index, unless it is a held copy, of which the topic has never heard. */
    private void announceDeletion(IndexShard shard, Checkpoint checkpoint) {
        IndexMetadata index = shard.indexSettings().getIndexMetadata();
        String topic = IndexOptions.EVENTS_TOPIC.get(index.getSettings());
        if (shard.shardId().id() == 0
                && !topic.isEmpty()
                && !checkpoint.metadata().heldCopy().isHeld()
                && node.options()
                        .errorForEvents(topic, checkpoint.metadata().topic())
                        .isEmpty()) {
            MappedFields fields = new MappedFields(
                    index.mapping() == null ? Map.of() : index.mapping().sourceAsMap());
            SchemaChange.Definition last = IndexDefinition.of(
                    index.getIndex().getName(), checkpoint.metadata().records(), fields);
            node.events()
                    .add(
                            topic,
                            new SchemaChange(
                                    SchemaChange.Action.DROP, last, null, Position.ZERO, System.currentTimeMillis()));
        }
    }

    private void discard(IndexShard shard, Checkpoint checkpoint) {
        long lastSeqNo =
                Math.min(checkpoint.metadata().lastSeqNo(), shard.seqNoStats().getMaxSeqNo());
        BacklogMonitor.discard(
                node,
                IndexShardLog.nameOf(shard),
                checkpoint.progress().nextSeqNo(),
                lastSeqNo,
                "the index was deleted");
    }

    @Override
    public void beforeIndexShardClosed(ShardId shardId, @Nullable IndexShard shard, Settings settings) {
        ShardCapture capture = captures.get(shardId.id());
        if (capture != null && shard != null && isBeingClosed(shard)) {
            runSafely(shard, capture::saveBeforeClosing);
        }
    }

    /** Closing an index blocks its writes first, and a shard that fails or leaves is not to be touched. */
    private boolean isBeingClosed(IndexShard shard) {
        return shard.state() == IndexShardState.STARTED
                && !shard.isRelocatedPrimary()
                && node.isClosing(shard.shardId().getIndexName());
    }

    /** Once the shard is closed, nothing can begin on it any more. */
    @Override
    public synchronized void closed(ShardId shardId) {
        ShardCapture capture = captures.get(shardId.id());
        if (capture != null) {
            capture.close();
        }
        node.shardClosed();
    }

    /** An exception from a listener would fail the shard, and indexing must never fail because of capture. */
    private static void runSafely(IndexShard shard, Runnable step) {
        try {
            step.run();
        } catch (AlreadyClosedException | IndexShardClosedException e) {
            log.debug("{} is closing, and its next primary will take over", shard.shardId(), e);
        } catch (RuntimeException e) {
            logFailure(shard, e);
        }
    }

    private static void logFailure(IndexShard shard, Exception failure) {
        log.error(
                "capture failed on {}; move the shard or restart the node to start it again", shard.shardId(), failure);
    }
}
