package io.tailrace.es.internal.stats;

import io.tailrace.es.internal.compat.Clusters;
import io.tailrace.es.internal.settings.IndexOptions;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.elasticsearch.ExceptionsHelper;
import org.elasticsearch.action.ActionListener;
import org.elasticsearch.cluster.ClusterState;
import org.elasticsearch.cluster.metadata.IndexMetadata;
import org.elasticsearch.cluster.metadata.IndexNameExpressionResolver;
import org.elasticsearch.cluster.node.DiscoveryNode;
import org.elasticsearch.cluster.routing.IndexRoutingTable;
import org.elasticsearch.cluster.routing.ShardRouting;
import org.elasticsearch.cluster.service.ClusterService;
import org.elasticsearch.core.TimeValue;
import org.elasticsearch.transport.ActionNotFoundTransportException;
import org.elasticsearch.transport.TransportRequestOptions;
import org.jspecify.annotations.Nullable;

/** Asks the nodes that hold primaries for their feeds, and accounts for every enabled shard that none of them reports. */
public final class StatsCollector {
    public static final TransportRequestOptions NODE_REQUEST =
            TransportRequestOptions.timeout(TimeValue.timeValueSeconds(10));

    /** Sends {@link StatsRequest#OF_NODE}. */
    @FunctionalInterface
    public interface Messenger {
        void ask(DiscoveryNode node, ActionListener<StatsResponse> listener);
    }

    private final ClusterService cluster;
    private final IndexNameExpressionResolver resolver;
    private final Supplier<List<ShardStats>> localShards;
    private volatile @Nullable Messenger messenger;

    public StatsCollector(
            ClusterService cluster, IndexNameExpressionResolver resolver, Supplier<List<ShardStats>> localShards) {
        this.cluster = cluster;
        this.resolver = resolver;
        this.localShards = localShards;
    }

    /** The transport is made after the plugin's components. */
    public void connect(Messenger transport) {
        messenger = transport;
    }

    public StatsResponse local() {
        return new StatsResponse(localShards.get());
    }

    public void collect(StatsRequest request, ActionListener<StatsResponse> listener) {
        ClusterState state = cluster.state();
        Survey survey = new Survey(state, primariesOf(state, request), listener);
        survey.primaries.stream()
                .filter(ShardRouting::active)
                .map(primary -> state.nodes().get(primary.currentNodeId()))
                .distinct()
                .forEach(survey::ask);
        survey.answered();
    }

    private List<ShardRouting> primariesOf(ClusterState state, StatsRequest request) {
        Set<String> named =
                request.indices().length == 0 ? null : Set.copyOf(List.of(resolver.concreteIndexNames(state, request)));
        List<ShardRouting> primaries = new ArrayList<>();
        for (IndexRoutingTable index : Clusters.routingOf(state)) {
            if (named == null || named.contains(index.getIndex().getName())) {
                for (int shard = 0;
                        shard < Clusters.metadataOf(state, index.getIndex()).getNumberOfShards();
                        shard++) {
                    primaries.add(index.shard(shard).primaryShard());
                }
            }
        }
        primaries.sort(Comparator.comparing(ShardRouting::getIndexName).thenComparing(ShardRouting::id));
        return primaries;
    }

    private final class Survey {
        private record Place(String nodeId, String index, String shard) {}

        private final ClusterState state;
        private final List<ShardRouting> primaries;
        private final ActionListener<StatsResponse> listener;
        private final Map<Place, ShardStats> reported = new ConcurrentHashMap<>();
        private final Map<String, Exception> failures = new ConcurrentHashMap<>();
        private final AtomicInteger outstanding = new AtomicInteger(1);

        Survey(ClusterState state, List<ShardRouting> primaries, ActionListener<StatsResponse> listener) {
            this.state = state;
            this.primaries = primaries;
            this.listener = listener;
        }

        void ask(DiscoveryNode node) {
            outstanding.incrementAndGet();
            ActionListener<StatsResponse> note = ActionListener.wrap(
                    response -> response.shards()
                            .forEach(shard -> reported.put(
                                    new Place(node.getId(), shard.text(Stat.INDEX), shard.text(Stat.SHARD)), shard)),
                    failure -> failures.put(node.getId(), failure));
            Objects.requireNonNull(messenger).ask(node, ActionListener.runAfter(note, this::answered));
        }

        void answered() {
            if (outstanding.decrementAndGet() == 0) {
                ActionListener.completeWith(
                        listener,
                        () -> new StatsResponse(primaries.stream()
                                .flatMap(primary -> statsOf(primary).stream())
                                .toList()));
            }
        }

        private Optional<ShardStats> statsOf(ShardRouting primary) {
            IndexMetadata index = Clusters.metadataOf(state, primary.index());
            String nodeId = Objects.toString(primary.currentNodeId(), "");
            return Optional.ofNullable(
                            reported.get(new Place(nodeId, primary.getIndexName(), Integer.toString(primary.id()))))
                    .or(() -> explain(primary, index))
                    .map(stats -> primary.assignedToNode()
                            ? stats.set(Stat.NODE, state.nodes().get(nodeId).getName())
                            : stats);
        }

        /** An index that is disabled but names a topic may have a backlog, so it is listed unless its node says otherwise. */
        private Optional<ShardStats> explain(ShardRouting primary, IndexMetadata index) {
            IndexOptions options = IndexOptions.of(index.getSettings());
            ShardStats stats = new ShardStats(primary.shardId()).set(Stat.TOPIC, options.topic());
            if (options.topic().isEmpty()) {
                return Optional.empty();
            } else if (index.getState() == IndexMetadata.State.CLOSE) {
                return Optional.of(stats.set(State.CLOSED));
            } else if (!primary.active()) {
                return Optional.of(
                        stats.set(State.UNASSIGNED)
                                .set(
                                        Stat.LAST_ERROR,
                                        "the shard has no active primary; see GET /_cluster/allocation/explain, and note that a node without the plugin cannot open it"));
            }
            Exception failure = failures.get(primary.currentNodeId());
            if (failure == null) {
                return options.enabled() ? Optional.of(stats.set(State.STARTING)) : Optional.empty();
            }
            return Optional.of(
                    ExceptionsHelper.unwrap(failure, ActionNotFoundTransportException.class) != null
                            ? stats.set(State.NO_PLUGIN)
                                    .set(
                                            Stat.LAST_ERROR,
                                            "the primary's node lacks the plugin; install it there, or move the shard")
                            : stats.set(State.UNREACHABLE)
                                    .set(
                                            Stat.LAST_ERROR,
                                            "the primary's node did not answer: " + failure.getMessage()));
        }
    }
}
