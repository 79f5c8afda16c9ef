package io.tailrace.es.internal.node;

import io.tailrace.es.internal.capture.NodeContext.RelatedIndex;
import io.tailrace.es.internal.compat.ClusterStateCompat;
import io.tailrace.es.internal.settings.IndexKinds;
import io.tailrace.es.internal.settings.IndexLineage;
import io.tailrace.es.internal.settings.IndexOptions;
import io.tailrace.es.internal.settings.TopicNames;
import java.util.List;
import java.util.Optional;
import org.elasticsearch.cluster.ClusterState;
import org.elasticsearch.cluster.metadata.IndexMetadata;

/** Finds in a cluster state the indices that a copy must not write over. */
record RelatedIndices(ClusterState state) {
    Optional<RelatedIndex> named(String index) {
        return ClusterStateCompat.indexNamed(state, index).map(this::describe);
    }

    List<RelatedIndex> sharing(String index, String topic) {
        return ClusterStateCompat.indexNamed(state, index).map(IndexLineage::of).stream()
                .flatMap(lineage -> ClusterStateCompat.indicesOf(state)
                        .filter(other ->
                                topic.equals(TopicNames.of(other.getIndex().getName(), other.getSettings())))
                        .filter(other -> IndexLineage.of(other).equals(lineage)))
                .filter(other -> IndexOptions.ENABLED.get(other.getSettings()) && IndexKinds.isCapturable(other))
                .map(this::describe)
                .filter(other -> !other.name().equals(index))
                .toList();
    }

    private RelatedIndex describe(IndexMetadata index) {
        String name = index.getIndex().getName();
        IndexOptions options = IndexOptions.of(index.getSettings());
        return new RelatedIndex(
                name,
                options.topicOf(name),
                options.records().keyPaths(),
                !ClusterStateCompat.blocksWrites(state, name),
                options.confirmedCopies().contains(name));
    }
}
