package io.tailrace.chaos.elasticsearch;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.summingLong;
import static java.util.stream.Collectors.toMap;

import com.fasterxml.jackson.databind.JsonNode;
import io.tailrace.chaos.check.Ledger;
import io.tailrace.chaos.check.Violation.Line;
import io.tailrace.chaos.rig.Brokers;
import io.tailrace.chaos.rig.Dice;
import io.tailrace.chaos.rig.Feed;
import io.tailrace.chaos.rig.Journal;
import io.tailrace.chaos.rig.Source;
import io.tailrace.chaos.rig.Waits;
import io.tailrace.chaos.rig.Writers;
import io.tailrace.chaos.schedule.Mode;
import io.tailrace.chaos.schedule.Plan;
import io.tailrace.chaos.schedule.Step;
import io.tailrace.chaos.schedule.Subject;
import io.tailrace.testkit.ChildProcess;
import io.tailrace.testkit.Distribution;
import io.tailrace.testkit.ElasticsearchNode;
import io.tailrace.testkit.Project;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Elasticsearch or OpenSearch, the plugin and their faults. */
public final class ElasticsearchSource implements Source {
    private static final int SMALL_BUFFER_BYTES = 64 * 1024;

    private final Nodes nodes;
    private final Feed feed;
    private final Brokers brokers;
    private final Journal journal;
    private final Ledger ledger;
    private final Workload workload;
    private int recordLimit = 200_000;
    private int mappedFields;

    /** Starts the nodes, and creates the topics and the index once {@code awaitBrokers} has returned. */
    public ElasticsearchSource(
            Plan plan, Distribution engine, Brokers brokers, Runnable awaitBrokers, Journal journal) {
        this.brokers = brokers;
        this.journal = journal;
        nodes = new Nodes(engine, plan.small());
        ledger = new Ledger(plan.modeOf(Subject.ELASTICSEARCH) == Mode.EXACTLY_ONCE);
        Records records = new Records();
        awaitBrokers.run();
        feed = new Feed(brokers, records, Nodes.EVENTS, List.of(Nodes.NAME));
        setCluster(Map.of(
                "bootstrap.servers",
                brokers.proxiedAddress(),
                "request.timeout.ms",
                3000,
                "exactly.once",
                ledger.isExactlyOnce(),
                "producer.nums",
                1,
                "max.request.size",
                recordLimit));
        nodes.createIndex();
        workload = new Workload(nodes, ledger, records, plan.seed());
    }

    @Override
    public Ledger ledger() {
        return ledger;
    }

    @Override
    public Writers writers() {
        return workload;
    }

    @Override
    public Feed feed() {
        return feed;
    }

    @Override
    public void start(List<Step> opening) {
        workload.start();
        opening.forEach(this::inject);
    }

    private void setCluster(Map<String, Object> settings) {
        nodes.put("/_cluster/settings", Map.of("persistent", Map.of("indices.cdc", settings)));
    }

    private void setIndex(Map<String, ? extends @Nullable Object> settings) {
        nodes.put(Nodes.INDEX + "/_settings", Map.of("index.cdc", settings));
    }

    private void post(String path) {
        Waits.insist("POST " + path, () -> nodes.rest().post(Nodes.INDEX + path, ""));
    }

