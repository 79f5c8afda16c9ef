package io.tailrace.pg.connect;

import static io.tailrace.pg.connect.Servers.POSTGRES;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tailrace.testkit.ConnectWorker;
import io.tailrace.testkit.Json;
import io.tailrace.testkit.Kafka;
import io.tailrace.testkit.PostgresDatabase;
import io.tailrace.testkit.Received;
import io.tailrace.testkit.TopicReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Every operation of the REST API on one connector, with a change after each. */
final class Runbook {
    private final Kafka kafka;
    private final ConnectWorker worker;
    private final PostgresDatabase db = POSTGRES.createDatabase();
    private final String name = db.name();
    private final Map<String, String> settings = db.connectorSettings();
    private final String slot = " FROM pg_replication_slots WHERE slot_name = '" + name + "'";
    private final List<String> expected = new ArrayList<>();
    private int rows;

    Runbook(Kafka kafka, ConnectWorker worker) {
        this.kafka = kafka;
        this.worker = worker;
    }

    void run() {
        db.execute("CREATE TABLE t (id int PRIMARY KEY, note text); INSERT INTO t VALUES (0)", "CREATE TABLE other ()");
        expected.add("r0");
        settings.put("connector.class", ConnectWorker.CONNECTOR);
        settings.put("table.include.list", "public.t");
        // Older servers have only a server-wide setting.
        if (POSTGRES.majorVersion() >= 12) {
            db.execute("ALTER DATABASE " + name + " SET wal_sender_timeout = '3s'");
        }
        try (TopicReader topic = kafka.reader(name + ".public.t")) {
            worker.request("POST", "", Json.write(Map.of("name", name, "config", settings)));
            worker.awaitStreaming(name);
            worker.awaitTask(name, "RUNNING");
            change(topic);
            assertThat(worker.process().log())
                    .contains("worker INFO [" + name + "] streaming")
                    .doesNotContain("StatusLogger", "main ERROR", "main WARN", "SLF4J");

            settings.put("column.exclude.list", "public.t.note");
            reconnecting(() -> worker.put(settings));
            assertThat(change(topic).json().get("after").has("note")).isFalse();

            pause(topic);
            reconnecting(() -> worker.request("POST", name + "/restart?includeTasks=true", ""));
            change(topic);
            reconnecting(() -> worker.request("POST", name + "/tasks/0/restart", ""));
            change(topic);
            offsets(topic);

            worker.request("DELETE", name, "");
            db.await("SELECT NOT active" + slot);
        }
    }

    private void pause(TopicReader topic) {
        worker.request("PUT", name + "/pause", "");
        worker.awaitTask(name, "PAUSED");
        String walsender = db.text("SELECT active_pid" + slot);
        String since = db.text("SELECT now()");
        insert();
        db.await("SELECT now() > timestamptz '" + since + "' + interval '4s'");
        assertThat(db.text("SELECT active_pid" + slot)).isEqualTo(walsender);
        assertThat(topic.readAll()).hasSize(expected.size() - 1);
        worker.request("PUT", name + "/resume", "");
        check(topic);
    }

    private void offsets(TopicReader topic) {
        // No record tells of this, and the slot must pass it all the same.
        db.execute("INSERT INTO other DEFAULT VALUES");
        db.awaitCaughtUp(name);
        stop();
        JsonNode offsets = worker.rest().get("/connectors/" + name + "/offsets");
        ObjectNode offset = (ObjectNode) offsets.at("/offsets/0/offset");
        assertThat(offset.get("snapshot").asText()).isEqualTo("done");
        assertThat(db.text("SELECT confirmed_flush_lsn <= '" + offset.get("lsn").asText() + "'" + slot))
                .isEqualTo("t");

        offset.put("lsn", "soon");
        assertThat(worker.rest()
                        .send("PATCH", "/connectors/" + name + "/offsets", offsets.toString())
                        .body())
                .contains("[soon] is not a WAL position");

        offset.put("lsn", "0/1");
        worker.request("PATCH", name + "/offsets", offsets.toString());
        worker.request("PUT", name + "/resume", "");
        worker.awaitTask(name, "FAILED");
        assertThat(worker.task(name).get("trace").asText()).contains("ahead of the stored position [0/1]");

        stop();
        worker.request("DELETE", name + "/offsets", "");
        for (int id = 0; id <= rows; id++) {
            expected.add("r" + id);
        }
        reconnecting(() -> worker.request("PUT", name + "/resume", ""));
        change(topic);
    }

    private void stop() {
        worker.request("PUT", name + "/stop", "");
        worker.await("it has no task", () -> worker.task(name).isMissingNode());
        db.await("SELECT NOT active" + slot);
    }

    private void reconnecting(Runnable operation) {
        String before = db.text("SELECT coalesce(active_pid, 0)" + slot);
        operation.run();
        db.await("SELECT active_pid <> " + before + slot);
    }

    private void insert() {
        db.execute("INSERT INTO t VALUES (" + ++rows + ")");
        expected.add("c" + rows);
    }

    private Received change(TopicReader topic) {
        insert();
        return check(topic);
    }

    /** An orderly stop stores the offset, so nothing repeats. */
    private Received check(TopicReader topic) {
        List<Received> all = topic.await("the last change", records -> records.size() >= expected.size());
        assertThat(all)
                .extracting(record ->
                        record.json().get("op").asText() + record.json().at("/after/id"))
                .isEqualTo(expected);
        Received last = all.get(all.size() - 1);
        assertThat(last.headers().get("cdc.position")).matches("\\d+-" + name + "/[0-9a-f]{16}0{15}1/0");
        return last;
    }
}
