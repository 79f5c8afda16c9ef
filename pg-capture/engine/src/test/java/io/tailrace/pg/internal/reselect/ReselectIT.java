package io.tailrace.pg.internal.reselect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tailrace.pg.MigratedDatabase;
import io.tailrace.pg.TestConnector;
import io.tailrace.testkit.PostgresDatabase;
import io.tailrace.testkit.Received;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@SuppressWarnings("try")
class ReselectIT {
    static final String PLACEHOLDER = "__debezium_unavailable_value";

    @AutoClose
    final MigratedDatabase source = new MigratedDatabase();

    final TestConnector capture = source.capture;
    final PostgresDatabase db = source.db;

    @BeforeEach
    void createTable() {
        db.execute("""
                CREATE TABLE t (id int PRIMARY KEY, n int, big text, blob text);
                ALTER TABLE t ALTER big SET STORAGE EXTERNAL, ALTER blob SET STORAGE EXTERNAL;
                INSERT INTO t SELECT i, 0, repeat(i::text, 3000), repeat('b', 3000) FROM generate_series(1, 3) i""");
    }

    Received last() {
        capture.drain();
        List<Received> records = source.records("t");
        return records.get(records.size() - 1);
    }

    void assertConverges() {
        source.settle();
        assertThat(source.outOfStep()).isEmpty();
        assertThat(source.replayed("t")).isEqualTo(source.rows("t"));
    }

    Connection holding(String sql) throws SQLException {
        Connection connection = db.connect();
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
        return connection;
    }

    @Test
    void anUpdateAndAChangeOfKeyHaveTheWholeRowAndAHeaderNamesWhatWasRead() {
        capture.start();
        db.execute("UPDATE t SET n = 1, blob = 'small' WHERE id = 1");
        assertThat(last().json().at("/after/big").asText()).isEqualTo("1".repeat(3000));
        assertThat(last().headers()).containsEntry("cdc.reselected", "[\"big\"]");

        db.execute("UPDATE t SET id = 9 WHERE id = 2");
        assertThat(last().headers()).containsEntry("cdc.reselected", "[\"big\",\"blob\"]");
        assertConverges();
        assertThat(source.reread("t")).isEmpty();
    }

    @Test
    void aBacklogConvergesAndARowThatHasGoneKeepsThePlaceholder() {
        capture.start();
        source.restartAfter(
                "UPDATE t SET n = 1",
                "UPDATE t SET big = repeat('z', 4000) WHERE id = 1",
                "DELETE FROM t WHERE id = 2",
                "UPDATE t SET id = 4 WHERE id = 3",
                "UPDATE t SET id = 5 WHERE id = 4",
                "INSERT INTO t VALUES (3, 0, 'new')");

        assertConverges();
        assertThat(source.records("t").get(4).json().at("/after/big").asText()).isEqualTo(PLACEHOLDER);
    }

