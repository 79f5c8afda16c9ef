package io.tailrace.testkit;

import static java.util.Objects.requireNonNull;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Transactions that insert rows into table {@code t} and change their keys, until it is closed. */
public final class KeyChanges implements AutoCloseable {
    public static final String TABLE = "CREATE TABLE t (id int PRIMARY KEY)";

    private static final int ROWS = 20;

    private final List<String> expected = new ArrayList<>();
    private final CompletableFuture<Void> writer;
    private volatile boolean closed;

    public KeyChanges(PostgresDatabase db) {
        writer = CompletableFuture.runAsync(() -> write(db), work -> new Thread(work).start());
    }

    private void write(PostgresDatabase db) {
        try (Connection connection = db.connect();
                Statement statement = connection.createStatement()) {
            for (int first = 1; !closed; first += ROWS) {
                statement.execute("""
                        DO $$ BEGIN FOR i IN %d..%d LOOP
                            INSERT INTO t VALUES (i); UPDATE t SET id = -i WHERE id = i;
                        END LOOP; PERFORM pg_sleep(0.05); END $$""".formatted(first, first + ROWS - 1));
                for (int id = first; id < first + ROWS; id++) {
                    expected.addAll(List.of("c " + id, "d " + id, "tombstone " + id, "c " + -id));
                }
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Ends the writes, and returns the {@link #summary} of each record that they make. */
    public List<String> finish() {
        close();
        return expected;
    }

    public static String summary(Received record) {
        return (record.value() == null ? "tombstone" : record.json().get("op").asText()) + " "
                + Json.parse(requireNonNull(record.key())).get("id");
    }

    @Override
    public void close() {
        closed = true;
        writer.join();
    }
}