    @Override
    public void inject(Step step) {
        Random dice = step.dice();
        int shard = dice.nextInt(Nodes.SHARDS);
        switch (step.fault()) {
            case KILL_NODE ->
                nodes.afflictPrimaryOf(shard, node -> {
                    node.process().kill();
                    Waits.pass(step.hold());
                    node.start();
                });
            case PAUSE_NODE -> nodes.afflictPrimaryOf(shard, node -> Waits.freeze(node.process(), step.hold()));
            case DEPOSE_PRIMARY -> nodes.afflictPrimaryOf(shard, node -> depose(node, shard, step.hold()));
            case RELOCATE_PRIMARY -> nodes.relocate(shard);
            case MERGE_HISTORY -> mergeHistory();
            case CHANGE_MAPPING ->
                nodes.put(
                        Nodes.INDEX + "/_mapping",
                        Map.of("properties", Map.of("extra" + mappedFields++, Map.of("type", "long"))));
            case CHANGE_PLUGIN_SETTINGS -> changeSettings(dice, step.hold());
            case SWITCH_PLUGIN_MODE -> setCluster(Map.of("exactly.once", ledger.switchMode()));
            case BACKFILL -> post("/_cdc/snapshot");
            case OVERSIZE_DOCUMENT -> writeOversizeDocument();
            case CHANGE_KEY_COLUMN -> changeKeyColumn(step.hold());
            case RECREATE_INDEX_TOPIC -> recreateTopic(dice, step.hold());
            case RESTORE_INDEX -> restore(step.hold());
            default -> throw new IllegalArgumentException(step.fault() + " is no fault of Elasticsearch");
        }
    }

    /** The node freezes with records in its producer, and wakes when its replica has published newer ones. */
    private void depose(ElasticsearchNode node, int shard, Duration hold) {
        brokers.whileOutOfReach(() -> {
            Waits.pass(hold.plusMillis(500));
            node.process().pause();
        });
        Waits.until("the replica has taken over", () -> nodes.hasFailedOver(shard));
        workload.insert(10, 10, 1);
        // Another fault may hold capture up, and itself wait for this node.
        Waits.within(Duration.ofSeconds(15), caughtUp());
        node.process().resume();
    }

    private void changeKeyColumn(Duration hold) {
        awaitCaughtUp();
        feed.giveCause(Nodes.NAME);
        setIndex(workload.rekey().settings());
        workload.writeFor(hold);
    }

    private void recreateTopic(Random dice, Duration hold) {
        awaitCaughtUp();
        feed.recreate(List.of(Nodes.NAME), workload, dice, hold);
        post("/_cdc/snapshot");
        Waits.pass(hold);
    }

    /** The index loses writes that Kafka has. Their sequence numbers come again, so the writers take new ids. */
    private void restore(Duration hold) {
        Runnable restore = nodes.backUp("at-" + ledger.stamp());
        workload.writeFor(hold);
        awaitCaughtUp();
        feed.giveCause(Nodes.NAME);
        restore.run();
        workload.takeNewIds();
        workload.writeFor(hold);
    }

    private void mergeHistory() {
        post("/_flush");
        post("/_forcemerge?max_num_segments=1");
    }

    private void changeSettings(Random dice, Duration hold) {
        boolean pause = dice.nextInt(3) == 0;
        if (pause) {
            setIndex(Map.of("paused", true));
        }
        setCluster(Map.of(
                "producer.nums", Dice.oneOf(dice, "1", "1", "2"),
                "compression.type", Dice.oneOf(dice, "none", "lz4", "snappy", "zstd", "gzip"),
                "linger.ms", Dice.oneOf(dice, "0", "5", "200"),
                "batch.size", Dice.oneOf(dice, "1024", "16384"),
                "capture.buffer.size", Dice.oneOf(dice, "4kb", "64kb", "8mb")));
        if (pause) {
            Waits.pass(hold);
            setIndex(Map.of("paused", false));
        }
    }

    /** The limit only ever rises, since capture may meet an earlier document again. */
    private void writeOversizeDocument() {
        workload.insert(1, recordLimit, 1);
        String limit = "[" + recordLimit + "]";
        expect(
                "a shard has stopped at a record that is too large",
                () -> shards().stream()
                        .anyMatch(shard -> shard.path("state").asText().equals("stopped")
                                && shard.path("last_error").asText().contains(limit)));
        recordLimit += 4000;
        setCluster(Map.of("max.request.size", recordLimit));
    }

    private void expect(String what, BooleanSupplier condition) {
        if (!Waits.within(Waits.PATIENCE, condition)) {
            journal.report(Line.STOPS_AND_SAYS_WHY, "it is not so that " + what + ": " + shards());
        }
    }

