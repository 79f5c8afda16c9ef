package io.tailrace.es.process;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.testkit.Distribution;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Previous versions are kept for as long as a change needs them, and no longer. */
class RetentionIT extends SharedServers {
    private static final String SHORT_LEASES = "soft_deletes.retention_lease.period";

    @Test
    void oldVersionsOutlastMergesAndARestartAndGoOnceTheyAreDelivered() {
        TestIndex index = capturedIndex(1, "cdc.pk.column", "n", SHORT_LEASES, "8s");
        Ledger ledger = new Ledger(index);
        ledger.overwrite(300);
        index.delivered();
        index.mergeAwayHistory();
        index.set("cdc.paused", true);
        ledger.overwrite(300);
        index.mergeAwayHistory();
        index.reopen();
        long merges = merges(index);
        rest.post(index.path("/_forcemerge?only_expunge_deletes"), "");
        index.mergeAwayHistory();
        assertThat(index.historySize()).isEqualTo(300);
        assertThat(merges(index))
                .as("no merge runs for the sake of what it must keep")
                .isEqualTo(merges);
        index.eventually(
                "they are measured", () -> index.stats().get("retained_bytes").asLong() > 0);

        index.set("cdc.paused", false);
        assertThat(index.summaries().subList(300, 304))
                .map(summary -> summary.substring(0, summary.indexOf(" {")))
                .containsExactly("1 0", "301 1", "2 0", "302 1");
        assertThat(index.delivered()).hasSize(900);
        rest.delete(index.path("/_doc/0"));
        index.eventually("the old versions and the tombstone are gone", () -> {
            index.mergeAwayHistory();
            return index.historySize() == 0;
        });
    }

    private long merges(TestIndex index) {
        return rest.get(index.path("/_stats/merge"))
                .at("/_all/primaries/merges/total")
                .asLong();
    }

    @Test
    void aDeletedVersionThatOutlivesItsTombstoneDoesNotPassForThePreviousOne() {
        // Few enough of the first segment's documents die that no merge would drop them.
        TestIndex before = withOneLargeSegment();
        TestIndex during = withOneLargeSegment();
        before.set("cdc.enabled", false);
        before.awaitLease(false);
        for (TestIndex index : List.of(before, during)) {
            rest.delete(index.path("/_doc/0"));
            index.flush();
        }
        // A short time of capture moves Elasticsearch's own leases on, which they would do by themselves in 30 seconds.
        before.set("cdc.enabled", true);
        before.letHistoryGo();
        before.set("cdc.enabled", false);
        before.awaitLease(false);
        before.eventually("the tombstone is gone, and the version is not", () -> expunge(before) == 1);
        before.set("cdc.enabled", true, "cdc.paused", true);
        during.delivered();
        during.letHistoryGo();
        assertThat(expunge(during)).isEqualTo(2);
        during.set("cdc.paused", true);

        for (TestIndex index : List.of(before, during)) {
            index.put("0?version_type=external&version=9", "{\"n\":\"again\"}");
        }
        during.reopen();
        before.put("1?version_type=external&version=9", "{\"n\":2}");
        for (TestIndex index : List.of(before, during)) {
            index.set("cdc.paused", false);
        }
        assertThat(before.summaries().stream().skip(100)).containsExactly("again 1 {\"n\":\"again\"}", "2 2 {\"n\":2}");
        assertThat(during.summaries().stream().skip(100))
                .containsExactly("1 0 {\"n\":\"1\"}", "again 1 {\"n\":\"again\"}");
    }

