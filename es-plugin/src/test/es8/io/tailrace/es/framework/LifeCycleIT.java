package io.tailrace.es.framework;

import io.tailrace.testkit.Received;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.logging.log4j.Level;
import org.elasticsearch.action.ActionListener;
import org.elasticsearch.action.admin.indices.shrink.ResizeType;
import org.elasticsearch.action.index.IndexRequestBuilder;
import org.elasticsearch.action.support.PlainActionFuture;
import org.elasticsearch.action.support.SubscribableListener;
import org.elasticsearch.action.support.replication.ReplicationResponse;
import org.elasticsearch.common.settings.Settings;
import org.elasticsearch.index.VersionType;
import org.elasticsearch.index.seqno.RetentionLeaseBackgroundSyncAction;
import org.elasticsearch.index.seqno.RetentionLeaseSyncAction;
import org.elasticsearch.index.shard.IndexShard;
import org.elasticsearch.indices.recovery.PeerRecoveryTargetService;
import org.elasticsearch.script.Script;
import org.elasticsearch.script.ScriptType;
import org.elasticsearch.test.MockLog;
import org.elasticsearch.test.disruption.BlockClusterStateProcessing;
import org.elasticsearch.test.transport.MockTransportService;

/** Shards that move, close, restart, resize and fail, with capture held to the same records throughout. */
public class LifeCycleIT extends CaptureTestCase {
    private static final String CAPTURE_LOG = "io.tailrace.es.internal.";

    public void testScriptedUpdatesAndUpserts() {
        String index = newName();
        kafka.createTopic(index, 1);
        create(index, captured(index, 1));
        client().prepareUpdate(index, "a")
                .setScript(script("increment"))
                .setUpsert("n", 10)
                .get();
        client().prepareUpdate(index, "a").setScript(script("increment")).get();
        client().prepareUpdate(index, "a").setScript(script("noop")).get();
        client().prepareUpdate(index, "b")
                .setScript(script("increment"))
                .setUpsert("n", 20)
                .setScriptedUpsert(true)
                .get();
        client().prepareUpdate(index, "a").setScript(script("delete")).get();

        assertRecords(index, "1 a", "2 a", "1 b", "0 a");
        assertEquals(
                List.of("{\"n\":10}", "{\"n\":11}", "{\"n\":21}", "{\"_id\":\"a\"}"),
                awaitRecords(index, 4).stream()
                        .map(record -> record.json().get("content").toString())
                        .toList());
    }

    private static Script script(String name) {
        return new Script(ScriptType.INLINE, Scripts.NAME, name, Map.of());
    }

    public void testAWriteIsHeldBackUntilEveryCopyHasIt() throws Exception {
        String index = newName();
        kafka.createTopic(index, 1);
        create(index, captured(index, 1));
        write(index, "a");
        awaitCheckpoint(index, "next=1");
        // A second index through the same node and partition shows when the first has had its chance.
        String witness = newName();
        String primaryNode = nodeOf(primary(index));
        create(witness, captured(index, 0).put("index.routing.allocation.require._name", primaryNode));

        ActionListener<Void> release = holdRequests(primaryNode, "indices:data/write/bulk[s][r]");
        var pending = client(primaryNode)
                .prepareIndex(index)
                .setId("b")
                .setSource("x", 1)
                .execute();
        assertBusy(() -> assertEquals(1, primary(index).getLocalCheckpoint()));
        // A change of settings wakes capture, as anything else might.
        set(index, "index.cdc.alias", "woken");
        write(witness, "witness");
        awaitCheckpoint(witness, "next=1");
        assertRecords(index, "1 a", "1 witness");

        release.onResponse(null);
        pending.actionGet();
        assertRecords(index, "1 a", "1 witness", "1 b");
    }

    public void testAWriteInFlightWhenCaptureIsEnabledIsDelivered() throws Exception {
        assertWriteInFlight("during", write -> write, "c");
    }

    /** Nothing shows any more whether this write replaced the document, or an earlier delete did. */
    public void testAWriteInFlightThatMayBeAnInsertOrAnUpdateIsSentAsARead() throws Exception {
        assertWriteInFlight(
                "before", write -> write.setVersionType(VersionType.EXTERNAL).setVersion(2), "r");
    }

