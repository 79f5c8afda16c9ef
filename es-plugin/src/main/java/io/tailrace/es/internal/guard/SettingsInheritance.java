package io.tailrace.es.internal.guard;

import io.tailrace.es.internal.compat.ActionClient;
import io.tailrace.es.internal.compat.ClusterStateCompat;
import io.tailrace.es.internal.compat.ConcreteIndices;
import io.tailrace.es.internal.compat.SeparateVectors;
import io.tailrace.es.internal.node.EndedCaptures;
import io.tailrace.es.internal.node.NodeCapture;
import io.tailrace.es.internal.settings.BackingIndices;
import io.tailrace.es.internal.settings.IndexKinds;
import io.tailrace.es.internal.settings.IndexLineage;
import io.tailrace.es.internal.settings.IndexOptions;
import io.tailrace.es.internal.settings.InheritedSettings;
import io.tailrace.es.internal.settings.TopicNames;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;
import org.elasticsearch.ElasticsearchStatusException;
import org.elasticsearch.action.ActionListener;
import org.elasticsearch.action.ActionRequest;
import org.elasticsearch.action.admin.cluster.snapshots.restore.RestoreSnapshotRequest;
import org.elasticsearch.action.admin.indices.create.CreateIndexRequest;
import org.elasticsearch.action.admin.indices.rollover.RolloverRequest;
import org.elasticsearch.action.admin.indices.settings.put.UpdateSettingsRequest;
import org.elasticsearch.action.admin.indices.shrink.ResizeRequest;
import org.elasticsearch.cluster.ClusterChangedEvent;
import org.elasticsearch.cluster.ClusterState;
import org.elasticsearch.cluster.block.ClusterBlockException;
import org.elasticsearch.cluster.metadata.IndexAbstraction;
import org.elasticsearch.cluster.metadata.IndexMetadata;
import org.elasticsearch.cluster.metadata.IndexNameExpressionResolver;
import org.elasticsearch.cluster.metadata.Metadata;
import org.elasticsearch.cluster.routing.IndexRoutingTable;
import org.elasticsearch.cluster.routing.RecoverySource.SnapshotRecoverySource;
import org.elasticsearch.cluster.service.ClusterService;
import org.elasticsearch.common.regex.Regex;
import org.elasticsearch.common.settings.Settings;
import org.elasticsearch.index.Index;
import org.elasticsearch.index.IndexNotFoundException;
import org.elasticsearch.rest.RestStatus;
import org.jspecify.annotations.Nullable;

/**
 * Carries capture over to the index that takes a captured one's place, at a rollover or a restore in place, and tells a
 * copy what it is a copy of and in which cluster, and a later time of capture that there was an earlier one.
 */
public final class SettingsInheritance implements RequestGuard {
    private static final Logger log = LogManager.getLogger(SettingsInheritance.class);

    private final NodeCapture node;
    private final ClusterService cluster;
    private final IndexNameExpressionResolver resolver;
    private final ActionClient client;

    /** The amendments that a block such as {@code index.blocks.read_only} has held up. Only this master knows them. */
    private final Map<Index, Settings> blocked = new ConcurrentHashMap<>();

    public SettingsInheritance(
            NodeCapture node, ClusterService cluster, IndexNameExpressionResolver resolver, ActionClient client) {
        this.node = node;
        this.resolver = resolver;
        this.cluster = cluster;
        this.client = client;
    }

    /** A new index's settings do not show where they came from, so this adds that to the request as a setting. */
    @Override
    public <R> void check(
            String action, ActionRequest request, ActionListener<R> listener, Consumer<ActionListener<R>> proceed) {
        Settings ofNewIndex = Settings.EMPTY;
        if (request instanceof RolloverRequest rollover) {
            annotate(rollover);
            ofNewIndex = rollover.getCreateIndexRequest().settings();
        } else if (request instanceof ResizeRequest resize) {
            annotate(resize);
            ofNewIndex = resize.getTargetIndexRequest().settings();
        } else if (request instanceof RestoreSnapshotRequest restore) {
            annotate(restore);
            ofNewIndex = restore.indexSettings();
        } else if (request instanceof UpdateSettingsRequest update
                && node.outdatedNode().isEmpty()) {
            noteCluster(update);
            noteDisabledTopics(update);
        }
        refusalOf(ofNewIndex).ifPresentOrElse(listener::onFailure, () -> proceed.accept(listener));
    }

