package io.tailrace.testkit;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** An incremental snapshot of table {@code t}, asked for in a file, that halts half way until its gate is opened. */
public final class GatedLoad {
    public static final int ROWS_BEFORE_GATE = 1000;

    private final PostgresDatabase db;
    private final Path file;
    private int changes;

    public GatedLoad(PostgresDatabase db, Path file) {
        this.db = db;
        this.file = file;
        db.execute("""
                CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t SELECT generate_series(1, 2000), 0;
                CREATE TABLE gate AS SELECT 1000 AS id;
                CREATE FUNCTION passes(wanted int) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN
                    WHILE wanted > (SELECT id FROM gate) LOOP PERFORM pg_sleep(0.05); END LOOP; RETURN true; END $$;
                ANALYZE t""");
    }

    public Map<String, String> settings() {
        Map<String, String> settings = db.connectorSettings();
        settings.putAll(Map.of(
                "snapshot.mode", "never",
                "table.include.list", "public.t",
                "signal.enabled.channels", "file",
                "signal.file", file.toString(),
                "signal.poll.interval.ms", "100",
                "incremental.snapshot.chunk.size", "100"));
        return settings;
    }

    public String topic() {
        return db.name() + ".public.t";
    }

    public void signal() {
        Map<String, String> data = Map.of("data-collections", "public.t", "additional-condition", "passes(id)");
        Folders.write(file, Json.write(Map.of("type", "execute-snapshot", "data", data)) + "\n");
    }

    /** Raises {@code v} in twenty rows, on both sides of the gate. */
    public void change() {
        db.execute("UPDATE t SET v = v + 1 WHERE id % 100 = 50");
        changes += 20;
    }

    public int changes() {
        return changes;
    }

    public void openGate() {
        db.execute("UPDATE gate SET id = 2000");
    }

    /** Each row as its id and its v. */
    public List<String> rows() {
        return db.rows("SELECT id || ':' || v FROM t ORDER BY id");
    }

    /** The {@link #rows} that the records leave a consumer with. It throws if one of them steps back. */
    public static List<String> replay(List<Received> records) {
        Map<Integer, Integer> values = new TreeMap<>();
        for (Received record : records) {
            int value = record.json().at("/after/v").asInt();
            Integer earlier = values.put(record.json().at("/after/id").asInt(), value);
            if (earlier != null && earlier > value) {
                throw new AssertionError(record + " follows the value " + earlier);
            }
        }
        return values.entrySet().stream()
                .map(row -> row.getKey() + ":" + row.getValue())
                .toList();
    }
}
