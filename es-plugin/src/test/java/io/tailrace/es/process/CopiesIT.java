package io.tailrace.es.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tailrace.testkit.Distribution;
import io.tailrace.testkit.ElasticsearchNode;
import io.tailrace.testkit.Json;
import io.tailrace.testkit.Received;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Clones, restores and rollovers, which give an index the settings of another. */
class CopiesIT extends SharedServers {
    private static final String DISABLED = "{\"settings\":{\"index.cdc.enabled\":false}}";

    @Test
    void aRestoreUnderAnotherNameHoldsItsChangesUntilItHasItsOwnTopic() {
        TestIndex original = capturedIndex(1, "cdc.snapshot.mode", "initial");
        original.put("1", "{\"v\":1}");
        Snapshots snapshots = Snapshots.take(original);
        rest.delete(original.path("/_doc/1"));
        TestIndex copy = new TestIndex(rest, kafka, newName());
        assertThat(snapshots.restoreAs(copy.name()).status()).isEqualTo(200);
        copy.put("2", "{}");
        copy.awaitState("held");
        copy.reopen();
        copy.awaitState("held");
        assertThat(copy.stats().get("error").asText()).contains(original.name(), "[index.cdc.copy.confirmed]");

        kafka.createTopic(copy.name(), 1);
        copy.set("cdc.topic", copy.name());
        assertThat(copy.summaries()).containsExactlyInAnyOrder("1 1 {\"v\":1}", "2 1 {}");
        copy.awaitState("streaming");
        assertThat(original.summaries()).containsExactly("1 1 {\"v\":1}", "1 0 {\"_id\":\"1\"}");
    }

    @Test
    @Tag("long")
    @Tag("majors")
    void aRestoreIntoAnotherClusterIsHeldUntilSomeoneConfirms() {
        TestIndex original = capturedIndex(1, "cdc.snapshot.mode", "initial");
        original.put("1", "{}");
        Snapshots here = Snapshots.take(original);
        rest.delete(original.path("/_doc/1"));
        List<String> sent = original.summaries();

        try (ElasticsearchNode other = anotherCluster()) {
            TestIndex sameName = new TestIndex(other.rest(), kafka, original.name());
            TestIndex renamed = new TestIndex(other.rest(), kafka, newName());
            Snapshots there = Snapshots.register(sameName);
            for (TestIndex copy : List.of(renamed, sameName)) {
                assertThat(there.restoreAs(copy.name()).status()).isEqualTo(200);
                copy.awaitState("held");
                copy.reopen();
                copy.awaitState("held");
                assertThat(copy.stats().get("error").asText())
                        .contains("another cluster", "[index.cdc.copy.confirmed]");
            }
            kafka.createTopic(renamed.name(), 1);
            renamed.set("cdc.topic", renamed.name());
            assertThat(renamed.summaries()).containsExactly("1 1 {}");
            renamed.awaitState("streaming");
            assertThat(original.summaries()).isEqualTo(sent);

            sameName.set("cdc.copy.confirmed", sameName.name());
            assertThat(sameName.awaitOutOfStep()).contains("restored from a snapshot");
            original.awaitRecords(sent.size() + 1);
        }

        // In its own cluster, the original is known to be gone.
        rest.delete(original.path(""));
        assertThat(here.restoreAs(original.name()).status()).isEqualTo(200);
        original.awaitOutOfStep();
        rest.delete(original.path(""));
        TestIndex heir = new TestIndex(rest, kafka, newName());
        assertThat(here.restoreAs(heir.name()).status()).isEqualTo(200);
        heir.awaitOutOfStep();
    }

