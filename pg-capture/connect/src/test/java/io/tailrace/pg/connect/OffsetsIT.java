package io.tailrace.pg.connect;

import static io.tailrace.pg.connect.Servers.POSTGRES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.testkit.PostgresDatabase;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the task makes of each offset that a worker may store, at moments that a real one meets only by chance. */
class OffsetsIT {
    final PostgresDatabase db = POSTGRES.createDatabase();
    final Map<String, String> settings = db.connectorSettings();
    final String slot = " FROM pg_replication_slots WHERE slot_name = '" + db.name() + "'";

    @BeforeEach
    void createTable() {
        db.execute("CREATE TABLE t (id int PRIMARY KEY, note text); INSERT INTO t VALUES (1), (2)");
        settings.put("heartbeat.interval.ms", "0");
    }

    @Test
    void aTaskResumesJustAfterAnyRecord() {
        List<SourceRecord> all;
        try (HandDrivenTask task = new HandDrivenTask(settings, Map.of())) {
            all = task.take(2);
            db.execute("UPDATE t SET id = 3 WHERE id = 1; DELETE FROM t WHERE id = 2", "INSERT INTO t VALUES (4)");
            all.addAll(task.take(6));
        }
        assertThat(all).extracting(OffsetsIT::summary).containsExactly("r1", "r2", "d1", "-1", "c3", "d2", "-2", "c4");

        try (HandDrivenTask task = HandDrivenTask.after(all.get(0), settings)) {
            assertThat(task.take(8)).extracting(OffsetsIT::summary).startsWith("r3", "r4", "d1");
        }
        assertResumesAfterEach(all.subList(1, all.size()));
    }

    @Test
    void aSnapshotWithNoStreamIsTakenAgainOnlyIfItsLastRowWasNotStored() throws InterruptedException {
        settings.put("snapshot.mode", "initial_only");
        List<SourceRecord> rows;
        try (HandDrivenTask task = new HandDrivenTask(settings, Map.of())) {
            rows = task.take(2);
        }
        assertThat(rows).extracting(OffsetsIT::summary).containsExactly("r1", "r2");

        try (HandDrivenTask task = HandDrivenTask.after(rows.get(0), settings)) {
            assertThat(task.take(2)).extracting(OffsetsIT::summary).containsExactly("r1", "r2");
        }
        try (HandDrivenTask task = HandDrivenTask.after(rows.get(1), settings)) {
            HandDrivenTask.awaitEngineEnded(db.name());
            assertThat(task.poll()).isEmpty();
        }
        assertThat(db.rows("SELECT slot_name" + slot)).isEmpty();
    }

    @Test
    void aChangeThatNowMakesOtherRecordsIsSentWhole() {
        SourceRecord tombstone;
        try (HandDrivenTask task = new HandDrivenTask(settings, Map.of())) {
            task.take(2);
            db.execute("UPDATE t SET id = 3 WHERE id = 1");
            tombstone = task.take(3).get(1);
        }
        settings.put("tombstones.on.delete", "false");
        try (HandDrivenTask task = HandDrivenTask.after(tombstone, settings)) {
            assertThat(task.take(2)).extracting(OffsetsIT::summary).containsExactly("d1", "c3");
        }
    }

    @Test
    void theBoundariesOfATransactionDoNotRepeat() {
        settings.put("provide.transaction.metadata", "true");
        List<SourceRecord> all;
        try (HandDrivenTask task = new HandDrivenTask(settings, Map.of())) {
            task.take(2);
            db.execute("DELETE FROM t WHERE id = 2", "INSERT INTO t VALUES (4)");
            all = task.take(7);
        }
        assertThat(all)
                .extracting(OffsetsIT::summary)
                .containsExactly("BEGIN", "d2", "-2", "END", "BEGIN", "c4", "END");
        assertResumesAfterEach(all);
    }

    @Test
    void anIncrementalSnapshotGoesOnFromARecordsOffset() {
        db.execute(
                "INSERT INTO t SELECT generate_series(3, 9)", "CREATE TABLE signals (id text, type text, data text)");
        settings.putAll(Map.of("signal.data.collection", "public.signals", "incremental.snapshot.chunk.size", "2"));
        settings.put("table.include.list", "public.t");
        SourceRecord fifth;
        try (HandDrivenTask task = new HandDrivenTask(settings, Map.of())) {
            task.take(9);
            db.execute("INSERT INTO signals VALUES ('a', 'execute-snapshot', '{\"data-collections\":[\"public.t\"]}')");
            fifth = takeThrough("r9", task).stream()
                    .filter(record -> summary(record).equals("r5"))
                    .findFirst()
                    .orElseThrow();
        }
        try (HandDrivenTask task = HandDrivenTask.after(fifth, settings)) {
            assertThat(takeThrough("r9", task)).extracting(OffsetsIT::summary).endsWith("r6", "r7", "r8", "r9");
        }
    }