    private void assertWriteInFlight(String id, UnaryOperator<IndexRequestBuilder> versioning, String op)
            throws Exception {
        String index = newName();
        kafka.createTopic(index, 1);
        create(index, captured(index, 1).put("index.cdc.enabled", false));
        write(index, "before");

        String primaryNode = nodeOf(primary(index));
        ActionListener<Void> release = holdRequests(primaryNode, "indices:data/write/bulk[s][r]");
        var pending = versioning
                .apply(client(primaryNode).prepareIndex(index))
                .setId(id)
                .setSource("x", 1)
                .execute();
        assertBusy(() -> assertEquals(1, primary(index).getLocalCheckpoint()));
        primary(index).refresh("test");
        set(index, "index.cdc.enabled", true);
        release.onResponse(null);
        pending.actionGet();

        assertRecords(index, "1 " + id);
        assertEquals(op, awaitRecords(index, 1).get(0).headers().get("cdc.op"));
    }

    public void testAReplicaThatHeardOfCaptureLateSendsItsFirstDeleteAfterARestart() throws Exception {
        String index = newName();
        String master = internalCluster().getMasterName();
        create(
                index,
                captured(index, 0)
                        .put("index.cdc.enabled", false)
                        .put("index.routing.allocation.exclude._name", master));
        updateIndexSettings(
                Settings.builder()
                        .putNull("index.routing.allocation.exclude._name")
                        .put("index.number_of_replicas", 1),
                index);
        ensureGreen(index);
        write(index, "deleted", "kept");
        IndexShard first = primary(index);
        String firstNode = nodeOf(first);

        // The replica is on the master, which is the last to apply a cluster state. It gets no lease either.
        var leases = holdRequests(
                firstNode,
                RetentionLeaseSyncAction.ACTION_NAME + "[r]",
                RetentionLeaseBackgroundSyncAction.ACTION_NAME + "[r]");
        var lag = new BlockClusterStateProcessing(master, random());
        setDisruptionScheme(lag);
        lag.startDisrupting();
        var enabling = client(master)
                .admin()
                .indices()
                .prepareUpdateSettings(index)
                .setSettings(Map.of("index.cdc.enabled", true))
                .execute();
        assertBusy(() -> assertTrue(first.getRetentionLeases().contains(LEASE)));
        client(firstNode).prepareDelete(index, "deleted").get();
        internalCluster().clearDisruptionScheme(false);
        leases.onResponse(null);
        enabling.actionGet();
        awaitCheckpoint(index, "all-copies-from=3");

        first.failShard("test", null);
        assertBusy(() -> assertTrue(copies(index).stream()
                .anyMatch(copy -> copy.routingEntry().primary() && nodeOf(copy).equals(master))));
        set(index, "index.number_of_replicas", 0);
        ensureGreen(index);
        indicesAdmin().prepareClose(index).get();
        indicesAdmin().prepareOpen(index).get();
        ensureGreen(index);
        write(index, "later");
        kafka.createTopic(index, 1);

        assertRecords(index, "0 deleted", "1 later");
    }

    public void testReplicasLearnThatTheShardIsOutOfStepWithoutTheBackgroundSync() throws Exception {
        String index = newName();
        kafka.createTopic(index, 1);
        create(index, captured(index, 1));
        write(index, "a");
        awaitCheckpoint(index, "next=1");

        ActionListener<Void> release =
                holdRequests(nodeOf(primary(index)), RetentionLeaseBackgroundSyncAction.ACTION_NAME + "[r]");
        try {
            set(index, "index.cdc.pk.column", "sku");
            awaitCheckpoint(index, "out-of-step=key_changed");
            assertBusy(() -> copies(index)
                    .forEach(copy -> assertFalse(copy.getRetentionLeases().contains(LEASE + "-sync"))));
        } finally {
            release.onResponse(null);
        }
    }

    /** Delays a node's outgoing requests of these actions until the returned listener is called. */
    private static ActionListener<Void> holdRequests(String node, String... heldActions) {
        var released = new SubscribableListener<Void>();
        MockTransportService.getInstance(node).addSendBehavior((connection, id, action, request, options) -> {
            if (List.of(heldActions).contains(action)) {
                request.mustIncRef();
                released.addListener(ActionListener.releaseAfter(
                        ActionListener.wrap(
                                unused -> connection.sendRequest(id, action, request, options), e -> fail(e)),
                        request::decRef));
            } else {
                connection.sendRequest(id, action, request, options);
            }
        });
        return ActionListener.runAfter(released, MockTransportService.getInstance(node)::clearAllRules);
    }

