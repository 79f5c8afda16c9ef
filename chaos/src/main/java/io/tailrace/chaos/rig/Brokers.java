package io.tailrace.chaos.rig;

import static java.util.stream.Collectors.joining;

import io.tailrace.chaos.schedule.Step;
import io.tailrace.testkit.KafkaBroker;
import io.tailrace.testkit.KafkaCluster;
import io.tailrace.testkit.Ports;
import io.tailrace.testkit.TcpProxy;
import io.tailrace.testkit.TcpProxy.Impediment;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Three brokers, or one. Capture reaches each through a proxy, and the checker directly. */
public final class Brokers implements Target {
    private final List<Integer> ports;
    private final List<TcpProxy> proxies;
    private final List<KafkaBroker> brokers = new CopyOnWriteArrayList<>();
    private final Runnable duringOutage;

    /** An outage does not end before {@code duringOutage} returns. */
    public Brokers(boolean single, Runnable duringOutage) {
        ports = Stream.generate(Ports::free)
                .limit(single ? 1 : KafkaCluster.SIZE)
                .toList();
        proxies = ports.stream().map(TcpProxy::new).toList();
        this.duringOutage = duringOutage;
    }

    public void start() {
        if (count() == 1) {
            brokers.add(new KafkaBroker(settings(0)));
        } else {
            IntStream.range(0, count())
                    .mapToObj(new KafkaCluster(this::settings)::broker)
                    .forEach(brokers::add);
        }
    }

    public int count() {
        return ports.size();
    }

    private Map<String, String> settings(int number) {
        Map<String, String> settings = new HashMap<>(Map.of(
                "listeners", "PROXIED://127.0.0.1:" + ports.get(number),
                "advertised.listeners",
                        "PROXIED://127.0.0.1:" + proxies.get(number).port(),
                "listener.security.protocol.map", "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,PROXIED:PLAINTEXT",
                "message.max.bytes", "8388608",
                "transaction.state.log.num.partitions", "3",
                "broker.session.timeout.ms", "4000",
                "replica.lag.time.max.ms", "5000",
                "leader.imbalance.check.interval.seconds", "10",
                "num.network.threads", "1",
                "num.io.threads", "2"));
        // Capture must find a deleted topic missing, until the suite creates it again.
        settings.put("auto.create.topics.enable", "false");
        return settings;
    }

    /** The value of {@code bootstrap.servers} for capture. */
    public String proxiedAddress() {
        return proxies.stream().map(proxy -> "127.0.0.1:" + proxy.port()).collect(joining(","));
    }

    /** The value of {@code bootstrap.servers} that no fault of the network touches. */
    public String directAddress() {
        return brokers.stream().map(KafkaBroker::address).collect(joining(","));
    }

    @Override
    public void inject(Step step) {
        Random dice = step.dice();
        int number = dice.nextInt(count());
        KafkaBroker broker = brokers.get(number);
        List<TcpProxy> chosen = dice.nextBoolean() ? proxies : List.of(proxies.get(number));
        Runnable hold = () -> Waits.pass(step.hold());
        switch (step.fault()) {
            case KILL_BROKER -> {
                broker.process().kill();
                hold.run();
                broker.restart();
            }
            case PAUSE_BROKER -> Waits.freeze(broker.process(), step.hold());
            case CUT_KAFKA -> chosen.forEach(TcpProxy::cut);
            case STALL_KAFKA -> impede(chosen, Impediment.STALLED, hold);
            case LOSE_KAFKA_REPLIES ->
                impede(chosen, Impediment.REPLIES_STALLED, () -> {
                    hold.run();
                    chosen.forEach(TcpProxy::cut);
                });
            case KAFKA_OUTAGE ->
                whileOutOfReach(() -> {
                    hold.run();
                    duringOutage.run();
                });
            default -> throw new IllegalArgumentException(step.fault() + " is no fault of Kafka");
        }
    }

    /** Keeps capture from every broker for as long as an action takes. */
    public void whileOutOfReach(Runnable action) {
        impede(proxies, Impediment.REFUSING, action);
    }

    private static void impede(List<TcpProxy> chosen, Impediment impediment, Runnable action) {
        chosen.forEach(proxy -> proxy.begin(impediment));
        try {
            action.run();
        } finally {
            chosen.forEach(proxy -> proxy.end(impediment));
        }
    }

    @Override
    public Map<String, String> logs() {
        Map<String, String> logs = new HashMap<>();
        for (int number = 0; number < brokers.size(); number++) {
            logs.put("broker-" + number, brokers.get(number).process().log());
        }
        return logs;
    }

    @Override
    public void close() {
        brokers.forEach(KafkaBroker::close);
        proxies.forEach(TcpProxy::close);
    }
}
