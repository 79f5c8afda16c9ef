package io.tailrace.es.internal.capture;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.es.internal.capture.FakeShard.Write;
import io.tailrace.es.internal.checkpoint.OutOfStepState;
import io.tailrace.es.internal.log.ShardOperation;
import io.tailrace.es.internal.settings.IndexOptions;
import io.tailrace.es.internal.stats.StatField;
import io.tailrace.testkit.Json;
import io.tailrace.testkit.Received;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.elasticsearch.common.settings.Settings;

/** One seeded schedule of a shard's capture, with the model that it is checked against. */
class CaptureRun {
    static final CaptureStart NEW_SHARD = new CaptureStart(true, OutOfStepState.Cause.NONE, List.of());

    final Random random;
    final FakeShard shard = new FakeShard();
    final FakeNode node;
    final Settings.Builder settings =
            Settings.builder().put("index.cdc.enabled", true).put("index.cdc.topic", "books");
    final long budgetBytes;
    final boolean keyed;
    final boolean routed;
    final boolean sendsBefore;
    final boolean skipsUnchanged;
    ShardCapture capture;
    boolean replicasAnswer = true;
    int firstSeqNo;
    int numbers;

    CaptureRun(int seed) {
        // The first numbers of neighbouring seeds are alike.
        random = new Random(new Random(seed).nextLong());
        budgetBytes = List.of(0, 3000, 1_000_000).get(random.nextInt(3));
        node = new FakeNode(random, budgetBytes);
        node.hasPeers = random.nextBoolean();
        keyed = random.nextBoolean();
        routed = random.nextBoolean();
        sendsBefore = seed % 3 == 1;
        skipsUnchanged = seed % 4 == 2;
        settings.put("index.cdc.pk.column", keyed ? "sku" : "")
                .put("index.cdc.before", sendsBefore)
                .put("index.cdc.skip.unchanged", skipsUnchanged)
                .put("index.cdc.tombstones", random.nextBoolean())
                .put("index.cdc.snapshot.mode", "initial")
                .put("index.cdc.snapshot.max.rate", 3);
    }

    void start() {
        IntStream.range(0, random.nextInt(20)).forEach(unused -> write());
        shard.replicate(shard.maxSeqNo());
        firstSeqNo = shard.writes.size();
        capture = new ShardCapture(shard, node, IndexOptions.of(settings.build()), NEW_SHARD, ended -> {});
        capture.maintain();
    }

    CaptureRun play() {
        start();
        node.declinesPerHundred = random.nextInt(40);
        for (int step = 0; step < 600; step++) {
            step(random.nextInt(100));
        }
        node.declinesPerHundred = 0;
        shard.failsReads = false;
        set("paused", false);
        settle();
        return this;
    }

    void step(int dice) {
        if (dice < 22) {
            ShardOperation operation = write();
            if (random.nextInt(10) > 0) {
                capture.buffer(operation);
            }
        } else if (dice < 34) {
            shard.replicate(shard.maxSeqNo() - random.nextInt(3));
        } else if (dice < 62) {
            node.runTask();
        } else if (dice < 78) {
            node.sink().deliver(1 + random.nextInt(6), true);
        } else if (dice < 88) {
            tick();
        } else if (dice < 92) {
            shard.merge();
        } else if (dice < 94) {
            node.sink().fail();
        } else if (dice < 96) {
            failOver();
        } else if (dice < 97) {
            set("snapshot.request", ++numbers);
        } else if (dice < 99) {
            set("paused", random.nextInt(3) == 0);
        } else {
            shard.failsReads = random.nextInt(3) == 0;
        }
    }

    ShardOperation write() {
        String id = Integer.toString(random.nextInt(8));
        // An application's own versions may skip numbers.
        int versionStep = 1 + random.nextInt(2) * random.nextInt(5);
        if (random.nextInt(4) == 0) {
            return shard.write(id, null, null, versionStep);
        }
        Write current = shard.documents(shard.writes.size()).get(id);
        if (current != null && random.nextInt(4) == 0) {
            return shard.write(id, current.routing(), current.source(), versionStep);
        }
        String routing = routed && random.nextInt(3) == 0 ? "r" + random.nextInt(2) : null;
        String sku = random.nextInt(8) == 0 ? "" : "\"sku\":\"" + id + "-" + random.nextInt(3) + "\",";
        return shard.write(id, routing, "{" + sku + "\"n\":" + ++numbers + "}", versionStep);
    }

    void set(String name, Object value) {
        capture.apply(IndexOptions.of(
                settings.put("index.cdc." + name, value.toString()).build()));
    }

    void tick() {
        shard.nowMillis += 1000;
        if (replicasAnswer) {
            shard.leaseSyncs.forEach(Runnable::run);
            shard.leaseSyncs.clear();
        }
        capture.maintain();
    }

