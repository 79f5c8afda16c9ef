package io.tailrace.chaos.rig;

import io.tailrace.chaos.check.Copies;
import io.tailrace.chaos.check.Delivery;
import io.tailrace.chaos.check.Entry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.admin.Admin;

/** A source's topics and events as a consumer has read them, and what the schedule has done to put them out of step. */
public final class Feed implements AutoCloseable {
    private final Brokers brokers;
    private final Decoder decoder;
    private final Admin admin;
    private final Map<String, Topic> topics = new ConcurrentHashMap<>();
    private final Events events;
    private final List<Delivery> deliveries = new ArrayList<>();
    private final List<Entry> entries = new ArrayList<>();
    private final Set<String> causes = ConcurrentHashMap.newKeySet();
    private volatile boolean reloading;

    /** Creates the events topic, and the topics of which the ledger has an account. */
    public Feed(Brokers brokers, Decoder decoder, String eventsTopic, List<String> ledgerTopics) {
        this.brokers = brokers;
        this.decoder = decoder;
        admin = Admin.create(Map.of(
                "bootstrap.servers", brokers.directAddress(),
                "request.timeout.ms", "3000",
                "default.api.timeout.ms", "10000",
                "reconnect.backoff.max.ms", "200"));
        events = new Events(
                new Topic(brokers, admin, eventsTopic),
                decoder,
                ledgerTopics.stream().map(this::topic).toList());
    }

    /** A topic that is read from now on, and is created if this is its first mention. */
    public Topic topic(String name) {
        return topics.computeIfAbsent(name, absent -> new Topic(brokers, admin, name));
    }

    /** Creates a topic that is not read. */
    public void createUnread(String name) {
        new Topic(brokers, admin, name).close();
    }

    public Events events() {
        return events;
    }

    /** Notes that a topic may be reported out of step before the next check. */
    public void giveCause(String topic) {
        causes.add(topic);
    }

    /** Reads a topic to its end, and deletes it. The copy starts again from nothing, so the caller must have it loaded. */
    public Topic delete(String name) {
        Waits.until("the snapshot of [" + name + "] has ended", () -> !events.hasSnapshotUnderWay(name));
        Topic topic = topic(name);
        read(topic);
        entries.removeIf(entry -> entry.place().topic().equals(name));
        topic.delete();
        reloading = true;
        return topic;
    }

    /**
     * Deletes topics, creates them again, and starts the writers. Either those write while the topics are missing, or the
     * number of partitions changes, which the manual allows only while nothing is being delivered.
     */
    public void recreate(List<String> names, Writers writers, Random dice, Duration hold) {
        List<Topic> deleted = names.stream().map(this::delete).toList();
        if (dice.nextBoolean()) {
            writers.start();
            Waits.pass(hold);
            deleted.forEach(topic -> topic.create(topic.partitions()));
        } else {
            deleted.forEach(topic ->
                    topic.create(topic.partitions() == Topic.PARTITIONS ? Dice.oneOf(dice, 2, 4) : Topic.PARTITIONS));
            writers.start();
        }
    }

    /** Whether a topic has been deleted since the last check. No marker says when it has been loaded again. */
    public boolean isReloading() {
        return reloading;
    }

    /** Reads every topic to its end. */
    public void read() {
        topics.values().forEach(this::read);
    }

    private void read(Topic topic) {
        topic.readToEnd((place, record) -> {
            entries.add(decoder.entry(place, record));
            decoder.delivery(place, record).ifPresent(deliveries::add);
        });
    }

    public List<Delivery> deliveries() {
        return List.copyOf(deliveries);
    }

    /** What has been read, beside the source's rows. */
    public Copies beside(Map<String, Map<String, Map<String, String>>> rows, boolean mayLandLate) {
        return new Copies(
                rows, List.copyOf(entries), events.outOfStep(), events.reported(), Set.copyOf(causes), mayLandLate);
    }

    /** After a check that left all in step, forgets the causes, and the topics that no table has any longer. */
    public void checked(Set<String> inUse) {
        causes.clear();
        events.forgetReports();
        reloading = false;
        topics.values().stream().filter(topic -> !inUse.contains(topic.name())).forEach(Topic::close);
        topics.keySet().retainAll(inUse);
        entries.removeIf(entry -> !inUse.contains(entry.place().topic()));
    }

    @Override
    public void close() {
        events.close();
        topics.values().forEach(Topic::close);
        admin.close(Duration.ZERO);
    }
}