    @Test
    @Tag("long")
    @Tag("majors")
    void aClusterThatIsRefreshedFromAnothersSnapshotsNeverWritesToItsTopic() {
        TestIndex original = capturedIndex(1, "cdc.snapshot.mode", "initial");
        // It may have been a copy once itself.
        original.set("cdc.copy.confirmed", original.name());
        original.put("1", "{}");
        Snapshots.take(original);
        rest.delete(original.path("/_doc/1"));
        original.delivered();
        int sent = original.readAll().size();

        try (ElasticsearchNode other = anotherCluster()) {
            TestIndex copy = new TestIndex(other.rest(), kafka, original.name());
            Snapshots there = Snapshots.register(copy);
            other.rest().put(copy.path(""), "");
            for (int refresh = 0; refresh < 2; refresh++) {
                other.rest().delete(copy.path(""));
                assertThat(there.restoreAs(copy.name()).status()).isEqualTo(200);
                copy.awaitState("held");
            }
            assertThat(there.restoreInPlace().status()).isEqualTo(200);
            copy.awaitState("held");
            copy.set("cdc.enabled", false);
            copy.awaitLease(false);
            copy.set("cdc.enabled", true);
            copy.awaitState("held");

            TestIndex next = rolledOver(copy);
            next.put("2", "{}");
            next.awaitState("held");

            // A topic that was chosen in this cluster lasts through the next refresh.
            TestIndex own = new TestIndex(other.rest(), kafka, newName());
            kafka.createTopic(own.name(), 1);
            copy.set("cdc.topic", own.name());
            copy.delivered();
            assertThat(there.restoreInPlace().status()).isEqualTo(200);
            copy.awaitOutOfStep();
            copy.put("3", "{}");
            copy.delivered();
            assertThat(own.readAll()).map(Received::key).contains("3");
            assertThat(original.readAll()).hasSize(sent);

            // A confirmation makes the topic this cluster's own, also for the index that comes next.
            next.set("cdc.copy.confirmed", next.name());
            rolledOver(next).put("4", "{}");
            assertThat(original.awaitRecords(4)).map(Received::key).contains("2", "4");
        }
    }

    @Test
    void settingTheTopicThatAnIndexHasFromAnotherClusterDoesNotEndItsHold() {
        TestIndex index = capturedIndex(1, "cdc.cluster.uuid", "another");
        index.set("cdc.topic", index.name());
        index.reopen();
        index.put("1", "{}");
        index.awaitState("held");
        assertThat(index.stats().get("error").asText()).contains("another cluster");
    }

    private ElasticsearchNode anotherCluster() {
        return ElasticsearchNode.startSingle(Map.of(
                "path.repo", node.home().resolve("snapshots").toString(),
                "indices.cdc.bootstrap.servers", kafka.address()));
    }

    private TestIndex rolledOver(TestIndex index) {
        String alias = newName();
        TestIndex next = new TestIndex(index.rest(), kafka, newName());
        index.rest().put(index.path("/_alias/" + alias), "");
        index.rest().post("/" + alias + "/_rollover/" + next.name(), "");
        return next;
    }

    @Test
    @Tag("long")
    @Tag("majors")
    void aSnapshotThatDoesNotNameItsClusterIsHeldUntilSomeoneConfirms() {
        TestIndex index = capturedIndex(1);
        index.set("cdc.cluster.uuid", null);
        Snapshots snapshots = Snapshots.take(index);
        assertThat(snapshots.restoreInPlace().status()).isEqualTo(200);
        index.awaitState("held");
        index.set("cdc.copy.confirmed", index.name());
        index.awaitOutOfStep();

        assertThat(snapshots.restoreInPlace().status()).isEqualTo(200);
        index.awaitOutOfStep();
    }

    @Test
    @Tag("long")
    @Tag("majors")
    void aHeldCloneIsStillHeldAfterItIsRestored() {
        TestIndex original = capturedIndex(1, "cdc.snapshot.mode", "initial");
        original.put("1", "{}");
        TestIndex clone = cloneOf(original);
        clone.awaitState("held");
        Snapshots snapshots = Snapshots.take(clone);
        original.set("blocks.write", null);
        rest.delete(original.path("/_doc/1"));
        original.delivered();

        assertThat(snapshots.restoreInPlace().status()).isEqualTo(200);
        clone.awaitState("held");
        rest.delete(clone.path(""));
        assertThat(snapshots.restoreAs(clone.name()).status()).isEqualTo(200);
        clone.awaitState("held");
        assertThat(original.readAll()).hasSize(2);

        clone.set("cdc.copy.confirmed", clone.name());
        assertThat(clone.awaitOutOfStep()).contains("restored from a snapshot");
    }

