package io.tailrace.es.internal.guard;

import io.tailrace.es.internal.compat.ActionClient;
import io.tailrace.es.internal.compat.ClusterStateCompat;
import io.tailrace.es.internal.compat.ConcreteIndices;
import io.tailrace.es.internal.compat.SeparateVectors;
import io.tailrace.es.internal.settings.BackingIndices;
import io.tailrace.es.internal.settings.IndexLineage;
import io.tailrace.es.internal.settings.IndexOptions;
import io.tailrace.es.internal.settings.InheritedSettings;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;
import org.elasticsearch.action.ActionListener;
import org.elasticsearch.action.ActionRequest;
import org.elasticsearch.action.admin.cluster.snapshots.restore.RestoreSnapshotRequest;
import org.elasticsearch.action.admin.indices.create.CreateIndexRequest;
import org.elasticsearch.action.admin.indices.rollover.RolloverRequest;
import org.elasticsearch.action.admin.indices.settings.put.UpdateSettingsRequest;
import org.elasticsearch.action.admin.indices.shrink.ResizeRequest;
import org.elasticsearch.cluster.ClusterChangedEvent;
import org.elasticsearch.cluster.ClusterState;
import org.elasticsearch.cluster.metadata.IndexAbstraction;
import org.elasticsearch.cluster.metadata.IndexMetadata;
import org.elasticsearch.cluster.metadata.IndexNameExpressionResolver;
import org.elasticsearch.cluster.service.ClusterService;
import org.elasticsearch.common.regex.Regex;
import org.elasticsearch.common.settings.Settings;
import org.elasticsearch.index.IndexNotFoundException;
import org.jspecify.annotations.Nullable;

/**
 * Carries capture over to the index that takes a captured one's place, at a rollover or a restore in place, and tells a
 * copy what it is a copy of, and a later time of capture that there was an earlier one.
 */
public final class SettingsInheritance implements RequestGuard {
    private static final Logger log = LogManager.getLogger(SettingsInheritance.class);

    private final ClusterService cluster;
    private final IndexNameExpressionResolver resolver;
    private final ActionClient client;

    public SettingsInheritance(ClusterService cluster, IndexNameExpressionResolver resolver, ActionClient client) {
        this.resolver = resolver;
        this.cluster = cluster;
        this.client = client;
    }

    /** A new index's settings do not show where they came from, so this adds that to the request as a setting. */
    @Override
    public <R> void check(
            String action, ActionRequest request, ActionListener<R> listener, Consumer<ActionListener<R>> proceed) {
        if (request instanceof RolloverRequest rollover) {
            annotate(rollover);
        } else if (request instanceof ResizeRequest resize) {
            annotate(resize);
        } else if (request instanceof RestoreSnapshotRequest restore) {
            annotate(restore);
        } else if (request instanceof UpdateSettingsRequest update) {
            annotate(update);
        }
        proceed.accept(listener);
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
    }

    private static void annotate(RestoreSnapshotRequest restore) {
        String key = IndexOptions.GIVEN_AT_RESTORE.getKey();
        // The snapshot may have the list of an earlier restore.
        restore.ignoreIndexSettings(Stream.concat(Stream.of(restore.ignoreIndexSettings()), Stream.of(key))
                .distinct()
                .toList());
        List<String> given = IndexOptions.inRequest(restore.indexSettings()).keySet().stream()
                .filter(name -> !name.equals(key))
                .toList();
        if (!given.isEmpty()) {
            restore.indexSettings(
                    Settings.builder().put(restore.indexSettings()).putList(key, given));
        }
    }

    /** A request that removes the settings by a wildcard gets none added, since it may prepare for removing the plugin. */
    private void annotate(UpdateSettingsRequest update) {
        Settings requested = IndexOptions.inRequest(update.settings());
        if (!requested.keySet().contains(IndexOptions.ENABLED.getKey())
                || IndexOptions.ENABLED.get(requested)
                || requested.keySet().stream().anyMatch(Regex::isSimpleMatchPattern)) {
            return;
        }
        ClusterState state = cluster.state();
        List<Settings> indices;
        try {
            indices = Stream.of(resolver.concreteIndexNames(state, update))
                    .flatMap(name -> ClusterStateCompat.indexNamed(state, name).stream())
                    .map(IndexMetadata::getSettings)
                    .toList();
        } catch (IndexNotFoundException e) {
            // This node may not have heard of the index yet. The master does the same.
            return;
        }
        List<String> topics = indices.stream()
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
        Settings inherited = BackingIndices.OF_NODE
                .dataStreamOf(index)
                .flatMap(stream -> writeIndexOf(stream, IndexAbstraction.Type.DATA_STREAM))
                .or(() -> ClusterStateCompat.indexNamed(cluster.state(), IndexOptions.ROLLOVER_SOURCE.get(given)))
                .map(earlier -> InheritedSettings.atRollover(earlier.getSettings(), given))
                .orElse(Settings.EMPTY);
        boolean captured = IndexOptions.ENABLED.get(given) || IndexOptions.ENABLED.get(inherited);
        // The other index modes store no source, or do not allow these settings.
        boolean usualMode = given.get("index.mode", "standard").matches("(?i)standard|lookup");
        return Settings.builder()
                .put(inherited)
                .put(captured && usualMode ? SeparateVectors.turnedOff() : Settings.EMPTY)
                .build();
    }

    private Optional<IndexMetadata> writeIndexOf(String name, IndexAbstraction.Type type) {
        ClusterState state = cluster.state();
        return Optional.ofNullable(ClusterStateCompat.namesOf(state).get(name))
                .filter(target -> target.getType() == type)
                .flatMap(ConcreteIndices::writeIndexOf)
                .map(index -> ClusterStateCompat.metadataOf(state, index));
    }

    /** A restore brings back the snapshot's settings, which may be from before capture was enabled. */
    public void clusterChanged(ClusterChangedEvent event) {
        if (!event.localNodeMaster() || !event.metadataChanged()) {
            return;
        }
        ClusterStateCompat.indicesOf(event.state())
                .filter(index -> historyOf(index) != null)
                .forEach(index -> ClusterStateCompat.indexNamed(
                                event.previousState(), index.getIndex().getName())
                        .filter(earlier -> !Objects.equals(historyOf(earlier), historyOf(index)))
                        .map(earlier -> InheritedSettings.atRestore(earlier.getSettings(), index.getSettings()))
                        .filter(inherited -> !inherited.isEmpty())
                        .ifPresent(inherited -> putBack(index.getIndex().getName(), inherited)));
    }

    /** The index's history UUID, which changes at each restore in place. */
    private static @Nullable String historyOf(IndexMetadata index) {
        return index.getSettings().get(IndexMetadata.SETTING_HISTORY_UUID);
    }

    private void putBack(String index, Settings inherited) {
        client.updateSettings(
                new UpdateSettingsRequest(inherited, index),
                ActionListener.wrap(
                        response -> log.info("[{}] keeps {} through its restore", index, inherited.keySet()),
                        failure -> log.error(
                                "the restore of [{}] has undone {}; set them again", index, inherited, failure)));
    }
}