    /** A node cannot open an index with a setting that it does not know, so the new index might get no primary. */
    private Optional<Exception> refusalOf(Settings ofNewIndex) {
        if (Stream.of(IndexOptions.ROLLOVER_SOURCE, IndexOptions.COPY_OF, IndexOptions.GIVEN_AT_RESTORE)
                .noneMatch(setting -> setting.exists(ofNewIndex))) {
            return Optional.empty();
        }
        return node.outdatedNode()
                .map(name -> new ElasticsearchStatusException(
                        "node [{}] has an earlier release of the CDC plugin, or none, and could not open the index that"
                                + " this request makes from a captured one; install this release there, and try again",
                        RestStatus.CONFLICT,
                        name));
    }

    /** Capture that was enabled on the alias outranks a template that disables it, but not the request itself. */
    private void annotate(RolloverRequest rollover) {
        CreateIndexRequest create = rollover.getCreateIndexRequest();
        writeIndexOf(rollover.getRolloverTarget(), IndexAbstraction.Type.ALIAS)
                .filter(index -> IndexOptions.ENABLED.get(index.getSettings()))
                .ifPresent(index -> {
                    Settings.Builder settings = Settings.builder()
                            .put(create.settings())
                            .put(
                                    IndexOptions.ROLLOVER_SOURCE.getKey(),
                                    index.getIndex().getName());
                    if (!IndexOptions.ENABLED.exists(IndexOptions.inRequest(create.settings()))) {
                        settings.put(IndexOptions.ENABLED.getKey(), true);
                    }
                    create.settings(settings);
                });
    }

    private void annotate(ResizeRequest resize) {
        CreateIndexRequest create = resize.getTargetIndexRequest();
        ClusterStateCompat.indexNamed(cluster.state(), resize.getSourceIndex())
                .filter(index -> !IndexOptions.TOPIC.get(index.getSettings()).isEmpty())
                .ifPresent(index -> create.settings(Settings.builder()
                        .put(create.settings())
                        .put(IndexOptions.COPY_OF.getKey(), IndexLineage.of(index))));
        if (choosesTopic(create.settings())) {
            create.settings(withCluster(create.settings()));
        }
    }

    private void annotate(RestoreSnapshotRequest restore) {
        String key = IndexOptions.GIVEN_AT_RESTORE.getKey();
        // The snapshot may have the list of an earlier restore, and a confirmation that was meant for an earlier copy.
        restore.ignoreIndexSettings(Stream.concat(
                        Stream.of(restore.ignoreIndexSettings()),
                        Stream.of(key, IndexOptions.CONFIRMED_COPIES.getKey()))
                .distinct()
                .toList());
        if (choosesTopic(restore.indexSettings())) {
            restore.indexSettings(withCluster(restore.indexSettings()));
        }
        List<String> given = IndexOptions.inRequest(restore.indexSettings()).keySet().stream()
                .filter(name -> !name.equals(key))
                .toList();
        if (!given.isEmpty()) {
            restore.indexSettings(
                    Settings.builder().put(restore.indexSettings()).putList(key, given));
        }
    }

    /** A follower is left out, because it must have exactly its leader's settings. */
    private void noteCluster(UpdateSettingsRequest update) {
        if (choosesTopic(update.settings())) {
            List<IndexMetadata> indices = indicesOf(update);
            String topic = IndexOptions.TOPIC.get(IndexOptions.inRequest(update.settings()));
            if (!indices.isEmpty()
                    && indices.stream().allMatch(IndexKinds::isCapturable)
                    && indices.stream().noneMatch(index -> hasFromAnotherCluster(index.getSettings(), topic))) {
                update.settings(withCluster(update.settings()));
            }
        }
    }

    /** A tool that applies an index's usual settings again has not chosen its topic, and must not end its hold. */
    private boolean hasFromAnotherCluster(Settings index, String topic) {
        String origin = IndexOptions.CLUSTER.get(index);
        return IndexOptions.TOPIC.get(index).equals(topic) && !origin.isEmpty() && !origin.equals(node.clusterUuid());
    }

    /** Whether these settings give a topic, and do not yet say in which cluster. */
    private static boolean choosesTopic(Settings given) {
        Settings requested = IndexOptions.inRequest(given);
        return requested.hasValue(IndexOptions.TOPIC.getKey())
                && !requested.keySet().contains(IndexOptions.CLUSTER.getKey());
    }

