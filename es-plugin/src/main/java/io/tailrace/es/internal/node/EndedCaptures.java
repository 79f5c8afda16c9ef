package io.tailrace.es.internal.node;

import io.tailrace.es.internal.compat.ClusterStateCompat;
import io.tailrace.es.internal.settings.IndexLineage;
import io.tailrace.es.internal.settings.IndexOptions;
import io.tailrace.es.internal.settings.TopicNames;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.elasticsearch.cluster.ClusterState;
import org.elasticsearch.cluster.metadata.IndexMetadata;
import org.elasticsearch.common.settings.Settings;
import org.elasticsearch.index.Index;

/**
 * The indices whose capture this node has seen end, as when they were deleted. Their documents stay in their topics. It is
 * kept only in memory, since a node without the plugin could not read it in the cluster state. Thread-safe.
 */
public final class EndedCaptures {
    /** Twice the deleted indices that Elasticsearch lists by default. */
    private static final int MAX_NAMES = 1000;

    private final Map<String, Ended> byName = new LinkedHashMap<>();

    /** The deleted indices that Elasticsearch lists, oldest first. */
    private List<Index> graveyard = List.of();

    /** Those of them whose last settings this node has seen. */
    private final Set<Index> witnessed = new HashSet<>();

    private final long sinceMillis = System.currentTimeMillis();

    /** An index as it was when it was last captured. */
    public record Ended(Index index, String lineage, Settings settings) {
        String topic() {
            return TopicNames.of(index.getName(), settings);
        }
    }

    synchronized void update(ClusterState before, ClusterState after) {
        ClusterStateCompat.indicesOf(before).forEach(was -> {
            Optional<IndexMetadata> now = ClusterStateCompat.indexNamed(
                            after, was.getIndex().getName())
                    .filter(index -> index.getIndex().equals(was.getIndex()));
            if (now.isEmpty()) {
                witnessed.add(was.getIndex());
                if (isCaptured(was) || was.getSettings().hasValue(IndexOptions.DISABLED_TOPICS.getKey())) {
                    remember(was);
                }
            } else if (now.get().getSettingsVersion() != was.getSettingsVersion()
                    && isCaptured(was)
                    && !isCaptured(now.get())) {
                remember(was);
            }
        });
        graveyard = ClusterStateCompat.deletedIndices(after);
        witnessed.retainAll(Set.copyOf(graveyard));
    }

    private static boolean isCaptured(IndexMetadata index) {
        return IndexOptions.ENABLED.get(index.getSettings());
    }

    private void remember(IndexMetadata index) {
        String name = index.getIndex().getName();
        byName.remove(name);
        byName.put(name, new Ended(index.getIndex(), IndexLineage.of(index), index.getSettings()));
        if (byName.size() > MAX_NAMES) {
            byName.remove(byName.keySet().iterator().next());
        }
    }

    /** The last index of this name whose capture has ended. */
    public synchronized Optional<Ended> named(String name) {
        return Optional.ofNullable(byName.get(name));
    }

    /** Whether the last index of this name was deleted before this node was there to see if it was captured. */
    public synchronized boolean wasDeletedUnseen(String name) {
        return graveyard.stream()
                .filter(index -> index.getName().equals(name))
                .reduce((earlier, later) -> later)
                .filter(index -> !witnessed.contains(index))
                .isPresent();
    }

    /** Whether an index has taken such a name. One that is older than this node may be older than the plugin, and is spared. */
    boolean replacesUnseen(IndexMetadata index) {
        return index.getCreationDate() >= sinceMillis
                && wasDeletedUnseen(index.getIndex().getName());
    }
}