    public void testAPromotedReplicaKnowsTheDeletesBeforeItsCheckpoint() throws Exception {
        String index = newName();
        kafka.createTopic(index, 1);
        create(index, captured(index, 1));
        write(index, "a", "b");
        client().prepareDelete(index, "a").get();
        client().prepareDelete(index, "b").get();
        awaitCheckpoint(index, "next=4");
        String later = newName();
        set(index, "index.cdc.topic", later);
        write(index, "a", "a");
        client().prepareDelete(index, "b").get();
        write(index, "b");
        mergeAwayHistory(index);

        internalCluster().restartNode(nodeOf(primary(index)));
        ensureGreen(index);
        kafka.createTopic(later, 1);
        assertRecords(later, "1 a", "2 a", "1 b");
    }

    public void testADeliveredDeleteHoldsNoHistory() throws Exception {
        String index = newName();
        kafka.createTopic(index, 1);
        create(index, captured(index, 0));
        write(index, "a");
        client().prepareDelete(index, "a").get();
        awaitCheckpoint(index, "next=2");
        assertBusy(
                () -> assertEquals(
                        2, primary(index).getRetentionLeases().get(LEASE).retainingSequenceNumber()),
                30,
                TimeUnit.SECONDS);
    }

    public void testCaptureIsEnabledWhileACopyIsRecovering() throws Exception {
        String index = newName();
        create(index, captured(index, 0).put("index.cdc.enabled", false));
        write(index, "before");
        String primaryNode = nodeOf(primary(index));
        ActionListener<Void> release = holdRequests(primaryNode, PeerRecoveryTargetService.Actions.CLEAN_FILES);
        set(index, "index.number_of_replicas", 1);
        assertBusy(() -> assertEquals(2, copies(index).size()));
        set(index, "index.cdc.enabled", true);
        write(index, "a", "a", "a");
        flush(index);
        release.onResponse(null);
        ensureGreen(index);
        mergeAwayHistory(index);

        internalCluster().restartNode(primaryNode);
        ensureGreen(index);
        kafka.createTopic(index, 1);
        assertRecords(index, "1 a", "2 a", "2 a");
    }

    public void testABacklogWaitsInAClosedIndexThatMovesAndOutlastsItsLease() throws Exception {
        String index = newName();
        create(index, captured(index, 0).put("index.soft_deletes.retention_lease.period", "3s"));
        write(index, "a", "a", "b");
        awaitCheckpoint(index, "next=0");
        String firstNode = nodeOf(primary(index));
        indicesAdmin().prepareClose(index).get();
        set(index, "index.routing.allocation.exclude._name", firstNode);
        assertBusy(() -> assertNotEquals(firstNode, nodeOf(primary(index))));
        ensureGreen(index);
        long renewedAt = primary(index).getRetentionLeases().get(LEASE).timestamp();
        assertBusy(() -> assertTrue(System.currentTimeMillis() > renewedAt + 3500));

        indicesAdmin().prepareOpen(index).get();
        ensureGreen(index);
        mergeAwayHistory(index);
        kafka.createTopic(index, 1);
        assertRecords(index, "1 a", "2 a", "1 b");
    }

    public void testADisabledIndexDrainsAfterAFailoverAndThenLetsGo() throws Exception {
        String index = newName();
        create(index, captured(index, 1));
        write(index, "on");
        set(index, "index.cdc.enabled", false);
        write(index, "off");
        awaitCheckpoint(index, "next=0 last=0");

        internalCluster().restartNode(nodeOf(primary(index)));
        ensureGreen(index);
        kafka.createTopic(index, 1);
        awaitNoLease(index);
        assertRecords(index, "1 on");
    }

