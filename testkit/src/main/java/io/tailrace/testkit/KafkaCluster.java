package io.tailrace.testkit;

import static java.util.stream.Collectors.joining;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;

/** Three brokers, any one of which may be lost: each is a controller, and a topic has three replicas by default. */
public final class KafkaCluster extends Kafka implements AutoCloseable {
    public static final int SIZE = 3;

    private static final Map<String, String> REPLICATED = Map.of(
            "default.replication.factor", "3",
            "min.insync.replicas", "2",
            "offsets.topic.replication.factor", "3",
            "transaction.state.log.replication.factor", "3",
            "transaction.state.log.min.isr", "2");

    private final List<KafkaBroker> brokers;

    /** Starts the brokers, and waits until all serve. */
    public KafkaCluster() {
        this(number -> Map.of());
    }

    /** Starts the brokers, each with the settings for its number on top of the usual ones. */
    public KafkaCluster(IntFunction<Map<String, String>> overrides) {
        this(Stream.generate(Ports::free).limit(SIZE).toList(), overrides);
    }

    private KafkaCluster(List<Integer> ports, IntFunction<Map<String, String>> overrides) {
        super(ports.stream().map(port -> "127.0.0.1:" + port).collect(joining(",")));
        String clusterId = Uuid.randomUuid().toString();
        List<String> controllers =
                Stream.generate(() -> "127.0.0.1:" + Ports.free()).limit(SIZE).toList();
        brokers = IntStream.range(0, SIZE)
                .mapToObj(number -> {
                    Map<String, String> settings = new HashMap<>(REPLICATED);
                    settings.putAll(overrides.apply(number));
                    KafkaBroker.Member member =
                            new KafkaBroker.Member(clusterId, number, ports.get(number), controllers);
                    return new KafkaBroker(Project.version("kafka"), member, settings);
                })
                .toList();
        brokers.forEach(KafkaBroker::awaitServing);
        brokers.get(0)
                .process()
                .awaitThat(
                        "every broker has joined",
                        () -> admin(admin -> admin.describeCluster().nodes()).size() == SIZE);
    }

    /** The broker whose node id is this number, from 0. */
    public KafkaBroker broker(int number) {
        return brokers.get(number);
    }

    @Override
    public void close() {
        brokers.forEach(KafkaBroker::close);
    }
}
