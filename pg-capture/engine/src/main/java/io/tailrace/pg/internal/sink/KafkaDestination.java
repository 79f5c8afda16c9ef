package io.tailrace.pg.internal.sink;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.DeliveryGuarantee;
import io.tailrace.core.Event;
import io.tailrace.core.Position;
import io.tailrace.core.Sink;
import io.tailrace.core.StoredPosition;
import io.tailrace.core.event.Heartbeat;
import io.tailrace.core.format.Format;
import io.tailrace.core.internal.Failure;
import io.tailrace.core.internal.kafka.admin.KafkaAdmin;
import io.tailrace.core.internal.kafka.admin.ListenerProbe;
import io.tailrace.core.internal.kafka.transactional.PositionsTopic;
import io.tailrace.core.kafka.PoolConfig;
import io.tailrace.core.kafka.ProducerPool;
import io.tailrace.pg.internal.config.DeliveryConfig;
import io.tailrace.pg.internal.event.RowChange;
import io.tailrace.pg.internal.offset.OffsetFields;
import io.tailrace.pg.internal.offset.StoredOffset;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Sends a connector's records to Kafka, through a {@link ProducerPool} with one producer. Under {@code exactly.once}
 * each Kafka transaction also commits the whole offset, so that a new machine needs no offset file.
 */
public final class KafkaDestination implements Destination {
    private static final Position END = new Position(-1, -1);
    private static final String SETTING_PREFIX = "producer.override.";

    private final DeliveryConfig config;
    private final Function<String, Format<Event>> formats;
    private final Map<String, String> producer;
    private final ProducerPool pool;
    private final TopicLayouts layouts;
    private final boolean mayRoute;
    private volatile @Nullable ClaimedKey claim;
    private @Nullable Format<Event> openFormat;
    private boolean protocolSuits;
    private volatile Set<String> expectedTopics = Set.of();

    /** The key that {@link #takeOver} has claimed, and what was committed under it. */
    private record ClaimedKey(String key, Optional<StoredPosition> committed) {}

    /**
     * This connects to nothing yet.
     *
     * @param formats makes a format for a stream's name
     * @param mayRoute whether that format may send a table's records to other topics than its own
     */
    public KafkaDestination(
            DeliveryConfig config, String brokers, Function<String, Format<Event>> formats, boolean mayRoute) {
        this.mayRoute = mayRoute;
        this.config = config;
        this.formats = formats;
        this.producer = config.producerFor(brokers);
        this.layouts = new TopicLayouts(producer);
        try {
            this.pool = new ProducerPool(new PoolConfig(1, producer, SETTING_PREFIX, config.positionsTopic()));
        } catch (IllegalArgumentException e) {
            throw Failure.fatal(String.valueOf(e.getMessage()), e);
        }
    }

    /** A port with TLS is not probed, since its broker would log that as a failed login. */
    @Override
    public void checkProtocol() {
        protocolSuits = protocolSuits || ListenerProbe.usesTls(producer) || ListenerProbe.check(producer);
    }

    @Override
    public CompletableFuture<StoredOffset> takeOver(String systemId) {
        if (!config.exactlyOnce()) {
            return Destination.super.takeOver(systemId);
        }
        String key = config.positionKey(systemId);
        String holder = "the offset in " + PositionsTopic.describe(config.positionsTopic(), key);
        return pool.takeOver(key).thenApply(committed -> {
            claim = new ClaimedKey(key, committed);
            return committed
                    .<StoredOffset>map(stored -> new StoredOffset.Own(OffsetFields.fromJson(stored.note(), holder)))
                    .orElse(new StoredOffset.None());
        });
    }

    @Override
    public Sink<Event> open(StreamStart start, Runnable wakeUp) {
        Function<Format<Event>, Sink<Event>> kafka =
                chosen -> pool.open(start.stream(), start.position(), chosen, wakeUp, guaranteeFor(start));
        Format<Event> format =
                new TruncateBroadcastFormat(formats.apply(start.stream()), layouts, () -> expectedTopics);
        openFormat = format;
        return config.topicRules().isEmpty()
                ? kafka.apply(format)
                : new TopicCreatingSink(format, kafka, config.topicRules(), new KafkaAdmin(producer), wakeUp);
    }

    private DeliveryGuarantee<Event> guaranteeFor(StreamStart start) {
        if (!config.exactlyOnce()) {
            return DeliveryGuarantee.atLeastOnce();
        }
        if (!config.streams()) {
            // A snapshot with no stream is never resumed.
            return DeliveryGuarantee.exactlyOnce(
                    config.topics() + ':' + config.name() + ":snapshot", END, position -> "", event -> false);
        }
        // Startup has already taken the committed position into account. The stream may start at that position with a
        // snapshot pending, or before it under another publication, and the sink must then not skip ahead to it.
        ClaimedKey claimed = requireNonNull(claim);
        Position floor = claimed.committed
                .filter(stored -> stored.stream().equals(start.stream()))
                .map(StoredPosition::position)
                .orElse(Position.ZERO);
        return DeliveryGuarantee.exactlyOnce(
                claimed.key,
                floor,
                position -> OffsetFields.toJson(start.offset().get().at(position)),
                KafkaDestination::isInTransaction);
    }

    /**
     * Whether the event must be committed together with its neighbours. {@link Sink#mark} follows each such event, at
     * the end of its source transaction or after a message that has none.
     */
    private static boolean isInTransaction(Event event) {
        return event.position() != null && !(event instanceof Heartbeat);
    }

    @Override
    public void expect(Set<String> topics) {
        expectedTopics = topics;
    }

    /** A transaction has one producer, and plug-ins expect one thread. */
    @Override
    public Optional<Destination> snapshotLanes(int count) {
        if (config.exactlyOnce() || mayRoute) {
            return Optional.empty();
        }
        ProducerPool lanes = new ProducerPool(new PoolConfig(count, producer, SETTING_PREFIX));
        return Optional.of(new Destination() {
            @Override
            public Sink<Event> open(StreamStart start, Runnable wakeUp) {
                return lanes.open(start.stream(), start.position(), formats.apply(start.stream()), wakeUp);
            }

            @Override
            public void close() {
                lanes.close();
            }
        });
    }

    @Override
    public void checkReachable() {
        layouts.checkReachable("begin the snapshot");
    }

    @Override
    public Optional<String> truncateDeliveryProblem(RowChange truncate) {
        return requireNonNull(openFormat).encode(truncate).isEmpty()
                ? Optional.of(DROPPED_BY_TRANSFORMS)
                : Optional.empty();
    }

    @Override
    public CompletableFuture<Optional<Map<String, List<Long>>>> endOffsets(Set<String> topics) {
        return mayRoute
                ? Destination.super.endOffsets(topics)
                : layouts.endOffsets(topics).thenApply(Optional::of);
    }

    @Override
    public void close() {
        try (layouts) {
            pool.close();
        }
    }
}