    public void testAResizedIndexSendsOnlyItsOwnWrites() {
        for (ResizeType type : ResizeType.values()) {
            String source = newName();
            String target = newName();
            kafka.createTopic(source, 1);
            create(
                    source,
                    captured(source, 0)
                            .put("index.number_of_shards", 2)
                            .put("index.number_of_routing_shards", 4)
                            .put(
                                    "index.routing.allocation.require._name",
                                    internalCluster().getNodeNames()[0]));
            write(source, "a");
            awaitRecords(source, 1);
            set(source, "index.blocks.write", true);
            int shards = switch (type) {
                case SHRINK -> 1;
                case CLONE -> 2;
                case SPLIT -> 4;
            };
            indicesAdmin()
                    .prepareResizeIndex(source, target)
                    .setResizeType(type)
                    .setSettings(indexSettings(shards, 0)
                            .putNull("index.blocks.write")
                            .put("index.cdc.copy.confirmed", target)
                            .build())
                    .get();
            ensureGreen(target);
            write(target, "a");
            assertRecords(source, "1 a", "2 a");
        }
    }

    public void testARestoreInPlaceStartsANewStreamWhoseBacklogALateReplicaKeeps() throws Exception {
        String index = newName();
        kafka.createTopic(index, 1);
        create(index, captured(index, 1));
        write(index, "a");
        clusterAdmin()
                .preparePutRepository(TEST_REQUEST_TIMEOUT, TEST_REQUEST_TIMEOUT, index)
                .setType("fs")
                .setSettings(Settings.builder().put("location", randomRepoPath()))
                .get();
        clusterAdmin()
                .prepareCreateSnapshot(TEST_REQUEST_TIMEOUT, index, "s")
                .setIndices(index)
                .setWaitForCompletion(true)
                .get();
        write(index, "b", "b", "b", "b", "b");
        awaitCheckpoint(index, "next=6");
        mergeAwayHistory(index);
        indicesAdmin().prepareClose(index).get();

        // The replica's folder keeps leases that point past all that the restored shard will write.
        String later = newName();
        clusterAdmin()
                .prepareRestoreSnapshot(TEST_REQUEST_TIMEOUT, index, "s")
                .setIndexSettings(Settings.builder()
                        .put("index.cdc.topic", later)
                        .put("index.routing.allocation.enable", "primaries"))
                .setWaitForCompletion(true)
                .get();
        for (int round = 0; round < 3; round++) {
            write(index, "c");
            flush(index);
        }
        set(index, "index.routing.allocation.enable", "all");
        ensureGreen(index);
        mergeAwayHistory(index);
        copies(index).forEach(copy -> assertTrue(copy.getMinRetainedSeqNo() <= 1));
        internalCluster().restartNode(nodeOf(primary(index)));
        ensureGreen(index);

        // These take sequence numbers that b had, so a consumer would drop them if the stream had the same name.
        set(index, "index.cdc.topic", index);
        assertRecords(index, "1 a", "1 b", "2 b", "2 b", "2 b", "2 b", "1 c", "2 c", "2 c");
    }

    public void testAsynchronousDurabilityDoesNotStallTheFeed() {
        String index = newName();
        kafka.createTopic(index, 1);
        create(
                index,
                captured(index, 1)
                        .put("index.translog.durability", "async")
                        .put("index.translog.sync_interval", "100ms")
                        .put("index.global_checkpoint_sync.interval", "1h"));
        write(index, "a", "b");
        assertRecords(index, "1 a", "1 b");
    }

    public void testABackfillOfAShrunkenIndexHasEveryDocumentThoughTheyShareSequenceNumbers() {
        String source = newName();
        String target = newName();
        kafka.createTopic(target, 1);
        create(
                source,
                indexSettings(4, 0)
                        .put(
                                "index.routing.allocation.require._name",
                                internalCluster().getNodeNames()[0]));
        String[] ids = IntStream.range(0, 40).mapToObj(Integer::toString).toArray(String[]::new);
        write(source, ids);
        set(source, "index.blocks.write", true);
        indicesAdmin()
                .prepareResizeIndex(source, target)
                .setSettings(captured(target, 0)
                        .put("index.cdc.snapshot.mode", "initial")
                        .put("index.cdc.snapshot.max.rate", 8)
                        .build())
                .get();
        assertEquals(
                Set.of(ids),
                awaitRecords(target, 40).stream().map(Received::key).collect(Collectors.toSet()));
    }