    @Test
    @Tag("long")
    @Tag("majors")
    void aDeletedIndexThatIsRestoredDoesNotWriteOverTheCopyThatTookItsPlace() {
        TestIndex original = capturedIndex(1, "cdc.snapshot.mode", "initial");
        original.put("1", "{}");
        Snapshots snapshots = Snapshots.take(original);
        TestIndex heir = cloneOf(original);
        rest.delete(original.path(""));
        heir.awaitState("streaming");
        rest.delete(heir.path("/_doc/1"));
        heir.delivered();
        int sent = original.readAll().size();

        assertThat(snapshots.restoreAs(original.name()).status()).isEqualTo(200);
        original.awaitState("held");
        assertThat(original.readAll()).hasSize(sent);
        rest.delete(heir.path(""));
        original.awaitOutOfStep();
    }

    @Test
    void aCloneTakesTheTopicOverWhenItsOriginalsAreGone() {
        TestIndex original = capturedIndex(1);
        original.put("1", "{}");
        TestIndex clone = cloneOf(original);
        clone.awaitState("held");
        TestIndex second = cloneOf(clone);
        second.put("2", "{}");
        second.awaitState("held");
        rest.delete(clone.path(""));
        second.reopen();
        second.awaitState("held");
        assertThat(original.summaries()).containsExactly("1 1 {}");

        rest.delete(original.path(""));
        second.awaitState("streaming");
        assertThat(original.awaitRecords(2)).map(Received::key).containsExactly("1", "2");
    }

    @Test
    void aCloneWhoseOriginalWentOnIsOutOfStepOnceItTakesOver() {
        TestIndex original = capturedIndex(1);
        TestIndex clone = cloneOf(original);
        clone.awaitState("held");
        original.set("blocks.write", null);
        original.put("later", "{}");
        original.delivered();
        rest.delete(original.path(""));
        assertThat(clone.awaitOutOfStep()).contains("its original could still be written to");
    }

    @Test
    void aCloneThatIsConfirmedOrHasItsOwnTopicStreams() {
        TestIndex original = capturedIndex(1);
        TestIndex confirmed = cloneOf(original);
        confirmed.put("1", "{}");
        confirmed.awaitState("held");
        confirmed.set("cdc.copy.confirmed", confirmed.name());
        assertThat(original.awaitRecords(1)).map(Received::key).containsExactly("1");
        confirmed.awaitState("streaming");
        TestIndex unwanted = cloneOf(confirmed);
        unwanted.put("2", "{}");
        unwanted.awaitState("held");
        unwanted.set("cdc.enabled", false);
        unwanted.awaitLease(false);
        unwanted.set("cdc.enabled", true);
        unwanted.put("3", "{}");
        unwanted.awaitState("held");
        unwanted.set("cdc.enabled", false);
        unwanted.awaitLease(false);
        assertThat(original.readAll()).hasSize(1);
        cloneOf(original, "cdc.topic", "elsewhere").awaitState("streaming");
    }

    @Test
    void ofTwoCopiesNeitherTakesOverUntilTheOtherIsGone() {
        TestIndex original = capturedIndex(1);
        TestIndex first = cloneOf(original);
        TestIndex second = cloneOf(original);
        first.put("1", "{}");
        second.put("2", "{}");
        rest.delete(original.path(""));
        for (TestIndex copy : List.of(first, second)) {
            copy.reopen();
            copy.awaitState("held");
        }
        first.set("cdc.enabled", false);
        second.awaitState("streaming");
        assertThat(original.awaitRecords(1)).map(Received::key).containsExactly("2");
    }

