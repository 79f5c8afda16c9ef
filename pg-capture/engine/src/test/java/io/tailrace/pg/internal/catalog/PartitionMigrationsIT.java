package io.tailrace.pg.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tailrace.pg.TestConnector;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Partitions that come, go or are maintained, which leaves nothing in the WAL. */
class PartitionMigrationsIT extends MigrationCases {
    private static final String PARTITIONED = """
            CREATE TABLE $ (id int PRIMARY KEY, n int) PARTITION BY RANGE (id);
            CREATE TABLE $_a PARTITION OF $ FOR VALUES FROM (0) TO (4);
            CREATE TABLE $_b PARTITION OF $ FOR VALUES FROM (4) TO (10);
            CREATE TABLE $_empty PARTITION OF $ FOR VALUES FROM (10) TO (20);
            INSERT INTO $ SELECT i, i FROM generate_series(1, 6) i""";

    private static void assumeViaRoot() {
        assumeTrue(TestConnector.POSTGRES.majorVersion() >= 13);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void partitionsThatComeOrAreMaintainedLeaveTheTableInStep(boolean whileStopped) {
        assumeViaRoot();
        List<String> migrations = List.of(
                "CREATE TABLE $_c PARTITION OF $ FOR VALUES FROM (20) TO (30) | INSERT INTO $ VALUES (21, 0)",
                "VACUUM FULL $",
                "UPDATE $ SET n = 0 | VACUUM FULL $",
                "CLUSTER $_a USING $_a_pkey",
                "DROP TABLE $_empty",
                "TRUNCATE $_empty",
                "TRUNCATE $ | INSERT INTO $ VALUES (1, 0)",
                "BEGIN; SAVEPOINT s; TRUNCATE $; INSERT INTO $ VALUES (1, 0); COMMIT");
        migrate(PARTITIONED, whileStopped, migrations);
        assertInStep(migrations);
        assertNothingRead(migrations);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anAttachedPartitionIsReadByItselfAndARewrittenTableAsAWhole(boolean whileStopped) {
        assumeViaRoot();
        capture.set("table.include.list=public.t\\d,public.zz_witness");
        String filled = "CREATE TABLE $_c (id int PRIMARY KEY, n int); INSERT INTO $_c VALUES (21, 0), (22, 0)";
        String attach = "ALTER TABLE $ ATTACH PARTITION $_c FOR VALUES FROM (20) TO (30)";
        List<String> migrations = List.of(
                filled + "|" + attach,
                filled + ";" + attach,
                "CREATE TABLE $_c (id int PRIMARY KEY, n int) PARTITION BY HASH (id);"
                        + " CREATE TABLE $_c0 PARTITION OF $_c FOR VALUES WITH (MODULUS 1, REMAINDER 0);"
                        + " INSERT INTO $_c VALUES (21, 0), (22, 0) |" + attach,
                "ALTER TABLE $ ADD extra int DEFAULT 7",
                "ALTER TABLE $ ALTER n TYPE int USING n * 2");
        migrate(PARTITIONED, whileStopped, migrations);
        assertInStep(migrations);
        List.of("t0", "t1", "t2")
                .forEach(table -> assertThat(source.reread(table)).containsExactly(21, 22));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void rowsThatLeaveWithAPartitionPutTheTableOutOfStep(boolean whileStopped) {
        assumeViaRoot();
        String brief = "CREATE TABLE $_c PARTITION OF $ FOR VALUES FROM (20) TO (30) | INSERT INTO $ VALUES (21, 0) | ";
        List<String> migrations = List.of(
                "TRUNCATE $_a",
                "TRUNCATE $_a | INSERT INTO $ VALUES (1, 0) | VACUUM FULL ANALYZE $_a",
                "TRUNCATE $ | INSERT INTO $ VALUES (1, 0) | TRUNCATE $_a",
                "TRUNCATE $_a | INSERT INTO $ VALUES (0, 0) | ALTER TABLE $ ALTER n TYPE bigint",
                "TRUNCATE $_a | INSERT INTO $ VALUES (1, 0) | ALTER TABLE $ ALTER n TYPE bigint",
                "ALTER TABLE $ DETACH PARTITION $_a",
                "DROP TABLE $_a",
                "INSERT INTO $ VALUES (11, 0) | DROP TABLE $_empty",
                "ALTER TABLE $ ALTER n TYPE bigint | TRUNCATE $_a | INSERT INTO $ VALUES (1, 0)",
                "CREATE TABLE $_c (LIKE $ INCLUDING ALL); ALTER TABLE $ ATTACH PARTITION $_c FOR VALUES FROM (20) TO (30)"
                        + " | INSERT INTO $ VALUES (21, 0) | TRUNCATE $_c",
                brief + "DROP TABLE $_c",
                brief + "TRUNCATE $_c",
                "ALTER TABLE $ DETACH PARTITION $_a; DELETE FROM $_a WHERE id = 1;"
                        + " ALTER TABLE $ ATTACH PARTITION $_a FOR VALUES FROM (0) TO (4)",
                "ALTER TABLE $_a SET UNLOGGED");
        migrate(PARTITIONED, whileStopped, migrations);
        Map<String, String> outOfStep = source.outOfStep();
        IntStream.range(0, migrations.size())
                .forEach(i -> assertThat(outOfStep.get("public.t" + i))
                        .as(migrations.get(i))
                        .contains("partition"));
        assertThat(outOfStep).hasSameSizeAs(migrations);
    }

    @Test
    void aPartitionThatIsEmptiedByDeletesAndThenVacuumedIsInStep() {
        assumeViaRoot();
        migrate(PARTITIONED, false, List.of("DELETE FROM $_a"));
        db.await("SELECT pg_stat_get_tuples_inserted('t0_a'::regclass) = 3"
                + " AND pg_stat_get_tuples_deleted('t0_a'::regclass) = 3");
        db.execute("VACUUM FULL t0_a");
        source.settle();
        assertThat(source.outOfStep()).isEmpty();
    }

    @Test
    void aTableWithNoKeyStaysInStepWhenAPartitionManagerAttachesAnEmptyPartition() {
        assumeViaRoot();
        String create = "CREATE TABLE $_c (LIKE $); ";
        String attach =
                "ALTER TABLE $ ATTACH PARTITION $_c FOR VALUES FROM (20) TO (30) | INSERT INTO $ VALUES (22, 0)";
        migrate(
                PARTITIONED.replace(" PRIMARY KEY", ""),
                true,
                List.of(create + attach, create + "INSERT INTO $_c VALUES (21, 0); " + attach));
        assertThat(source.outOfStep()).containsOnlyKeys("public.t1");
    }

    @Test
    void aForeignPartitionIsReportedAndNeverQueried() {
        assumeViaRoot();
        db.execute("CREATE FOREIGN DATA WRAPPER nothing; CREATE SERVER nowhere FOREIGN DATA WRAPPER nothing");
        migrate(
                PARTITIONED.replace(" PRIMARY KEY", ""),
                false,
                List.of("CREATE FOREIGN TABLE $_c PARTITION OF $ FOR VALUES FROM (20) TO (30) SERVER nowhere"
                        + " | ALTER TABLE $ ADD extra int DEFAULT 7"));
        assertThat(source.outOfStep().get("public.t0")).contains("[public.t0_c]", "foreign");
    }

    @Test
    void oneSettingAcceptsRemovedPartitionsAndADetachedOneIsNotCaptured() {
        assumeViaRoot();
        capture.set("partition.removal.accepted=public.t[01]");
        migrate(
                PARTITIONED,
                false,
                List.of(
                        "ALTER TABLE $ DETACH PARTITION $_a",
                        "TRUNCATE $_a; INSERT INTO $ VALUES (1, 0)",
                        "DROP TABLE $_a"));
        source.restartAfter("INSERT INTO t0_a VALUES (50, 0)");
        source.settle();
        assertThat(source.outOfStep()).containsOnlyKeys("public.t2");
        assertThat(source.outOfStep().get("public.t2")).contains("[partition.removal.accepted]");
        assertThat(source.records("t0_a")).isEmpty();

        db.execute("ALTER PUBLICATION dbz_publication ADD TABLE t0_a");
        source.settle();
        assertThat(source.replayed("t0_a")).isEqualTo(source.rows("t0_a"));
    }

    @Test
    void aRoleThatMayReadOnlyThePartitionedTableTellsAVacuumFromATruncate() {
        assumeViaRoot();
        String role = db.name() + "_reader";
        db.execute(
                PARTITIONED.replace("$", "t0"),
                PARTITIONED.replace("$", "t1"),
                "CREATE ROLE " + role + " LOGIN REPLICATION; GRANT SELECT ON t0, t1, zz_witness TO " + role,
                "CREATE PUBLICATION dbz_publication FOR TABLE t0, t1, zz_witness WITH (publish_via_partition_root)",
                "SELECT pg_create_logical_replication_slot('" + capture.slot() + "', 'pgoutput')");
        capture.set("database.user=" + role, "passive=true").start();
        source.settle();
        db.execute("VACUUM FULL t0_a", "TRUNCATE t1_a");
        source.settle();
        assertThat(source.outOfStep()).containsOnlyKeys("public.t1");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aPublicationForAllTablesDoesNotMakeADetachedPartitionCaptured(boolean whileStopped) {
        assumeViaRoot();
        capture.set("publication.autocreate.mode=all_tables");
        migrate(
                PARTITIONED,
                whileStopped,
                List.of("ALTER TABLE $ DETACH PARTITION $_a | INSERT INTO $_a VALUES (50, 0)"));

        assertThat(source.outOfStep()).containsOnlyKeys("public.t0");
        assertThat(source.records("t0_a")).isEmpty();
    }
}
