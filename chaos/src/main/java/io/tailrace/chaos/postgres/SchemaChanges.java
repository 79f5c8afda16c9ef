package io.tailrace.chaos.postgres;

import io.tailrace.chaos.rig.Dice;
import io.tailrace.chaos.rig.Waits;
import io.tailrace.testkit.PostgresDatabase;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;

/** Adds, renames, retypes and drops columns that the workload's statements do not name, and its rows still carry. */
final class SchemaChanges {
    private final Supplier<PostgresDatabase> database;
    private int names;

    SchemaChanges(Supplier<PostgresDatabase> database) {
        this.database = database;
    }

    void make(Random dice) {
        Table table = Dice.oneOf(dice, Table.values());
        String addition = "ADD %2$s " + Dice.oneOf(dice, "int DEFAULT 7", "int NOT NULL DEFAULT 8", "text");
        String alteration = Dice.oneOf(
                dice, addition, "DROP %1$s", "RENAME %1$s TO %2$s", "ALTER %1$s TYPE text", "DROP %1$s, " + addition);
        Waits.insist("a table is altered", () -> {
            List<String> extras = database.get().rows("""
                    SELECT attname FROM pg_attribute WHERE attrelid = '%s'::regclass AND attname LIKE 'extra%%'
                    ORDER BY attnum""".formatted(table));
            String action = (extras.isEmpty() ? addition : alteration)
                    .formatted(extras.isEmpty() ? "" : extras.get(0), "extra" + ++names);
            // A statement that waits for its lock holds up the writers, and a snapshot may have it for long.
            database.get().execute("SET lock_timeout = 500", "ALTER TABLE " + table + " " + action);
        });
    }
}