    @Test
    @Tag("long")
    @Tag("majors")
    void afterARestartAVersionThatWasDeletedBeforeCaptureDoesNotTakeItsKeyFromAnotherDocument() {
        TestIndex index = withOneLargeSegment();
        // An earlier time of capture must not count as this one.
        rest.delete(index.path("/_doc/0"));
        index.delivered();
        index.set("cdc.enabled", false);
        index.awaitLease(false);
        rest.delete(index.path("/_doc/1"));
        index.eventually("the tombstones are gone, and the versions are not", () -> expunge(index) == 2);
        index.set("cdc.enabled", true, "cdc.paused", true);
        index.awaitLease(true);
        rest.post(index.path("/_cdc/accept"), "");
        index.eventually(
                "the time without capture is accepted",
                () -> !index.stats().path("out_of_step_reason").asText().contains("disabled"));
        index.put("heir", "{\"n\":1}");
        index.put("0?version_type=external&version=9", "{\"n\":\"a\"}");
        index.put("1?version_type=external&version=9", "{\"n\":\"b\"}");
        index.put("1?version_type=external&version=10", "{\"n\":\"b\"}");
        index.put("2?version_type=external&version=9", "{\"n\":\"c\"}");
        index.reopen();
        index.set("cdc.paused", false);

        if (stampsDeletions()) {
            assertThat(index.summaries().stream().skip(101))
                    .map(summary -> summary.substring(0, summary.indexOf(" {")))
                    .containsExactly("1 1", "a 1", "b 1", "b 2", "3 0", "c 1");
            index.awaitState("streaming");
        } else {
            assertThat(index.awaitOutOfStep()).contains("ambiguous");
        }
    }

    @Test
    @Tag("long")
    @Tag("majors")
    void afterACrashAnInsertOverAVersionThatWasDeletedBeforeCaptureIsNoUpdate() {
        TestIndex index = capturedIndex(1, "cdc.enabled", false, "cdc.paused", true, SHORT_LEASES, "8s");
        new Ledger(index).overwrite(100);
        index.flush();
        List.of("0", "1").forEach(id -> rest.delete(index.path("/_doc/" + id)));
        index.eventually("the tombstones are gone, and the versions are not", () -> expunge(index) == 2);
        index.reopen();
        index.set("cdc.enabled", true);
        index.awaitLease(true);
        // The first two writes are in a Lucene commit, and the others only in the translog.
        index.put("0?version_type=external&version=2", "{}");
        index.put("2?version_type=external&version=2", "{}");
        index.flush();
        index.put("1?version_type=external&version=9", "{}");
        index.put("3?version_type=external&version=9", "{}");
        node.process().kill();
        node.start();
        rest.get("/_cluster/health/" + index.name() + "?wait_for_status=green&timeout=120s");
        index.reopen();
        index.set("cdc.paused", false);

        assertThat(index.delivered())
                .extracting(record -> record.key() + record.headers().get("cdc.op"))
                .isEqualTo(stampsDeletions() ? List.of("0c", "2u", "1c", "3u") : List.of("0r", "2r", "1r", "3r"));
        index.awaitState("streaming");
    }

    private static boolean stampsDeletions() {
        Distribution version = Distribution.underTest();
        return version.major() != 8 || version.isAtLeast(8, 16);
    }

    @Test
    void aDeleteThatKeepsVersionOneIsSentAfterARestartAndAnyDoubtIsReported() {
        TestIndex index = capturedIndex(1, "cdc.enabled", false, "cdc.pk.column", "n", "cdc.paused", true);
        index.put("1", "{\"n\":\"a\"}");
        index.set("cdc.enabled", true);
        index.awaitLease(true);
        rest.delete(index.path("/_doc/1?version_type=external_gte&version=1"));
        index.reopen();
        index.set("cdc.paused", false);
        assertThat(index.summaries()).containsExactly("a 0 {\"n\":\"a\"}");
        if (stampsDeletions()) {
            index.awaitState("streaming");
        } else {
            assertThat(index.awaitOutOfStep()).contains("ambiguous");
        }
    }