    /** A node that has yet to join does not know its cluster, and leaves this to the master. */
    private Settings withCluster(Settings given) {
        return node.outdatedNode().isEmpty() && !node.clusterUuid().equals(Metadata.UNKNOWN_CLUSTER_UUID)
                ? Settings.builder()
                        .put(given, false)
                        .put(IndexOptions.CLUSTER.getKey(), node.clusterUuid())
                        .build()
                : given;
    }

    private List<IndexMetadata> indicesOf(UpdateSettingsRequest update) {
        ClusterState state = cluster.state();
        try {
            return Stream.of(resolver.concreteIndexNames(state, update))
                    .flatMap(name -> ClusterStateCompat.indexNamed(state, name).stream())
                    .toList();
        } catch (IndexNotFoundException e) {
            // This node may not have heard of the index yet. The master does the same.
            return List.of();
        }
    }

    /** A request that removes the settings by a wildcard gets none added, since it may prepare for removing the plugin. */
    private void noteDisabledTopics(UpdateSettingsRequest update) {
        Settings requested = IndexOptions.inRequest(update.settings());
        if (!requested.keySet().contains(IndexOptions.ENABLED.getKey())
                || IndexOptions.ENABLED.get(requested)
                || requested.keySet().stream().anyMatch(Regex::isSimpleMatchPattern)) {
            return;
        }
        List<String> topics = indicesOf(update).stream()
                .map(IndexMetadata::getSettings)
                .flatMap(index -> IndexOptions.ENABLED.get(index)
                        ? Stream.of(IndexOptions.TOPIC.get(index))
                        : IndexOptions.DISABLED_TOPICS.get(index).stream())
                .distinct()
                .toList();
        if (!topics.isEmpty()) {
            update.settings(Settings.builder()
                    .put(update.settings(), false)
                    .putList(IndexOptions.DISABLED_TOPICS.getKey(), topics));
        }
    }

    /** The settings that a new index gets where neither its templates nor its request have them. */
    public Settings defaultsFor(String index, Settings given) {
        Optional<IndexMetadata> predecessor = BackingIndices.OF_NODE
                .dataStreamOf(index)
                .flatMap(stream -> writeIndexOf(stream, IndexAbstraction.Type.DATA_STREAM))
                .or(() -> ClusterStateCompat.indexNamed(cluster.state(), IndexOptions.ROLLOVER_SOURCE.get(given)));
        Settings inherited = predecessor
                .map(earlier -> InheritedSettings.atRollover(earlier.getSettings(), given))
                .orElse(Settings.EMPTY);
        boolean captured = IndexOptions.ENABLED.get(given) || IndexOptions.ENABLED.get(inherited);
        // The other index modes store no source, or do not allow these settings.
        boolean usualMode = given.get("index.mode", "standard").matches("(?i)standard|lookup");
        boolean newTopic =
                choosesTopic(Settings.builder().put(inherited).put(given, false).build());
        Settings.Builder defaults = Settings.builder()
                .put(newTopic ? withCluster(inherited) : inherited)
                .put(captured && usualMode ? SeparateVectors.turnedOff() : Settings.EMPTY);
        predecessor
                .filter(earlier -> captured
                        && isHeldByOriginal(earlier)
                        && node.outdatedNode().isEmpty())
                .ifPresent(earlier -> defaults.put(IndexOptions.COPY_OF.getKey(), IndexLineage.of(earlier)));
        return defaults.build();
    }

    /** Another copy with its topic does not count, since this one may be the one that has taken the topic over. */
    private boolean isHeldByOriginal(IndexMetadata index) {
        String name = index.getIndex().getName();
        return IndexLineage.isCopy(index)
                && !isConfirmed(index)
                && node.relatedIndicesWithTopic(name, TopicNames.of(name, index.getSettings())).stream()
                        .flatMap(related -> ClusterStateCompat.indexNamed(cluster.state(), related.name()).stream())
                        .anyMatch(related -> !IndexLineage.isCopy(related));
    }

    private Optional<IndexMetadata> writeIndexOf(String name, IndexAbstraction.Type type) {
        ClusterState state = cluster.state();
        return Optional.ofNullable(ClusterStateCompat.namesOf(state).get(name))
                .filter(target -> target.getType() == type)
                .flatMap(ConcreteIndices::writeIndexOf)
                .map(index -> ClusterStateCompat.metadataOf(state, index));
    }

