package io.tailrace.pg.connect;

import static io.tailrace.pg.connect.LostCommitsIT.streamOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.testkit.PostgresDatabase;
import io.tailrace.testkit.PostgresServer;
import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;

/** A task whose machine has no note, or an old one, of what was sent last, and a server that was restarted cleanly. */
@Isolated("Each machine is a java.io.tmpdir")
class UnnotedChangesIT {
    final String tmpdir = System.getProperty("java.io.tmpdir");
    final PostgresServer server = new PostgresServer();
    final PostgresDatabase db = server.createDatabase();
    final Map<String, String> settings = db.connectorSettings();

    @TempDir
    File machines;

    SourceRecord flushed;

    @BeforeEach
    void flushAnOffset() {
        db.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (0)");
        try (HandDrivenTask task = on("first", null)) {
            send(task, 1);
            flushed = send(task, 2);
        }
    }

    @AfterEach
    void stopServer() {
        server.close();
    }

    @Test
    void aCopyFromACleanShutdownIsNoticedWithoutTheNote() {
        Runnable restore = server.backUp();
        try (HandDrivenTask task = on("first", flushed)) {
            send(task, 3);
        }
        restore.run();
        assertOutOfStepOn("second");
    }

    @Test
    void aCopyIsNoticedIfTheLastFlushWasInTheBacklogFromBeforeIt() {
        db.execute("INSERT INTO t VALUES (3)");
        Runnable restore = server.backUp();
        try (HandDrivenTask task = on("first", flushed)) {
            flushed = takeThrough(task, 3).stream()
                    .filter(record -> record.topic().endsWith(".t"))
                    .findFirst()
                    .orElseThrow();
            send(task, 4);
        }
        restore.run();
        assertOutOfStepOn("second");
    }

    @Test
    void aMachineDoesNotTrustItsNoteAfterAnotherHasHadATurn() {
        Runnable restore = server.backUp();
        try (HandDrivenTask task = on("second", flushed)) {
            send(task, 3);
        }
        restore.run();
        assertOutOfStepOn("first");
        // No flush has stored that finding.
        assertOutOfStepOn("first");
    }

    @Test
    void aTaskThatWasStoppedWithItsLastOffsetStoredGoesOnAnywhere() {
        for (String machine : List.of("second", "third")) {
            server.stop();
            server.restart();
            assertGoesOnOn(machine);
        }
    }

    @Test
    void aBacklogThatHasDrainedIsNoCauseEvenIfHeartbeatsAreRare() {
        settings.put("heartbeat.interval.ms", "300000");
        db.execute("INSERT INTO t VALUES (3)");
        server.stop();
        server.restart();
        try (HandDrivenTask task = on("first", flushed)) {
            List<SourceRecord> sent = takeThrough(task, 3);
            flushed = sent.get(sent.size() - 1);
            while (flushed.sourceOffset().get("heartbeat").equals("-2")) {
                flushed = task.take(1).get(0);
            }
        }
        server.stop();
        server.restart();
        assertGoesOnOn("second");
    }

    @Test
    void anotherHeartbeatTopicIsNoCauseOnTheMachineThatHasTheNote() {
        settings.put("topic.heartbeat.prefix", "other");
        server.stop();
        server.restart();
        assertGoesOnOn("first");
    }

    @Test
    void aWorkerThatAcknowledgesAtIntervalsIsNotWaitedFor() {
        settings.putAll(Map.of("exactly.once.support", "required", "transaction.boundary", "interval"));
        server.stop();
        server.restart();
        db.execute("INSERT INTO t VALUES (3)");
        try (HandDrivenTask task = on("first", flushed)) {
            List<SourceRecord> held = new ArrayList<>();
            while (held.stream().noneMatch(record -> record.topic().endsWith(".t"))) {
                task.pollUntil(held, held.size() + 1);
            }
            assertThat(held).last().extracting(OffsetsIT::summary).isEqualTo("c3");
        }
    }

    @Test
    void aCrashIsNoCauseOnTheMachineThatHasTheNote() {
        try (HandDrivenTask task = on("first", flushed)) {
            send(task, 3);
        }
        server.crash();
        server.restart();
        assertGoesOnOn("first");
    }

    @Test
    void aCrashAndALostNoteAreNoCauseWhileTheServerRunsOn() {
        try (HandDrivenTask task = on("first", flushed)) {
            send(task, 3);
        }
        assertGoesOnOn("second");
    }

    void assertOutOfStepOn(String machine) {
        try (HandDrivenTask task = on(machine, flushed)) {
            assertThat(streamOf(send(task, nextId()))).isNotEqualTo(streamOf(flushed));
            assertThat(task.outOfStep().get("public.t")).contains("and perhaps restored");
        }
    }

    void assertGoesOnOn(String machine) {
        try (HandDrivenTask task = on(machine, flushed)) {
            SourceRecord next = send(task, nextId());
            assertThat(streamOf(next)).isEqualTo(streamOf(flushed));
            assertThat(task.outOfStep()).isEmpty();
            flushed = next;
        }
    }

    int nextId() {
        return Integer.parseInt(db.text("SELECT max(id) + 10 FROM t"));
    }

    HandDrivenTask on(String machine, SourceRecord stored) {
        File folder = new File(machines, machine);
        folder.mkdir();
        System.setProperty("java.io.tmpdir", folder.toString());
        try {
            return stored == null ? new HandDrivenTask(settings, Map.of()) : HandDrivenTask.after(stored, settings);
        } finally {
            System.setProperty("java.io.tmpdir", tmpdir);
        }
    }

    /** Inserts a row once the task streams, and returns the last record that was then sent. */
    SourceRecord send(HandDrivenTask task, int id) {
        task.takeUntil(() -> db.text("SELECT count(*) FROM pg_stat_replication WHERE state = 'streaming'")
                .equals("1"));
        db.execute("INSERT INTO t VALUES (" + id + ")");
        List<SourceRecord> sent = takeThrough(task, id);
        return sent.get(sent.size() - 1);
    }

    static List<SourceRecord> takeThrough(HandDrivenTask task, int id) {
        List<SourceRecord> sent = new ArrayList<>();
        while (sent.stream()
                .noneMatch(record -> record.topic().endsWith(".t")
                        && OffsetsIT.summary(record).equals("c" + id))) {
            sent.addAll(task.take(1));
        }
        return sent;
    }
}