    @Test
    void aRestoreHasItsOwnTopicOnlyIfItsRequestGaveIt() {
        TestIndex original = capturedIndex(1, "cdc.snapshot.mode", "initial");
        original.put("1", "{}");
        Snapshots snapshots = Snapshots.take(original);
        original.delivered();
        original.set("cdc.topic", "moved");
        TestIndex inherited = new TestIndex(rest, kafka, newName());
        snapshots.restoreAs(inherited.name());
        inherited.awaitState("held");
        inherited.set("cdc.enabled", false);

        TestIndex own = new TestIndex(rest, kafka, newName());
        kafka.createTopic(own.name(), 1);
        snapshots.restoreAs(own.name(), "cdc.topic", own.name());
        assertThat(own.awaitRecords(1)).map(Received::key).containsExactly("1");
        own.awaitState("streaming");
        assertThat(original.readAll()).hasSize(1);
    }

    @Test
    void aRestoredCopyGetsTheRecordSettingsThatItsOriginalHasNow() {
        TestIndex original = capturedIndex(1);
        Snapshots snapshots = Snapshots.take(original);
        original.set("cdc.exclude.columns", "ssn", "cdc.pk.column", "sku", "cdc.paused", true);
        TestIndex copy = new TestIndex(rest, kafka, newName());
        assertThat(snapshots.restoreAs(copy.name()).status()).isEqualTo(200);
        copy.put("1", "{\"sku\":7,\"ssn\":1}");
        rest.delete(original.path(""));
        assertThat(original.awaitRecords(1)).map(RecordScenarios::summary).containsExactly("7 1 {\"sku\":7}");
    }

    @Test
    void soDoesAnIndexThatIsRestoredAfterItWasDeleted() {
        TestIndex index = capturedIndex(1);
        Snapshots snapshots = Snapshots.take(index);
        index.set("cdc.exclude.columns", "ssn");
        rest.delete(index.path(""));
        assertThat(snapshots.restoreAs(index.name()).status()).isEqualTo(200);
        index.put("1", "{\"sku\":7,\"ssn\":1}");
        assertThat(index.summaries()).containsExactly("1 1 {\"sku\":7}");
    }

    @Test
    void aCloneThatTakesTheTopicOverIsOutOfStepUnderAnotherKey() {
        TestIndex first = capturedIndex(1);
        TestIndex second = capturedIndex(1);
        TestIndex keyedAtOnce = cloneOf(first, "cdc.pk.column", "sku");
        TestIndex keyedLater = cloneOf(second);
        keyedAtOnce.awaitState("held");
        rest.delete("/" + first.name() + "," + second.name());
        keyedLater.awaitState("streaming");
        keyedLater.set("cdc.pk.column", "sku");
        for (TestIndex clone : List.of(keyedAtOnce, keyedLater)) {
            assertThat(clone.awaitOutOfStep()).contains("now keyed otherwise");
        }
    }

    @Test
    void theIndexThatAHeldCopyRollsOverToIsHeld() {
        TestIndex original = capturedIndex(1);
        TestIndex held = cloneOf(original);
        TestIndex next = rolledOver(rolledOver(held));
        next.put("1", "{}");
        next.awaitState("held");

        held.set("cdc.copy.confirmed", held.name());
        rolledOver(held).put("2", "{}");
        rolledOver(original).put("3", "{}");
        assertThat(original.awaitRecords(2)).map(Received::key).containsExactlyInAnyOrder("2", "3");
    }

    private TestIndex cloneOf(TestIndex original, Object... settings) {
        original.set("blocks.write", true);
        TestIndex clone = new TestIndex(rest, kafka, newName());
        Map<String, Object> own = CdcSettings.mapOf("index.", settings);
        own.put("index.blocks.write", null);
        own.put("index.number_of_replicas", 0);
        rest.post(original.path("/_clone/" + clone.name()), Json.write(Map.of("settings", own)));
        return clone;
    }

