package io.tailrace.es.internal.compat;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.elasticsearch.cluster.ClusterState;
import org.elasticsearch.cluster.metadata.IndexAbstraction;
import org.elasticsearch.cluster.metadata.IndexGraveyard;
import org.elasticsearch.cluster.metadata.IndexMetadata;
import org.elasticsearch.cluster.metadata.MetadataIndexTemplateService;
import org.elasticsearch.cluster.routing.RoutingTable;
import org.elasticsearch.common.settings.Settings;
import org.elasticsearch.index.Index;

/** Reads the cluster state. */
public final class ClusterStateCompat {
    private ClusterStateCompat() {}

    public static IndexMetadata metadataOf(ClusterState state, Index index) {
        return DefaultProject.metadata(state).getIndexSafe(index);
    }

    public static RoutingTable routingOf(ClusterState state) {
        return DefaultProject.routing(state);
    }

    /** The index with this name, and not an alias or a data stream. */
    public static Optional<IndexMetadata> indexNamed(ClusterState state, String name) {
        return Optional.ofNullable(DefaultProject.metadata(state).index(name));
    }

    /** The last indices that the cluster has deleted, by default 500, oldest first. */
    public static List<Index> deletedIndices(ClusterState state) {
        return DefaultProject.metadata(state).indexGraveyard().getTombstones().stream()
                .map(IndexGraveyard.Tombstone::getIndex)
                .toList();
    }

    public static boolean blocksWrites(ClusterState state, String index) {
        return DefaultProject.blocksWrites(state, index);
    }

    /** Every index, alias and data stream, by name. */
    public static Map<String, IndexAbstraction> namesOf(ClusterState state) {
        return DefaultProject.metadata(state).getIndicesLookup();
    }

    public static Stream<IndexMetadata> indicesOf(ClusterState state) {
        return StreamSupport.stream(DefaultProject.metadata(state).spliterator(), false);
    }

    /** The name of the composable template that a data stream's next index gets. */
    public static Optional<String> templateOf(ClusterState state, String dataStream) {
        return Optional.ofNullable(
                MetadataIndexTemplateService.findV2Template(DefaultProject.metadata(state), dataStream, false));
    }

    public static Settings settingsOfTemplate(ClusterState state, String template) {
        return MetadataIndexTemplateService.resolveSettings(DefaultProject.metadata(state), template);
    }

    /** The index patterns of every template. */
    public static Stream<String> templatePatterns(ClusterState state) {
        return Stream.concat(
                DefaultProject.metadata(state).templatesV2().values().stream()
                        .flatMap(template -> template.indexPatterns().stream()),
                DefaultProject.metadata(state).templates().values().stream()
                        .flatMap(template -> template.patterns().stream()));
    }
}
