package io.tailrace.pg;

import static java.util.stream.Collectors.toMap;
import static org.awaitility.Awaitility.await;

import io.tailrace.pg.internal.event.OutOfStepTable;
import io.tailrace.testkit.Json;
import io.tailrace.testkit.PostgresDatabase;
import io.tailrace.testkit.Received;
import io.tailrace.testkit.TableRows;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A connector with the records of all its runs, which can be compared with tables that are keyed by one column. */
public final class MigratedDatabase implements AutoCloseable {
    public final TestConnector capture;
    public final PostgresDatabase db;

    private final List<Received> earlierRuns = new ArrayList<>();
    private int witnesses;

    public MigratedDatabase() {
        this(new TestConnector());
    }

    public MigratedDatabase(TestConnector connector) {
        capture = connector.set("signal.poll.interval.ms=50");
        db = capture.db;
        if (db.number("SELECT count(to_regclass('zz_witness'))") == 0) {
            db.execute("CREATE TABLE zz_witness (id int PRIMARY KEY); INSERT INTO zz_witness VALUES (1)");
        }
    }

    public void restartAfter(String... statements) {
        stop();
        db.execute(statements);
        capture.start();
    }

    /** Stops the connector, and keeps its records. */
    public void stop() {
        capture.stop();
        earlierRuns.addAll(capture.records());
    }

    /** Waits until every migration so far has been acted on, which is so once a later one's rows have been read. */
    public void settle() {
        for (int round = 0; round < 2; round++) {
            String column = "w" + ++witnesses;
            db.execute("ALTER TABLE zz_witness ADD " + column + " int DEFAULT 1");
            await().atMost(Duration.ofSeconds(60))
                    .pollInterval(Duration.ofMillis(10))
                    .until(() -> capture.drain().stream()
                            .anyMatch(record -> record.topic().endsWith(".zz_witness")
                                    && record.json().get("after").has(column)));
        }
    }

    /** Whether this is a resolved marker that covers a time on the server. Its own time is set back by a second. */
    public static boolean covers(Received record, long timeMillis) {
        return "resolved".equals(record.headers().get("cdc.event"))
                && record.json().get("ts").asLong() + 1000 >= timeMillis;
    }

    /** Waits for the first marker that covers this time, and returns the records before it. */
    public List<Received> resolvedAt(long timeMillis) {
        await().atMost(Duration.ofSeconds(60))
                .pollInterval(Duration.ofMillis(10))
                .until(() -> records().stream().anyMatch(record -> covers(record, timeMillis)));
        return records().stream()
                .takeWhile(record -> !covers(record, timeMillis))
                .toList();
    }

    public List<Received> records() {
        List<Received> all = new ArrayList<>(earlierRuns);
        all.addAll(capture.records());
        return all;
    }

    public List<Received> records(String table) {
        List<Received> all = records();
        all.removeIf(record -> !record.topic().endsWith(".public." + table));
        return all;
    }

    /** The keys of the rows that incremental snapshots have read. */
    public List<Integer> reread(String table) {
        return TestConnector.reads(records(table)).stream()
                .filter(record -> record.json().at("/source/snapshot").asText().equals("incremental"))
                .map(record -> Json.parse(record.key()).elements().next().asInt())
                .toList();
    }

    public Map<String, String> outOfStep() {
        return capture.status().outOfStep().stream().collect(toMap(OutOfStepTable::table, OutOfStepTable::message));
    }

    /** The topic applied by key, with only the table's present columns. */
    public Map<String, Map<String, String>> replayed(String table) {
        return TableRows.replayed(db, table, records(table));
    }

    public Map<String, Map<String, String>> rows(String table) {
        return TableRows.of(db, table);
    }

    @Override
    public void close() {
        capture.close();
    }
}