    /** On the master, amends the settings of the indices that were just restored, or confirmed as copies. */
    public void clusterChanged(ClusterChangedEvent event) {
        if (!event.localNodeMaster()) {
            blocked.clear();
            return;
        } else if (!event.metadataChanged()) {
            return;
        }
        ClusterStateCompat.indicesOf(event.state()).forEach(index -> {
            if (event.blocksChanged()) {
                amend(index, Objects.requireNonNullElse(blocked.remove(index.getIndex()), Settings.EMPTY));
            }
            Optional<IndexMetadata> earlier = ClusterStateCompat.indexNamed(
                    event.previousState(), index.getIndex().getName());
            if (historyOf(index) != null
                    && earlier.isPresent()
                    && !Objects.equals(historyOf(earlier.get()), historyOf(index))) {
                // A restore brings back the snapshot's settings, which may be from before capture was enabled.
                amend(index, InheritedSettings.atRestore(earlier.get().getSettings(), index.getSettings()));
            } else if (earlier.isEmpty()) {
                restoredFrom(index, event.state()).ifPresent(original -> amendRestored(index, original, event.state()));
            }
            if (isConfirmed(index)
                    && earlier.filter(SettingsInheritance::isConfirmed).isEmpty()
                    && IndexKinds.isCapturable(index)) {
                amend(index, withCluster(Settings.EMPTY));
            }
        });
    }

    /** The name in the snapshot, if this new index is being restored from one. */
    private static Optional<String> restoredFrom(IndexMetadata index, ClusterState state) {
        IndexRoutingTable routing = ClusterStateCompat.routingOf(state).index(index.getIndex());
        return routing != null
                        && routing.shard(0).primaryShard().recoverySource() instanceof SnapshotRecoverySource snapshot
                        && IndexKinds.isCapturable(index)
                ? Optional.of(snapshot.index().getName())
                : Optional.empty();
    }

    private void amendRestored(IndexMetadata index, String original, ClusterState state) {
        Optional<Settings> latest = latestSettingsOf(original, index, state);
        if (latest.isPresent()) {
            amend(index, InheritedSettings.atRestoreBeside(latest.get(), index.getSettings()));
        } else if (node.endedCaptures().wasDeletedUnseen(original)) {
            Settings pause = InheritedSettings.atRestoreOfForgotten(index.getSettings());
            if (!pause.isEmpty()) {
                log.warn(
                        "[{}] is paused, because [{}] may have excluded more fields after its snapshot was taken; check"
                                + " [index.cdc.exclude.columns], and then set [index.cdc.paused] to false",
                        index.getIndex().getName(),
                        original);
            }
            amend(index, pause);
        }
    }

    /** The settings of the index that this one is restored from, or its last ones if it is gone. */
    private Optional<Settings> latestSettingsOf(String original, IndexMetadata index, ClusterState state) {
        String lineage = IndexLineage.of(index);
        boolean takesItsName = original.equals(index.getIndex().getName());
        return ClusterStateCompat.indexNamed(state, original)
                .filter(present -> !takesItsName && IndexLineage.of(present).equals(lineage))
                .map(IndexMetadata::getSettings)
                .or(() -> node.endedCaptures()
                        .named(original)
                        .filter(ended -> takesItsName || ended.lineage().equals(lineage))
                        .map(EndedCaptures.Ended::settings));
    }

    private static boolean isConfirmed(IndexMetadata index) {
        return index.getSettings().hasValue(IndexOptions.CONFIRMED_COPIES.getKey())
                && IndexOptions.CONFIRMED_COPIES
                        .get(index.getSettings())
                        .contains(index.getIndex().getName());
    }

    /** The index's history UUID, which changes at each restore in place. */
    private static @Nullable String historyOf(IndexMetadata index) {
        return index.getSettings().get(IndexMetadata.SETTING_HISTORY_UUID);
    }

    private void amend(IndexMetadata index, Settings changed) {
        if (changed.isEmpty()) {
            return;
        }
        String name = index.getIndex().getName();
        client.updateSettings(
                new Amendment(changed, name),
                ActionListener.wrap(
                        response -> log.info("the plugin has set {} on [{}]", changed.keySet(), name), failure -> {
                            if (failure instanceof ClusterBlockException) {
                                blocked.put(index.getIndex(), changed);
                                log.warn(
                                        "[{}] was restored, and gets the settings {} once its block is lifted; if the master changes first, set them yourself",
                                        name,
                                        changed);
                            } else {
                                log.error(
                                        "[{}] was restored or confirmed, and needs the settings {}; set them",
                                        name,
                                        changed,
                                        failure);
                            }
                        }));
    }
}
