package io.tailrace.pg.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.pg.MigratedDatabase;
import io.tailrace.pg.TestConnector;
import io.tailrace.testkit.PostgresDatabase;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;

/** Gives each migration a table of its own, so that one connector serves them all. */
abstract class MigrationCases {
    @AutoClose
    final MigratedDatabase source = new MigratedDatabase();

    final TestConnector capture = source.capture;
    final PostgresDatabase db = source.db;

    /** Runs each migration on table {@code t<index>}. A bar separates transactions, and a dollar is the table's name. */
    void migrate(String creation, boolean whileStopped, List<String> migrations) {
        IntStream.range(0, migrations.size()).forEach(i -> db.execute(creation.replace("$", "t" + i)));
        capture.start();
        source.settle();
        String[] statements = IntStream.range(0, migrations.size())
                .mapToObj(i -> migrations.get(i).replace("$", "t" + i))
                .flatMap(migration -> List.of(migration.split("\\|")).stream())
                .toArray(String[]::new);
        if (whileStopped) {
            source.restartAfter(statements);
        } else {
            db.execute(statements);
        }
        source.settle();
    }

    void assertInStep(List<String> migrations) {
        assertThat(source.outOfStep()).isEmpty();
        IntStream.range(0, migrations.size())
                .forEach(i -> assertThat(source.replayed("t" + i))
                        .as(migrations.get(i))
                        .isEqualTo(source.rows("t" + i)));
    }

    void assertNothingRead(List<String> migrations) {
        IntStream.range(0, migrations.size())
                .forEach(i ->
                        assertThat(source.reread("t" + i)).as(migrations.get(i)).isEmpty());
    }
}