    void assertResumesAfterEach(List<SourceRecord> all) {
        for (int stored = 0; stored < all.size() - 1; stored++) {
            List<SourceRecord> rest = all.subList(stored + 1, all.size());
            try (HandDrivenTask task = HandDrivenTask.after(all.get(stored), settings)) {
                assertThat(task.take(rest.size()))
                        .extracting(record -> summary(record) + record.headers())
                        .isEqualTo(rest.stream()
                                .map(record -> summary(record) + record.headers())
                                .toList());
            }
        }
    }

    @Test
    void aReconnectionRepeatsNothingAndConfirmsOnlyWhatIsStored() {
        try (HandDrivenTask task = new HandDrivenTask(settings, Map.of())) {
            task.take(2);
            String start = db.text("SELECT confirmed_flush_lsn" + slot);
            db.execute("INSERT INTO t VALUES (3)", "INSERT INTO t VALUES (4)");
            SourceRecord third = task.take(2).get(0);
            db.rows("SELECT pg_terminate_backend(active_pid)" + slot);
            db.execute("INSERT INTO t VALUES (5)");
            assertThat(task.take(1)).extracting(OffsetsIT::summary).containsExactly("c5");
            db.await("SELECT write_lsn IS NOT NULL FROM pg_stat_replication WHERE pid = (SELECT active_pid" + slot
                    + ")");
            assertThat(db.text("SELECT confirmed_flush_lsn" + slot)).isEqualTo(start);

            task.store(third);
            db.await("SELECT confirmed_flush_lsn = '" + third.sourceOffset().get("lsn") + "'" + slot);
        }
    }

    @Test
    void underExactlyOnceEachRecordsOffsetNamesItsOwnTransactionAsTheLastCommit() {
        settings.put("exactly.once.support", "required");
        try (HandDrivenTask task = new HandDrivenTask(settings, Map.of())) {
            task.take(2);
            db.execute("INSERT INTO t VALUES (3)", "INSERT INTO t VALUES (4)", "INSERT INTO t VALUES (5)");

            assertThat(task.take(3))
                    .extracting(SourceRecord::sourceOffset)
                    .allSatisfy(offset ->
                            assertThat((String) offset.get("last.commit")).startsWith(offset.get("lsn") + ","));
        }
    }

    @Test
    void anOffsetThatAnotherTaskStoresDuringTheStartIsNoGap() {
        SourceRecord early;
        try (HandDrivenTask first = new HandDrivenTask(settings, Map.of())) {
            early = first.take(2).get(1);
        }
        db.execute("INSERT INTO t VALUES (3)");
        AtomicInteger reads = new AtomicInteger();
        try (HandDrivenTask second =
                new HandDrivenTask(settings, Map.of(early.sourcePartition(), early.sourceOffset()), store -> {
                    // The second read is the engine's, which has looked at the server by then.
                    if (reads.incrementAndGet() == 2) {
                        db.execute("INSERT INTO t VALUES (4)");
                        Map<String, Object> later = new HashMap<>(early.sourceOffset());
                        later.put("lsn", db.text("SELECT pg_current_wal_flush_lsn()"));
                        store.put(early.sourcePartition(), later);
                        db.execute("INSERT INTO t VALUES (5)");
                    }
                })) {
            assertThat(second.take(1)).extracting(OffsetsIT::summary).containsExactly("c5");
        }
    }

    @Test
    void aTaskThatWaitedForTheSlotReadsWhatItsHolderStored() {
        HandDrivenTask second;
        SourceRecord last;
        try (HandDrivenTask first = new HandDrivenTask(settings, Map.of())) {
            SourceRecord early = first.take(2).get(1);
            db.execute("INSERT INTO t VALUES (3)");
            last = first.take(1).get(0);
            second = HandDrivenTask.after(early, settings);
            first.store(last);
            second.store(last);
            db.await("SELECT confirmed_flush_lsn = '" + last.sourceOffset().get("lsn") + "'" + slot);
        }
        try (second) {
            db.execute("INSERT INTO t VALUES (4)");
            assertThat(second.take(1)).extracting(OffsetsIT::summary).containsExactly("c4");
        }
    }