    @Test
    void aRestoreInPlaceIsOutOfStepUntilABackfillHasFilledANewTopic() {
        TestIndex index = capturedIndex(1);
        index.put("kept", "{}");
        Snapshots snapshots = Snapshots.take(index);
        index.put("undone", "{}");
        index.awaitRecords(2);
        index.eventually(
                "it is acknowledged", () -> index.stats().get("lag_operations").asInt() == 0);
        assertThat(snapshots.restoreInPlace().status()).isEqualTo(200);
        assertThat(index.awaitOutOfStep()).contains("restored from a snapshot", "_cdc/snapshot", "_cdc/accept");

        // This leaves the undone document in the topic.
        rest.post(index.path("/_cdc/snapshot"), "");
        index.awaitRecords(3);
        index.reopen();
        index.awaitOutOfStep();

        TestIndex fresh = new TestIndex(rest, kafka, newName());
        kafka.createTopic(fresh.name(), 1);
        index.set("cdc.topic", fresh.name());
        rest.post(index.path("/_cdc/snapshot"), "");
        index.awaitState("streaming");
        assertThat(fresh.readAll()).map(Received::key).containsOnly("kept");
    }

    @Test
    void aRestoreFromBeforeCaptureWasEnabledDoesNotEndIt() {
        String name = newName();
        kafka.createTopic(name, 1);
        rest.put("/" + name, "{\"settings\":{\"number_of_replicas\":0}}");
        TestIndex index = new TestIndex(rest, kafka, name);
        Snapshots snapshots = Snapshots.take(index);
        index.set("cdc.enabled", true, "cdc.topic", name, "cdc.exclude.columns", "secret");
        index.awaitState("streaming");
        assertThat(snapshots.restoreInPlace().status()).isEqualTo(200);
        assertThat(index.awaitOutOfStep()).contains("restored from a snapshot");
        index.put("1", "{\"secret\":1}");
        assertThat(index.summaries()).containsExactly("1 1 {}");

        rest.post(index.path("/_cdc/accept"), "");
        index.awaitState("streaming");
    }

    @Test
    void aRestoreInPlaceKeepsTodaysCaptureSettingsApartFromThoseInItsRequest() {
        TestIndex index = capturedIndex(1, "cdc.enabled", false, "cdc.include.columns", "a,b", "cdc.pk.column", "a");
        Snapshots snapshots = Snapshots.take(index);
        index.set("cdc.enabled", true, "cdc.include.columns", "a", "cdc.pk.column", null);
        index.awaitState("streaming");
        TestIndex fresh = new TestIndex(rest, kafka, newName());
        kafka.createTopic(fresh.name(), 1);
        assertThat(snapshots.restoreInPlace("cdc.topic", fresh.name()).status()).isEqualTo(200);
        index.awaitOutOfStep();
        index.put("1", "{\"a\":7,\"b\":8}");
        assertThat(fresh.awaitRecords(1)).map(RecordScenarios::summary).containsExactly("1 1 {\"a\":7}");
    }

    @Test
    void aRestoreInPlaceKeepsSettingsThatTheSnapshotsMappingRulesOut() {
        TestIndex index = mappedIndex("{\"dynamic\":\"strict\"}", "cdc.enabled", false);
        Snapshots snapshots = Snapshots.take(index);
        rest.put(index.path("/_mapping"), "{\"properties\":{\"ssn\":{\"type\":\"long\"}}}");
        index.set("cdc.enabled", true, "cdc.exclude.columns", "ssn");
        assertThat(snapshots.restoreInPlace().status()).isEqualTo(200);
        index.put("1", "{}");
        index.awaitState("stopped");
        assertThat(index.stats().get("error").asText()).contains("[index.cdc.exclude.columns] cannot be [ssn]");
        index.set("cdc.exclude.columns", "ssn*");
        assertThat(index.summaries()).containsExactly("1 1 {}");
    }

    @Test
    void aReadOnlySnapshotFromBeforeCaptureGetsItsSettingsOnceTheBlockIsLifted() {
        TestIndex index = capturedIndex(1, "cdc.enabled", false, "blocks.read_only", true);
        Snapshots snapshots = Snapshots.take(index);
        index.set("blocks.read_only", false);
        index.set("cdc.enabled", true);
        assertThat(snapshots.restoreInPlace().status()).isEqualTo(200);
        index.set("blocks.read_only", false);
        assertThat(index.awaitOutOfStep()).contains("restored from a snapshot");
    }

