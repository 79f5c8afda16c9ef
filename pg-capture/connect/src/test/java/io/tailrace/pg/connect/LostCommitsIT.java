package io.tailrace.pg.connect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.tailrace.testkit.PostgresDatabase;
import io.tailrace.testkit.PostgresServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A worker that crashes between two flushes of its offsets, and a server that may lose what was sent in between. */
class LostCommitsIT {
    final PostgresServer server = new PostgresServer();
    final PostgresDatabase db = server.createDatabase();
    final Map<String, String> settings = db.connectorSettings();
    List<SourceRecord> sent;
    SourceRecord flushed;

    @BeforeEach
    void flushAnOffset() throws InterruptedException {
        db.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (0), (1)");
        settings.put("heartbeat.interval.ms", "0");
        try (HandDrivenTask task = new HandDrivenTask(settings, Map.of())) {
            sent = task.take(2);
            db.execute("INSERT INTO t VALUES (2)");
            flushed = task.take(1).get(0);
            sent.add(flushed);
            task.storeAtStop(flushed);
        }
    }

    @AfterEach
    void stopServer() {
        server.close();
    }

    @Test
    void aServerThatLacksOnlyWhatWasSentSinceTheFlushIsAGapEvenIfThatFlushWasInTheSnapshot() {
        Runnable restore = server.backUp();
        sendWithoutFlush();
        restore.run();
        db.execute("INSERT INTO t SELECT generate_series(10, 2000)");

        assertThat(sent).extracting(OffsetsIT::summary).containsExactly("r0", "r1", "c2");
        for (SourceRecord stored : sent) {
            try (HandDrivenTask task = HandDrivenTask.after(stored, settings)) {
                assertThatThrownBy(() -> task.take(1)).hasMessageContaining("history is not the one that was read");
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"requested", "required"})
    void onAnotherMachineItIsOutOfStepUnderANewStreamName(String exactlyOnceFromNowOn) {
        Runnable restore = server.backUpWhileRunning();
        sendWithoutFlush();
        restore.run();
        db.execute("INSERT INTO t VALUES (4)");
        settings.put("exactly.once.support", exactlyOnceFromNowOn);

        try (HandDrivenTask task = onAnotherMachine()) {
            SourceRecord next = task.take(1).get(0);
            assertThat(OffsetsIT.summary(next)).isEqualTo("c4");
            assertThat(streamOf(next)).isNotEqualTo(streamOf(flushed));
            assertThat(task.outOfStep().get("public.t")).contains("and perhaps restored");
        }
    }

    @Test
    void aTaskThatHasJustMovedKnowsWhatItSentBeforeItsFirstFlush() {
        Runnable restore = server.backUp();
        try (HandDrivenTask task = onAnotherMachine()) {
            db.execute("INSERT INTO t VALUES (3)");
            task.take(1);
        }
        restore.run();
        db.execute("INSERT INTO t SELECT generate_series(10, 2000)");

        try (HandDrivenTask task = onAnotherMachine()) {
            assertThatThrownBy(() -> task.take(1)).hasMessageContaining("history is not the one that was read");
        }
    }

    @Test
    void aConnectorThatHasNoOffsetYetKnowsWhatItSentAndNamesTheFileThatSaysSo() throws IOException {
        Runnable restore = server.backUp();
        try (HandDrivenTask task = new HandDrivenTask(settings, Map.of())) {
            assertThat(task.take(4)).extracting(OffsetsIT::summary).containsExactly("r0", "r1", "r2", "c2");
            db.execute("INSERT INTO t VALUES (3)");
            assertThat(task.take(1)).extracting(OffsetsIT::summary).containsExactly("c3");
        }
        restore.run();
        db.execute("INSERT INTO t SELECT generate_series(10, 2000)");

        String message;
        try (HandDrivenTask task = new HandDrivenTask(settings, Map.of())) {
            message = catchThrowable(() -> task.take(1)).getMessage();
        }
        assertThat(message).contains("history is not the one that was read");

        Files.delete(Path.of(message.substring(message.lastIndexOf('[') + 1, message.lastIndexOf(']'))));
        try (HandDrivenTask task = new HandDrivenTask(settings, Map.of())) {
            assertThat(OffsetsIT.summary(task.take(1).get(0))).isEqualTo("r0");
        }
    }

    @Test
    void offsetsThatAreDeletedAfterTheFirstFlushWasTheLastMakeAFirstStart() {
        db.await("SELECT NOT active FROM pg_replication_slots");
        db.rows("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots");

        try (HandDrivenTask task = new HandDrivenTask(settings, Map.of())) {
            assertThat(task.take(3)).extracting(OffsetsIT::summary).containsExactly("r0", "r1", "r2");
        }
    }

    @Test
    void eachLossAtOneStoredPositionHasAStreamNameOfItsOwn() {
        Set<String> streams = new HashSet<>(Set.of(streamOf(flushed)));
        for (String machine : List.of("second", "third")) {
            server.crash();
            server.restart();
            try (HandDrivenTask task = on(machine)) {
                db.execute("INSERT INTO t SELECT max(id) + 1 FROM t");
                streams.add(streamOf(task.take(1).get(0)));
            }
        }
        assertThat(streams).hasSize(3);
    }

    @Test
    void aRestartOfTheServerOrACrashThatLostNothingIsNoCause() {
        sendWithoutFlush();
        server.stop();
        server.restart();
        assertGoesOn(onAnotherMachine());

        server.crash();
        server.restart();
        assertGoesOn(HandDrivenTask.after(flushed, settings));
    }

    @Test
    void aRoleThatMayNotSeeTheServersStatisticsGoesOn() {
        sendWithoutFlush();
        db.execute(
                "REVOKE SELECT ON pg_stat_archiver FROM PUBLIC",
                "CREATE ROLE reader LOGIN REPLICATION PASSWORD 'secret'",
                "GRANT SELECT ON t TO reader");
        settings.putAll(Map.of("database.user", "reader", "database.password", "secret"));
        assertGoesOn(onAnotherMachine());
    }

    void assertGoesOn(HandDrivenTask task) {
        try (task) {
            List<SourceRecord> repeated = task.take(1);
            assertThat(repeated).extracting(OffsetsIT::summary).containsExactly("c3");
            assertThat(streamOf(repeated.get(0))).isEqualTo(streamOf(flushed));
            assertThat(task.outOfStep()).isEmpty();
        }
    }

    void sendWithoutFlush() {
        try (HandDrivenTask task = HandDrivenTask.after(flushed, settings)) {
            db.execute("INSERT INTO t VALUES (3)");
            assertThat(task.take(1)).extracting(OffsetsIT::summary).containsExactly("c3");
        }
    }

    HandDrivenTask onAnotherMachine() {
        return on("elsewhere");
    }

    /** This machine has no file for another id. */
    HandDrivenTask on(String machine) {
        Map<String, Object> offset = new HashMap<>(flushed.sourceOffset());
        assertThat(offset.put("sent.commits", machine)).isNotNull();
        return new HandDrivenTask(settings, Map.of(flushed.sourcePartition(), offset));
    }

    static String streamOf(SourceRecord record) {
        return (String) record.sourceOffset().get("stream");
    }
}