    @Test
    void manyUpdatesShareFewQueries() {
        db.execute("INSERT INTO t SELECT i, 0, repeat('x', 3000) FROM generate_series(4, 2000) i");
        capture.start();
        source.settle();
        String rollbacks = "SELECT xact_rollback FROM pg_stat_database WHERE datname = current_database()";
        long before = db.number(rollbacks);
        db.execute("UPDATE t SET n = 1");
        assertConverges();
        source.stop();

        db.await(
                "SELECT count(*) = 1 FROM pg_stat_activity WHERE datname = current_database() AND usename IS NOT NULL");
        assertThat(db.number(rollbacks) - before)
                .as("each query ends with a rollback")
                .isLessThan(100);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void eachUpdateOfALongBacklogIsWholeWithOrWithoutAConnectionToReadAhead(boolean mayConnect) {
        String role = db.name() + "_role";
        db.execute(
                "INSERT INTO t SELECT i, 0, repeat(i || E'\\t\\\\é\\n', 500) FROM generate_series(4, 1500) i",
                "CREATE TABLE u (LIKE t INCLUDING ALL); INSERT INTO u SELECT id, n, big || 'u' FROM t",
                "CREATE ROLE " + role + " LOGIN REPLICATION; GRANT SELECT ON t, u, zz_witness TO " + role,
                "CREATE PUBLICATION dbz_publication FOR TABLE t, u, zz_witness");
        capture.set("database.user=" + role).start();
        source.settle();
        db.execute("ALTER ROLE " + role + " CONNECTION LIMIT " + (mayConnect ? -1 : 0));

        db.execute(
                "UPDATE t SET n = 1",
                "DO $$ BEGIN FOR i IN 1 .. 1500 LOOP UPDATE t SET n = 2 WHERE id = i; UPDATE u SET n = 2 WHERE id = i; END LOOP; END $$");

        assertThat(capture.drain())
                .filteredOn(record -> record.json().get("op").asText().equals("u"))
                .hasSize(4500)
                .noneMatch(record -> record.value().contains(PLACEHOLDER));
        assertThat(Thread.getAllStackTraces().keySet())
                .anyMatch(thread -> thread.getName().startsWith("tailrace-prefetch-" + db.name()));
        assertThat(source.replayed("t")).isEqualTo(source.rows("t"));
        assertThat(source.replayed("u")).isEqualTo(source.rows("u"));
    }

    @Test
    void aValueOfAnyTypeIsReadAsTheStreamGivesIt() {
        List<String> columns = List.of("padded char(3000)", "bytes bytea", "tree jsonb", "items text[]", "pair pair");
        db.execute("CREATE TYPE pair AS (a text, b text); CREATE TABLE typed (id int PRIMARY KEY, n int, "
                + String.join(", ", columns) + ")");
        columns.forEach(
                column -> db.execute("ALTER TABLE typed ALTER " + column.split(" ", 2)[0] + " SET STORAGE EXTERNAL"));
        capture.set("include.unknown.datatypes=true").start();
        db.execute(
                "INSERT INTO typed SELECT 1, 0, 'a', v::bytea, to_jsonb(v), ARRAY[v, NULL], (v, NULL)::pair FROM repeat('x y', 1000) v",
                "UPDATE typed SET n = n");
        capture.drain();

        List<Received> records = source.records("typed");
        assertThat(records.get(1).headers())
                .containsEntry("cdc.reselected", "[\"padded\",\"bytes\",\"tree\",\"items\",\"pair\"]");
        assertThat(records.get(1).json().get("after"))
                .isEqualTo(records.get(0).json().get("after"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"-i", "md5(i::text)::uuid", "'{a,' || -i", "ARRAY[-i]"})
    void valuesThatOutgrowABatchAreAllReadByAKeyOfAnyType(String key) {
        db.execute(
                "CREATE TABLE keyed AS SELECT " + key + " AS id, 0 AS n, ''::text AS big FROM generate_series(1, 20) i",
                "ALTER TABLE keyed ADD PRIMARY KEY (id), ALTER big SET STORAGE EXTERNAL",
                "UPDATE keyed SET big = rpad(id::text, 400000, '.')");
        capture.start();
        db.execute("UPDATE keyed SET n = 1");
        capture.drain();

        List<Integer> hashes = source.records("keyed").stream()
                .map(record -> (record.key() + record.json().at("/after/big").asText()).hashCode())
                .toList();
        assertThat(hashes.subList(20, hashes.size())).containsExactlyInAnyOrderElementsOf(hashes.subList(0, 20));
    }

    @Test
    void aLockedTableHoldsUpNoOtherAndItsRowsAreSentAgainAfterARestart() throws SQLException {
        capture.start();
        source.settle();
        source.stop();
        db.execute("UPDATE t SET n = 1 WHERE id = 2");
        try (Connection locker = holding("BEGIN; LOCK t")) {
            db.execute("INSERT INTO zz_witness VALUES (2)");
            capture.start().drain();
            assertThat(source.replayed("zz_witness")).containsKey("{\"id\":2}");
            assertThat(last().json().at("/after/big").asText()).isEqualTo(PLACEHOLDER);
            source.restartAfter();
        }

        assertConverges();
        assertThat(source.reread("t")).containsExactly(2);
    }

    @Test
    void aLockOnOnePartitionDoesNotKeepTheValuesOfAnotherFromBeingRead() throws SQLException {
        assumeTrue(TestConnector.POSTGRES.majorVersion() >= 13);
        db.execute("""
                CREATE TABLE p (id int, day date, n int, big text, PRIMARY KEY (id, day)) PARTITION BY RANGE (day);
                ALTER TABLE p ALTER big SET STORAGE EXTERNAL;
                CREATE TABLE cold PARTITION OF p FOR VALUES FROM ('2020-01-01') TO ('2021-01-01');
                CREATE TABLE hot PARTITION OF p FOR VALUES FROM ('2021-01-01') TO ('2022-01-01');
                INSERT INTO p SELECT i, '2021-02-03', 0, repeat(i::text, 3000) FROM generate_series(1, 1200) i""");
        capture.start();
        source.settle();

        try (Connection locker = holding("BEGIN; LOCK cold")) {
            db.execute("UPDATE hot SET n = 1");
            capture.drain();
            assertThat(source.records("p").subList(1200, 2400))
                    .allMatch(record -> record.json()
                            .at("/after/big")
                            .asText()
                            .equals(record.json().at("/after/id").asText().repeat(3000)));
        }
    }

    @Test
    void aRoleThatMayNotReadTheTableIsOutOfStepUntilItMay() {
        String role = db.name() + "_reader";
        db.execute(
                "CREATE ROLE " + role + " LOGIN REPLICATION; GRANT SELECT ON t, zz_witness TO " + role,
                "CREATE PUBLICATION dbz_publication FOR TABLE t, zz_witness",
                "SELECT pg_create_logical_replication_slot('" + capture.slot() + "', 'pgoutput')");
        capture.set("database.user=" + role, "passive=true").start();

        db.execute("REVOKE SELECT ON t FROM " + role, "UPDATE t SET n = 1");
        assertThat(capture.awaitOutOfStep("public.t")).contains("GRANT SELECT", "[unavailable.value.handling]");

        db.execute("GRANT SELECT ON t TO " + role);
        assertConverges();
    }

    @Test
    void aValueIsMaskedAsItsColumnWasEvenIfTheNameNowHasAnother() {
        capture.set("column.truncate.to.2.chars=public.t.blob").start();
        source.settle();
        source.restartAfter(
                "UPDATE t SET n = 1", "ALTER TABLE t RENAME big TO large; ALTER TABLE t RENAME blob TO big");
        source.settle();

        assertThat(source.records("t")).noneMatch(record -> record.value().contains("bbb"));
    }

    @Test
    void aRowThatHasLeftTheRowFilterDoesNotGiveItsNewValues() {
        assumeTrue(TestConnector.POSTGRES.majorVersion() >= 15);
        db.execute("CREATE PUBLICATION dbz_publication FOR TABLE t WHERE (id < 5), zz_witness");
        capture.start();
        source.restartAfter("UPDATE t SET n = 1 WHERE id = 1", "UPDATE t SET id = 7, big = 'private' WHERE id = 1");
        source.settle();

        assertThat(source.records("t"))
                .noneMatch(record -> String.valueOf(record.value()).contains("private"));
    }

    @Test
    void aTableThatIsRenamedToAnExcludedNameDoesNotGiveItsNewValues() {
        db.execute("CREATE PUBLICATION dbz_publication FOR ALL TABLES");
        capture.set("table.exclude.list=public.secret").start();
        source.restartAfter(
                "UPDATE t SET n = 1", "ALTER TABLE t RENAME TO secret", "UPDATE secret SET big = 'private'");
        source.settle();

        assertThat(source.records("t"))
                .filteredOn(record -> record.json().get("op").asText().equals("u"))
                .hasSize(3);
        assertThat(source.records())
                .noneMatch(record -> String.valueOf(record.value()).contains("private"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"compact", "binlog"})
    void theOtherFormatsHaveTheWholeRowToo(String format) {
        capture.set("format=" + format).start();
        db.execute("UPDATE t SET n = 1 WHERE id = 1");

        assertThat(last().value()).contains("1".repeat(3000));
        assertThat(last().headers()).containsKey("cdc.reselected");
    }

    @Test
    void aSettingKeepsThePlaceholder() {
        capture.set("unavailable.value.handling=placeholder").start();
        db.execute("UPDATE t SET n = 1");

        assertThat(last().json().at("/after/big").asText()).isEqualTo(PLACEHOLDER);
        assertThat(last().headers()).doesNotContainKey("cdc.reselected");
    }

    @Test
    void debeziumsPostProcessorChoosesTheColumns() {
        capture.set(
                        "post.processors=again",
                        "again.type=io.debezium.processors.reselect.ReselectColumnsPostProcessor",
                        "post.processors.again.reselect.columns.include.list=public.t:big",
                        "post.processors.again.reselect.null.values=false",
                        "post.processors.again.reselect.cache.ttl.ms=5")
                .start();
        db.execute("UPDATE t SET n = 1");

        assertThat(last().headers()).containsEntry("cdc.reselected", "[\"big\"]");
        assertThat(last().json().at("/after/blob").asText()).isEqualTo(PLACEHOLDER);
    }

    @Test
    void replicaIdentitiesAreSetUnlessThatWouldMakeUpdatesFail() {
        capture.set("replica.identity.autoset.values=public.t:FULL").start();
        db.execute("UPDATE t SET n = 1 WHERE id = 1");
        assertThat(last().json().at("/before/n").asText()).isEqualTo("0");
        assertThat(last().json().at("/after/big").asText()).isEqualTo("1".repeat(3000));
        assertThat(last().headers()).doesNotContainKey("cdc.reselected");
        capture.stop();

        assertThat(capture.set("replica.identity.autoset.values=public.t:NOTHING")
                        .failure())
                .contains("[public.t]", "refuse its updates");
        db.execute("UPDATE t SET n = 2");
    }
}
