package io.tailrace.es.internal.repair;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import io.tailrace.es.internal.capture.Repair;
import io.tailrace.es.internal.capture.RepairException;
import io.tailrace.es.internal.capture.ShardCapture;
import io.tailrace.es.internal.compat.ClusterStateCompat;
import io.tailrace.es.internal.compat.NodeTransport;
import io.tailrace.es.internal.compat.ShardCompat;
import io.tailrace.es.internal.repair.RepairRequest.Command;
import io.tailrace.es.internal.repair.RepairRequest.Target;
import io.tailrace.es.internal.stats.CaptureState;
import io.tailrace.es.internal.stats.ShardStats;
import io.tailrace.es.internal.stats.StatField;
import io.tailrace.es.internal.stats.StatsCollector;
import io.tailrace.es.internal.stats.StatsRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.elasticsearch.ElasticsearchException;
import org.elasticsearch.ElasticsearchStatusException;
import org.elasticsearch.ExceptionsHelper;
import org.elasticsearch.action.ActionListener;
import org.elasticsearch.cluster.ClusterState;
import org.elasticsearch.cluster.metadata.IndexMetadata;
import org.elasticsearch.cluster.node.DiscoveryNode;
import org.elasticsearch.cluster.routing.ShardRouting;
import org.elasticsearch.cluster.service.ClusterService;
import org.elasticsearch.core.TimeValue;
import org.elasticsearch.index.IndexNotFoundException;
import org.elasticsearch.rest.RestStatus;
import org.elasticsearch.transport.TransportException;

/** Takes a user's {@link RepairRequest} to the primaries of its indices, and waits for them. */
public final class RepairCoordinator {
    private static final String NODE_ACTION = "internal:cdc/repair";

    /** A shard gives up sooner, and says why. */
    private static final TimeValue NODE_TIMEOUT = TimeValue.timeValueSeconds(75);

    private record Primary(IndexMetadata index, int shard, String stream, String topic, DiscoveryNode node) {}

    private final ClusterService cluster;
    private final StatsCollector collector;
    private final NodeTransport transport;

    /** {@code captures} gives this node's, by the names of their streams. */
    public RepairCoordinator(
            ClusterService cluster,
            StatsCollector collector,
            NodeTransport transport,
            Supplier<Map<String, ShardCapture>> captures) {
        this.cluster = cluster;
        this.collector = collector;
        this.transport = transport;
        transport.<RepairRequest, RepairResponse>register(
                NODE_ACTION,
                RepairRequest::new,
                (request, listener) -> answer(LocalRepairs.serve(request, captures.get()), listener));
    }

    public void execute(RepairRequest request, ActionListener<RepairResponse> listener) {
        collector.collect(
                new StatsRequest(request.indices()),
                ActionListener.wrap(
                        stats -> {
                            List<Primary> primaries = primariesOf(request, stats.shards());
                            answer(
                                    request.command() == Command.RETIRE
                                            ? retire(request, primaries)
                                            : ask(primaries, request.command(), request.targets(), Map.of()),
                                    listener);
                        },
                        listener::onFailure));
    }

    private List<Primary> primariesOf(RepairRequest request, List<ShardStats> shards) {
        List<ShardStats> captured = shards.stream()
                .filter(shard -> !shard.isIn(CaptureState.IGNORED))
                .toList();
        if (captured.isEmpty()) {
            throw new IllegalArgumentException("no index in " + List.of(request.indices())
                    + " is captured; set [index.cdc.enabled] to true first");
        }
        ClusterState state = cluster.state();
        List<Primary> primaries = new ArrayList<>();
        for (ShardStats shard : captured) {
            String name = shard.text(StatField.INDEX);
            int number = Integer.parseInt(shard.text(StatField.SHARD));
            IndexMetadata index =
                    ClusterStateCompat.indexNamed(state, name).orElseThrow(() -> new IndexNotFoundException(name));
            ShardRouting routing = ClusterStateCompat.routingOf(state)
                    .index(name)
                    .shard(number)
                    .primaryShard();
            if (routing.active() && !shard.text(StatField.STREAM).isEmpty()) {
                primaries.add(new Primary(
                        index,
                        number,
                        shard.text(StatField.STREAM),
                        shard.text(StatField.TOPIC),
                        state.nodes().get(routing.currentNodeId())));
            } else if (!shard.isIn(CaptureState.CLOSED)) {
                throw failure(
                        RestStatus.SERVICE_UNAVAILABLE,
                        "shard [" + name + "][" + number + "] is [" + shard.text(StatField.STATE)
                                + "]; see GET /_cat/cdc, and try again");
            } else if (request.command() == Command.SNAPSHOT || request.command() == Command.RETIRE) {
                throw failure(RestStatus.CONFLICT, "index [" + name + "] is closed; open it, or leave it out");
            }
        }
        return primaries;
    }