    @Test
    void aLargerRecordGoesAloneAndUnacknowledgedOnesAreBounded() throws InterruptedException {
        try (HandDrivenTask task = new HandDrivenTask(settings, Map.of())) {
            task.take(2);
            db.execute("INSERT INTO t SELECT i, repeat('x', 1 << 20) FROM generate_series(10, 69) i");
            List<SourceRecord> held = new ArrayList<>();
            task.pollUntil(held, 1);
            // A record that has only just been queued may be a probe of its topic, and wait for another
            // acknowledgement.
            HandDrivenTask.awaitQueueFull(settings.get("name"));
            for (int i = 0; i < 5; i++) {
                held.addAll(task.poll());
            }
            assertThat(held).hasSize(1);

            task.acknowledge(held.remove(0));
            task.pollUntil(held, 32);
            for (int i = 0; i < 5; i++) {
                held.addAll(task.poll());
            }
            assertThat(held).hasSize(32);
            held.forEach(task::acknowledge);
            assertThat(task.take(27)).hasSize(27);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            lsn=<start>                                                        | c3
            snapshot=INITIAL last_snapshot_record=true snapshot_completed=true | c3
            snapshot=true last_snapshot_record=true                            | c3
            snapshot=INITIAL last_snapshot_record=false snapshot_completed=false | r1
            snapshot=BLOCKING snapshot_completed=false                         | r1
            snapshot=true last_snapshot_record=false                           | r1
            """)
    void debeziumsOffsetSaysWhetherASnapshotIsDue(String fields, String first) {
        db.execute(
                "CREATE PUBLICATION dbz_publication FOR ALL TABLES",
                "SELECT pg_create_logical_replication_slot('" + db.name() + "', 'pgoutput')",
                "INSERT INTO t VALUES (3)");
        Map<String, String> offset = new HashMap<>();
        String start = db.text(
                "SELECT confirmed_flush_lsn - '0/0' FROM pg_replication_slots WHERE database = current_database()");
        for (String field : fields.replace("<start>", start).split(" ", -1)) {
            offset.put(field.split("=", 2)[0], field.split("=", 2)[1]);
        }
        try (HandDrivenTask task = new HandDrivenTask(settings, Map.of(Map.of("server", db.name()), offset))) {
            assertThat(summary(task.take(1).get(0))).isEqualTo(first);
        }
    }

    @Test
    void debeziumsOffsetWithASlotThatWasMadeAnewIsAGap() {
        long read = db.number("SELECT (pg_current_wal_lsn() - '0/0')::bigint");
        db.execute(
                "CREATE PUBLICATION dbz_publication FOR ALL TABLES",
                "INSERT INTO t VALUES (3)",
                "SELECT pg_create_logical_replication_slot('" + db.name() + "', 'pgoutput')");
        try (HandDrivenTask task =
                new HandDrivenTask(settings, Map.of(Map.of("server", db.name()), Map.of("lsn", read)))) {
            assertThatThrownBy(() -> task.take(1)).hasMessageContaining("may have been made anew");
        }
    }

    @Test
    void debeziumsOffsetWithoutItsSlotIsAGap() {
        try (HandDrivenTask task =
                new HandDrivenTask(settings, Map.of(Map.of("server", db.name()), Map.of("lsn", 1L)))) {
            assertThatThrownBy(() -> task.take(1)).hasMessageContaining("slot [" + db.name() + "] does not exist");
        }
    }

    List<SourceRecord> takeThrough(String last, HandDrivenTask task) {
        List<SourceRecord> rows = new ArrayList<>();
        while (rows.stream().map(OffsetsIT::summary).noneMatch(last::equals)) {
            task.take(1).stream()
                    .filter(record -> record.topic().endsWith(".t"))
                    .forEach(rows::add);
        }
        return rows;
    }

    static String summary(SourceRecord record) {
        if (record.topic().endsWith(".transaction")) {
            return ((Struct) record.value()).getString("status");
        }
        return (record.value() instanceof Struct value ? value.get("op") : "-") + ""
                + ((Struct) record.key()).get("id");
    }
}
