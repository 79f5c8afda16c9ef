package io.tailrace.es.internal.compat;

import org.elasticsearch.cluster.ClusterState;
import org.elasticsearch.cluster.metadata.IndexMetadata;
import org.elasticsearch.cluster.routing.RoutingTable;
import org.elasticsearch.index.Index;

/** Reads the cluster state. */
public final class Clusters {
    private Clusters() {}

    public static IndexMetadata metadataOf(ClusterState state, Index index) {
        return state.metadata().getIndexSafe(index);
    }

    public static RoutingTable routingOf(ClusterState state) {
        return state.routingTable();
    }
}