    public void testABackfillWaitsUntilWhatItsReaderShowsIsOnEveryCopy() throws Exception {
        String index = newName();
        kafka.createTopic(index, 1);
        create(index, captured(index, 1).put("index.cdc.enabled", false).put("index.cdc.paused", true));
        write(index, "a", "b");
        assertBusy(() -> assertEquals(1, primary(index).getLastKnownGlobalCheckpoint()));
        updateIndexSettings(
                Settings.builder().put("index.cdc.enabled", true).put("index.cdc.snapshot.mode", "initial"), index);
        awaitCheckpoint(index, "backfill=0-1");
        String witness = newName();
        String primaryNode = nodeOf(primary(index));
        create(witness, captured(index, 0).put("index.routing.allocation.require._name", primaryNode));

        // The primary no longer has a, but a failover could still bring it back.
        ActionListener<Void> release = holdRequests(primaryNode, "indices:data/write/bulk[s][r]");
        var pending = client(primaryNode).prepareDelete(index, "a").execute();
        assertBusy(() -> assertEquals(2, primary(index).getLocalCheckpoint()));
        set(index, "index.cdc.paused", false);
        write(witness, "witness");
        awaitCheckpoint(witness, "next=1");
        assertRecords(index, "1 witness");

        release.onResponse(null);
        pending.actionGet();
        assertRecords(index, "1 witness", "1 b", "0 a");
    }

    public void testAnEnabledShardWithNoLeaseStartsAtItsOldestHistoryWithAWarning() throws Exception {
        String index = newName();
        kafka.createTopic(index, 1);
        create(
                index,
                captured(index, 0).put("index.cdc.enabled", false).put("index.soft_deletes.retention.operations", 100));
        write(index, "a", "b");
        indicesAdmin().prepareClose(index).get();
        set(index, "index.cdc.enabled", true);
        awaitLog(
                "capture.CapturePlanner",
                Level.WARN,
                "*no checkpoint*oldest retained change*",
                () -> indicesAdmin().prepareOpen(index).get());
        assertRecords(index, "1 a", "1 b");
    }

    public void testAGapStopsTheFeedUntilTheUserSkipsIt() throws Exception {
        String index = newName();
        create(index, captured(index, 0));
        write(index, "a");
        flush(index);
        write(index, "a");
        awaitCheckpoint(index, "next=0");
        IndexShard shard = primary(index);
        shard.renewRetentionLease(
                LEASE, 2, shard.getRetentionLeases().get(LEASE).source());
        assertBusy(
                () -> {
                    mergeAwayHistory(index);
                    assertEquals(0, shard.docStats().getDeleted());
                },
                30,
                TimeUnit.SECONDS);
        awaitLog(
                "node.ProblemLog",
                Level.ERROR,
                "*gap at _seq_no [0]*no longer in the shard's history*_cdc/skip*",
                () -> {
                    indicesAdmin().prepareClose(index).get();
                    kafka.createTopic(index, 1);
                    indicesAdmin().prepareOpen(index).get();
                });
        write(index, "b");
        assertEquals(List.of(), awaitRecords(index, 0));

        awaitLog(
                "capture.BacklogMonitor",
                Level.WARN,
                "*discards the changes from _seq_no [0] to [1]*",
                () -> set(index, "index.cdc.skip.request", "1"));
        write(index, "c");
        assertRecords(index, "1 b", "1 c");
    }

    public void testACheckpointOfALaterFormatIsLeftAlone() throws Exception {
        String index = newName();
        kafka.createTopic(index, 1);
        create(index, captured(index, 0).put("index.cdc.enabled", false));
        PlainActionFuture<ReplicationResponse> added = new PlainActionFuture<>();
        primary(index).addRetentionLease(LEASE, 0, "tailrace v9 next=0", added);
        added.actionGet();
        awaitLog(
                "node.ProblemLog",
                Level.ERROR,
                "*tailrace v9*install the version*",
                () -> set(index, "index.cdc.enabled", true));
        assertEquals(
                "tailrace v9 next=0",
                primary(index).getRetentionLeases().get(LEASE).source());
    }

    private static void awaitLog(String logger, Level level, String pattern, Runnable action) {
        try (MockLog log = MockLog.capture(CAPTURE_LOG + logger)) {
            log.addExpectation(new MockLog.SeenEventExpectation(pattern, CAPTURE_LOG + logger, level, pattern));
            action.run();
            log.awaitAllExpectationsMatched();
        }
    }
}
