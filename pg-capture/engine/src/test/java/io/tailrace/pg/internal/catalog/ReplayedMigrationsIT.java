package io.tailrace.pg.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tailrace.pg.MigratedDatabase;
import io.tailrace.pg.TestConnector;
import io.tailrace.testkit.PostgresServer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Changes that the server knows only from its WAL, which has no command ids. */
class ReplayedMigrationsIT {
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aPartitionThatWasCreatedFilledAndAttachedAtOnceIsReadAndAfterACleanRestartNoOther(boolean crash) {
        try (PostgresServer server = new PostgresServer();
                MigratedDatabase source = new MigratedDatabase(new TestConnector(server.createDatabase()))) {
            assumeTrue(server.majorVersion() >= 13);
            source.db.execute("CREATE TABLE t (id int PRIMARY KEY) PARTITION BY RANGE (id)");
            source.capture.start();
            source.settle();
            source.stop();
            source.db.execute(
                    """
                    CREATE TABLE filled (LIKE t INCLUDING ALL); INSERT INTO filled VALUES (1), (2);
                    ALTER TABLE t ATTACH PARTITION filled FOR VALUES FROM (0) TO (10)""",
                    "CREATE TABLE streamed PARTITION OF t FOR VALUES FROM (10) TO (20)",
                    "INSERT INTO t VALUES (11)");
            if (crash) {
                server.crash();
            } else {
                server.stop();
            }
            server.restart();
            source.capture.start();
            source.settle();

            assertThat(source.replayed("t")).isEqualTo(source.rows("t"));
            assertThat(source.outOfStep()).isEmpty();
            if (!crash) {
                assertThat(source.reread("t")).containsExactly(1, 2);
            }
        }
    }
}