    /**
     * A key is retired by the shard of the document that had it, whose stream orders the delete with that document's
     * changes. A document in another shard may have the key too. So every shard is asked before, and afterwards sends
     * again any document that has one of the keys. That includes those that were found before, because this request
     * may repeat one that deleted their keys and then failed.
     */
    private CompletableFuture<RepairResponse> retire(RepairRequest request, List<Primary> primaries) {
        Set<String> topics = primaries.stream().map(Primary::topic).collect(toSet());
        if (topics.size() > 1) {
            throw new IllegalArgumentException("the indices write to the topics " + topics
                    + "; name only the indices of the topic that has these keys");
        }
        Map<String, List<Primary>> byIndex = primaries.stream()
                .collect(groupingBy(primary -> primary.index.getIndex().getName()));
        List<Primary> ofLastIndex = requireNonNull(
                byIndex.get(primaries.get(primaries.size() - 1).index.getIndex().getName()));
        return ask(primaries, Command.FIND, request.targets(), request.absentAt())
                .thenCompose(before -> {
                    List<Target> unused = request.targets().stream()
                            .filter(target ->
                                    !before.found().contains(target.key().text()))
                            .map(target -> new Target(
                                    target.key(),
                                    "",
                                    ownerOf(target.key(), byIndex.getOrDefault(target.index(), ofLastIndex)).stream))
                            .toList();
                    Set<String> owners = unused.stream().map(Target::stream).collect(toSet());
                    return ask(
                                    primaries.stream()
                                            .filter(primary -> owners.contains(primary.stream))
                                            .toList(),
                                    Command.RETIRE,
                                    unused,
                                    before.scanned())
                            .thenCompose(retired -> ask(
                                            primaries,
                                            Command.RESEND,
                                            request.targets(),
                                            before.found().isEmpty() ? before.scanned() : request.absentAt())
                                    .thenApply(after -> new RepairResponse(
                                            retired.records(),
                                            Stream.of(before, retired)
                                                    .flatMap(answer -> answer.found().stream())
                                                    .collect(toSet()),
                                            Map.of())));
                });
    }

    private static Primary ownerOf(Repair.Key key, List<Primary> ofIndex) {
        try {
            int shard = ShardCompat.shardOf(ofIndex.get(0).index, key.id(), key.routing());
            return ofIndex.stream()
                    .filter(primary -> primary.shard == shard)
                    .findAny()
                    .orElse(ofIndex.get(0));
        } catch (ElasticsearchException | IllegalArgumentException noSuchDocument) {
            // The index would refuse a document with this id and routing, so no shard can overtake the delete.
            return ofIndex.get(0);
        }
    }

    private CompletableFuture<RepairResponse> ask(
            List<Primary> primaries, Command command, List<Target> targets, Map<String, Long> absentAt) {
        Map<DiscoveryNode, Map<String, Long>> byNode = primaries.stream()
                .collect(groupingBy(
                        Primary::node, toMap(Primary::stream, primary -> absentAt.getOrDefault(primary.stream, -1L))));
        List<CompletableFuture<RepairResponse>> answers = new ArrayList<>();
        byNode.forEach((node, streams) -> {
            CompletableFuture<RepairResponse> answer = new CompletableFuture<>();
            answers.add(answer);
            transport.send(
                    node,
                    NODE_ACTION,
                    new RepairRequest(command, targets, streams),
                    NODE_TIMEOUT,
                    RepairResponse::new,
                    ActionListener.wrap(answer::complete, answer::completeExceptionally));
        });
        return RepairResponse.ofAll(answers);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The listener gets the failure.
    private static void answer(CompletableFuture<RepairResponse> answer, ActionListener<RepairResponse> listener) {
        answer.whenComplete((response, failure) -> {
            if (failure == null) {
                listener.onResponse(response);
            } else {
                listener.onFailure(withStatus(
                        failure instanceof CompletionException ? requireNonNull(failure.getCause()) : failure));
            }
        });
    }

    private static Exception withStatus(Throwable failure) {
        Throwable cause = ExceptionsHelper.unwrapCause(failure);
        if (cause instanceof RepairException repair) {
            return failure(
                    repair.isTransient() ? RestStatus.SERVICE_UNAVAILABLE : RestStatus.CONFLICT,
                    String.valueOf(repair.getMessage()));
        } else if (cause instanceof TransportException) {
            return failure(
                    RestStatus.SERVICE_UNAVAILABLE,
                    "a primary's node did not answer: " + cause.getMessage() + "; try again");
        }
        return cause instanceof Exception exception ? exception : new IllegalStateException(cause);
    }

    static ElasticsearchStatusException failure(RestStatus status, String message) {
        // The message is an argument, because the constructor would fill in any braces that it has.
        return new ElasticsearchStatusException("{}", status, message);
    }
}