    private List<JsonNode> shards() {
        return nodes.rest()
                .get(Nodes.INDEX + "/_cdc/stats")
                .path("shards")
                .valueStream()
                .toList();
    }

    @Override
    public void awaitCaughtUp() {
        restoreMode();
        if (!Waits.within(Waits.PATIENCE, caughtUp())) {
            throw new IllegalStateException("the plugin has not caught up: " + shards());
        }
    }

    /** A node that wakes from a pause may apply a switch of mode that timed out, and so undo a later one. */
    private void restoreMode() {
        nodes.awaitWhole();
        boolean wanted = ledger.isExactlyOnce();
        JsonNode settings = nodes.rest().get("/_cluster/settings?flat_settings");
        if (settings.path("persistent").path("indices.cdc.exactly.once").asBoolean() != wanted) {
            journal.note("a late request has changed the plugin's mode, which is now set again");
            setCluster(Map.of("exactly.once", wanted));
        }
    }

    /** A primary that is deposed takes its last sequence numbers with it, so a target may fall. */
    private BooleanSupplier caughtUp() {
        Map<String, Long> targets = new HashMap<>();
        return () -> shards().stream()
                        .filter(shard -> shard.path("state").asText().matches("streaming|out_of_step"))
                        .filter(shard -> shard.required("checkpoint").asLong()
                                >= targets.merge(
                                        shard.path("shard").asText(),
                                        shard.required("max_seq_no").asLong(),
                                        Math::min))
                        .count()
                == Nodes.SHARDS;
    }

    @Override
    public void flood() {
        setCluster(Map.of("capture.buffer.size", SMALL_BUFFER_BYTES + "b", "buffer.memory", 5 * recordLimit));
        workload.insert(60, SMALL_BUFFER_BYTES / 2, 3);
        Waits.insist(
                "the buffers are measured",
                () -> shards().stream()
                        .collect(groupingBy(
                                shard -> shard.path("node").asText(),
                                summingLong(
                                        shard -> shard.required("buffer_bytes").asLong())))
                        .forEach((node, bytes) -> {
                            if (bytes > SMALL_BUFFER_BYTES) {
                                journal.report(
                                        Line.NO_WAITING_AND_BOUNDED_MEMORY, node + " buffers " + bytes + " bytes");
                            }
                        }));
    }

    @Override
    public boolean mayLandLate() {
        return nodes.count() > 1 && !ledger.wasAlwaysExactlyOnce();
    }

    @Override
    public void repair() {
        ChildProcess.run(List.of(
                Project.java(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-jar",
                Project.root().resolve("es-verify/target/es-verify.jar").toString(),
                "--repair",
                "--url",
                nodes.rest().url(),
                "--bootstrap-servers",
                brokers.directAddress(),
                Nodes.NAME));
    }

    /** The backlog outgrows its limit while capture is paused. */
    @Override
    public long loseHistory() {
        List<Document> delivered = workload.insert(12, 100, 1);
        awaitCaughtUp();
        feed.giveCause(Nodes.NAME);
        setIndex(Map.of("paused", true, "history.max.size", "1b"));
        workload.delete(delivered);
        workload.insert(30, 100, 3);
        post("/_refresh");
        expect(
                "every shard reports a gap",
                () -> shards().stream()
                                .filter(shard -> shard.path("state").asText().equals("gap")
                                        && shard.path("last_error").asText().contains("_cdc/skip"))
                                .count()
                        == Nodes.SHARDS);
        long gapEnd = ledger.stamp();
        setIndex(Map.of("paused", false, "history.max.size", "0"));
        workload.insert(30, 100, 1);
        return gapEnd;
    }

    /** The command that gives a gap up, with a merge first so that its history is really gone. */
    @Override
    public void skipGap() {
        mergeHistory();
        post("/_cdc/skip");
    }

    @Override
    public Map<String, String> logs() {
        return nodes.all().stream()
                .collect(toMap(ElasticsearchNode::name, node -> node.process().log()));
    }

    @Override
    public void close() {
        workload.abandon();
        nodes.close();
        feed.close();
    }
}
