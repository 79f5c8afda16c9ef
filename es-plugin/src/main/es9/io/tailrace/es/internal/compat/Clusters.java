package io.tailrace.es.internal.compat;

import org.elasticsearch.cluster.ClusterState;
import org.elasticsearch.cluster.metadata.IndexMetadata;
import org.elasticsearch.cluster.metadata.ProjectId;
import org.elasticsearch.cluster.routing.RoutingTable;
import org.elasticsearch.index.Index;

/** Reads the cluster state. A cluster that is not serverless has only the default project. */
public final class Clusters {
    private Clusters() {}

    public static IndexMetadata metadataOf(ClusterState state, Index index) {
        return state.metadata().findIndex(index).orElseThrow();
    }

    public static RoutingTable routingOf(ClusterState state) {
        return state.routingTable(ProjectId.DEFAULT);
    }
}