    void failOver() {
        capture.close();
        shard.failOver(random);
        CaptureStart existing = new CaptureStart(false, NEW_SHARD.outOfStep(), List.of());
        capture = new ShardCapture(shard, node, IndexOptions.of(settings.build()), existing, ended -> {});
        capture.maintain();
    }

    void settle() {
        shard.replicate(shard.maxSeqNo());
        for (int round = 0; round < 300 && (round < 5 || !isCaughtUp()); round++) {
            round();
        }
        assertThat(isCaughtUp()).as("it has caught up").isTrue();
    }

    void round() {
        tick();
        node.sink().deliver(Integer.MAX_VALUE, true);
        runTasks();
    }

    void runTasks() {
        while (node.runTask()) {
            // Each may ask for another.
        }
    }

    boolean isCaughtUp() {
        return shard.stored()
                .filter(stored -> stored.progress().nextSeqNo() == shard.writes.size()
                        && !stored.progress().isBackfilling())
                .isPresent();
    }

    void assertPromiseKept() {
        assertThat(capture.stats().text(StatField.STATE)).isEqualTo("streaming");
        List<Received> distinct = Received.withoutRepeats(node.topic);
        if (node.hasPeers) {
            assertThat(node.topic).as("with fencing, nothing repeats").isEqualTo(distinct);
        }
        List<Received> changes = distinct.stream()
                .filter(record -> record.value() != null && record.headers().containsKey("cdc.position"))
                .toList();
        Set<Long> sent = changes.stream()
                .map(record ->
                        Long.parseLong(record.headers().get("cdc.position").substring(2, 18), 16))
                .collect(toSet());
        assertThat(changes.stream()
                        .map(record -> describe(
                                record.json().get("op").asInt(),
                                record.key(),
                                record.headers().get("cdc.routing"),
                                record.json().path("before").toString())))
                .containsExactlyElementsOf(shard.writes.stream()
                        .skip(firstSeqNo)
                        .filter(write -> sent.contains(write.seqNo()) || !(skipsUnchanged && isUnchanged(write)))
                        .flatMap(this::expectedFor)
                        .toList());
        assertThat(appliedTopic()).isEqualTo(documents());
        distinct.stream()
                .filter(record -> record.headers().containsKey("cdc.version"))
                .collect(groupingBy(
                        record -> record.headers().get("cdc.id"),
                        mapping(record -> Long.valueOf(record.headers().get("cdc.version")), toList())))
                .forEach((id, versions) ->
                        assertThat(versions).as("no step back in " + id).isSorted());

        capture.close();
        while (node.runTask()) {
            // The last run of the shipper lets go of what it holds.
        }
        assertThat(shard.openViews).isZero();
        assertThat(node.budget.tryReserve(budgetBytes))
                .as("all memory is given back")
                .isTrue();
        assertThat(node.budget.tryReserve(1)).as("and no more").isFalse();
    }

    /** What a consumer has that applies the topic by key. */
    Map<String, String> appliedTopic() {
        Map<String, String> applied = new HashMap<>();
        for (Received record : Received.withoutRepeats(node.topic)) {
            boolean gone = record.value() == null || record.json().get("op").asInt() == 0;
            applied.put(record.key(), gone ? null : record.json().get("content").toString());
        }
        applied.values().removeIf(Objects::isNull);
        return applied;
    }

    Map<String, String> documents() {
        return shard.documents(shard.writes.size()).values().stream().collect(toMap(this::keyOf, Write::source));
    }

    Stream<String> expectedFor(Write write) {
        Write old = write.replaced();
        boolean same = old != null
                && write.source() != null
                && keyOf(old).equals(keyOf(write))
                && Objects.equals(old.routing(), write.routing());
        List<String> records = new ArrayList<>();
        if (old != null && !same) {
            records.add(describe(0, keyOf(old), old.routing(), sendsBefore ? old.source() : ""));
        }
        if (write.source() != null) {
            records.add(describe(
                    same ? 2 : 1, keyOf(write), write.routing(), !sendsBefore ? "" : same ? old.source() : "null"));
        }
        return records.stream();
    }

    String keyOf(Write write) {
        String sku = keyed ? Json.parse(write.source()).path("sku").asText(null) : null;
        if (sku != null) {
            return sku;
        }
        return write.routing() == null
                ? write.id()
                : "{\"_id\":\"%s\",\"_routing\":\"%s\"}".formatted(write.id(), write.routing());
    }

    static boolean isUnchanged(Write write) {
        Write old = write.replaced();
        return old != null && old.source().equals(write.source()) && Objects.equals(old.routing(), write.routing());
    }

    static String describe(int op, String key, String routing, String before) {
        return op + " " + key + " " + routing + " " + before;
    }
}