    @Test
    void aRestoreInPlaceDoesNotStartCaptureAgain() {
        TestIndex index = capturedIndex(1, "cdc.snapshot.mode", "initial");
        index.put("1", "{}");
        Snapshots snapshots = Snapshots.take(index);
        index.set("cdc.enabled", false);
        index.awaitLease(false);
        assertThat(snapshots.restoreInPlace().status()).isEqualTo(200);
        index.eventually("capture has ended", () -> index.stats().isMissingNode());
        assertThat(index.readAll()).hasSize(1);
    }

    @Test
    void aShardWithNoCheckpointThatHasLostChangesStreamsOnAndIsOutOfStep() {
        TestIndex index = capturedIndex(1, "soft_deletes.retention_lease.period", "8s");
        index.put("1", "{}");
        index.mergeAwayHistory();
        index.set("cdc.enabled", false);
        index.awaitLease(false);
        rest.post(index.path("/_close?wait_for_active_shards=1"), "");
        index.set("cdc.enabled", true);
        rest.post(index.path("/_open"), "");
        assertThat(index.awaitOutOfStep()).contains("no checkpoint");
        index.put("2", "{}");
        assertThat(index.summaries()).containsExactly("1 1 {}", "2 1 {}");
    }

    @Test
    void captureThatWasEnabledOnAWriteAliasOutlastsItsRollovers() {
        String name = newName();
        rest.put("/" + name + "-000001", "{\"aliases\":{\"" + name + "\":{\"is_write_index\":true}}}");
        String template = "{\"index_patterns\":[\"%s-*\"],\"template\":%s}";
        rest.put("/_index_template/" + name, template.formatted(name, DISABLED));
        assertCarriedOver(name, template);
    }

    @Test
    void captureThatWasEnabledOnADataStreamOutlastsItsRollovers() {
        assumeTrue(Distribution.underTest().major() != 7, "the minimal distribution of 7.17 has no data streams");
        String name = newName();
        String template = "{\"index_patterns\":[\"%s\"],\"data_stream\":{},\"template\":%s}";
        rest.put("/_index_template/" + name, template.formatted(name, DISABLED));
        rest.put("/" + name + "/_create/0", "{\"@timestamp\":1}");
        assertThat(rest.send("PUT", "/" + name + "/_settings", "{\"cdc.enabled\":true,\"cdc.topic\":\"t\"}")
                        .body())
                .contains("would end at the next rollover", "index template [" + name + "]");
        rest.put("/_index_template/" + name, template.formatted(name, "{}"));
        TestIndex stream = assertCarriedOver(name, template);

        // The minimal distribution has no way to delete a data stream.
        stream.set("cdc.enabled", false);
        stream.eventually("capture has ended", () -> stream.stats().isMissingNode());
        rest.post(stream.path("/_rollover"), "");
        assertThat(rest.get(stream.path("/_settings")).findValuesAsText("enabled"))
                .containsOnly("false");
    }

    private TestIndex assertCarriedOver(String name, String template) {
        kafka.createTopic(name, 1);
        TestIndex target = new TestIndex(rest, kafka, name);
        target.set("cdc.enabled", true, "cdc.topic", name, "cdc.exclude.columns", "a,b");
        String document = "{\"@timestamp\":1,\"a\":1,\"b\":2,\"c\":3}";
        rest.post(target.path("/_rollover"), "");
        rest.put(target.path("/_create/1"), document);
        // A template's own list does not let out what was excluded before.
        rest.put(
                "/_index_template/" + name,
                template.formatted(name, "{\"settings\":{\"index.cdc.exclude.columns\":\"c\"}}"));
        rest.post(target.path("/_rollover"), "");
        rest.put(target.path("/_create/2"), document);
        assertThat(target.awaitRecords(2))
                .map(RecordScenarios::summary)
                .containsExactlyInAnyOrder("1 1 {\"@timestamp\":1,\"c\":3}", "2 1 {\"@timestamp\":1}");
        return target;
    }
}