    @Test
    void afterAShrinkOneShardsTombstoneDoesNotHideAnothersDocument() {
        setCluster("capture.buffer.size", 0);
        TestIndex original = capturedIndex(1, "number_of_shards", 2, "cdc.enabled", false, "cdc.pk.column", "n");
        String elsewhere = Stream.of("b", "c", "d", "e", "f", "g", "h")
                .filter(routing -> shardOf(original, routing) != shardOf(original, "a"))
                .findFirst()
                .orElseThrow();
        // With these, too few documents are dead for the new shard to merge what it has just sampled.
        new Ledger(original).overwrite(100);
        for (String id : List.of("moved", "twice", "unsampled")) {
            original.put(id + "?routing=a", "{\"n\":\"" + id + " a\"}");
            original.put(id + "?routing=" + elsewhere, "{\"n\":\"" + id + " b\"}");
        }
        rest.delete(original.path("/_doc/moved?routing=a"));
        rest.post(original.path("/_refresh"), "");
        assertThat(rest.get(original.path("/_count")).get("count").asInt()).isEqualTo(105);
        original.set("blocks.write", true);
        TestIndex shrunk = new TestIndex(rest, kafka, newName());
        kafka.createTopic(shrunk.name(), 1);
        rest.post(original.path("/_shrink/" + shrunk.name()), """
                {"settings":{"index.blocks.write":null,"index.number_of_replicas":0,
                 "index.cdc.enabled":true,"index.cdc.topic":"%s"}}""".formatted(shrunk.name()));
        rest.delete(shrunk.path("/_doc/moved?routing=" + elsewhere));
        assertThat(shrunk.summaries()).containsExactly("moved b 0 {\"n\":\"moved b\"}");
        shrunk.awaitState("streaming");

        rest.delete(shrunk.path("/_doc/twice?routing=a"));
        assertThat(shrunk.awaitOutOfStep()).contains("ambiguous");
        shrunk.delivered();
        rest.post(shrunk.path("/_cdc/accept"), "");
        shrunk.awaitState("streaming");

        shrunk.set("cdc.paused", true);
        rest.delete(shrunk.path("/_doc/unsampled?routing=a"));
        shrunk.reopen();
        shrunk.set("cdc.paused", false);
        assertThat(shrunk.awaitOutOfStep()).contains("ambiguous");
    }

    private int shardOf(TestIndex index, String routing) {
        return rest.get(index.path("/_search_shards?routing=" + routing))
                .at("/shards/0/0/shard")
                .asInt();
    }

    @Test
    void aSegmentOfNothingButPreviousVersionsIsKeptAndReadAfterARestart() {
        List<String> modes = Distribution.underTest().isAtLeast(9, 1)
                ? List.of("points_and_doc_values", "doc_values_only")
                : List.of("");
        for (String mode : modes) {
            TestIndex index = mode.isEmpty()
                    ? capturedIndex(1, "cdc.pk.column", "n", SHORT_LEASES, "8s")
                    : capturedIndex(1, "cdc.pk.column", "n", SHORT_LEASES, "8s", "seq_no.index_options", mode);
            index.put("1", "{\"n\":\"a\"}");
            index.delivered();
            index.letHistoryGo();
            index.set("cdc.paused", true);
            rest.delete(index.path("/_doc/1?refresh"));
            index.flush();
            index.reopen();
            index.set("cdc.paused", false);
            assertThat(index.summaries()).containsExactly("a 1 {\"n\":\"a\"}", "a 0 {\"n\":\"a\"}");
        }
    }

    private TestIndex withOneLargeSegment() {
        setCluster("capture.buffer.size", 0);
        TestIndex index = capturedIndex(1, "cdc.pk.column", "n", "cdc.paused", true, SHORT_LEASES, "8s");
        new Ledger(index).overwrite(100);
        index.set("cdc.paused", false);
        index.delivered();
        index.mergeAwayHistory();
        return index;
    }

    /** Merges the segments that are mostly dead, and returns how many dead documents are left. */
    private long expunge(TestIndex index) {
        index.flush();
        rest.post(index.path("/_forcemerge?only_expunge_deletes"), "");
        rest.post(index.path("/_refresh"), "");
        return index.historySize();
    }
}
