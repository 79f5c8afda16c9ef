package io.tailrace.pg.internal.stream;

import static io.tailrace.pg.TestConnector.POSTGRES;
import static io.tailrace.pg.TestConnector.brief;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import io.tailrace.pg.TestConnector;
import io.tailrace.testkit.Json;
import io.tailrace.testkit.PostgresDatabase;
import io.tailrace.testkit.PostgresServer;
import io.tailrace.testkit.Received;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.kafka.connect.json.JsonConverter;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Keys, replica identities, partitions and DDL, beyond the conformance scenarios. */
class ChangesIT {
    @AutoClose
    final TestConnector capture = new TestConnector();

    final PostgresDatabase db = capture.db;

    @Test
    void theIdentityIndexIsTheKeyInEveryOperation() {
        db.execute(
                "CREATE TABLE t (id int PRIMARY KEY, a text NOT NULL, b int NOT NULL)",
                "CREATE UNIQUE INDEX t_ba ON t (b, a)",
                "ALTER TABLE t REPLICA IDENTITY USING INDEX t_ba",
                "INSERT INTO t VALUES (1, 'x', 5)");
        capture.start();
        db.execute("UPDATE t SET id = 2", "UPDATE t SET a = 'y'", "DELETE FROM t");

        assertThat(brief(capture.drain()))
                .containsExactly(
                        "t r {b:5,a:x} null {id:1,a:x,b:5}",
                        "t u {b:5,a:x} null {id:2,a:x,b:5}",
                        "t d {b:5,a:x} {id:0,a:x,b:5} null",
                        "t tombstone {b:5,a:x}",
                        "t c {b:5,a:y} null {id:2,a:y,b:5}",
                        "t d {b:5,a:y} {id:0,a:y,b:5} null",
                        "t tombstone {b:5,a:y}");
    }

    @Test
    void identityNothingKeepsThePrimaryKeyAndAKeylessDeleteHasNoTombstone() {
        db.execute(
                "CREATE TABLE n (id int PRIMARY KEY); ALTER TABLE n REPLICA IDENTITY NOTHING",
                "CREATE TABLE k (a int); ALTER TABLE k REPLICA IDENTITY FULL; INSERT INTO k VALUES (1)",
                "CREATE TABLE e (); INSERT INTO e DEFAULT VALUES");
        capture.start();
        db.execute("INSERT INTO n VALUES (1)", "DELETE FROM k", "INSERT INTO e DEFAULT VALUES");

        assertThat(brief(capture.drain()))
                .containsExactly(
                        "e r null null {}",
                        "k r null null {a:1}",
                        "n c {id:1} null {id:1}",
                        "k d null {a:1} null",
                        "e c null null {}");
    }

    @Test
    void partitionsGoThroughTheirRootAndInheritedRowsOnlyOnce() {
        assumeTrue(POSTGRES.majorVersion() >= 13);
        db.execute("""
                CREATE TABLE p (id int, r text, PRIMARY KEY (id, r)) PARTITION BY LIST (r);
                CREATE TABLE p_eu PARTITION OF p FOR VALUES IN ('eu');
                CREATE TABLE p_us (r text NOT NULL, id int NOT NULL);
                ALTER TABLE p ATTACH PARTITION p_us FOR VALUES IN ('us');
                CREATE TABLE base (id int PRIMARY KEY); CREATE TABLE child () INHERITS (base);
                INSERT INTO p VALUES (1, 'eu'); INSERT INTO child VALUES (9)""");
        capture.set("skipped.operations=none").start();
        db.execute(
                "UPDATE p SET r = 'us'",
                "CREATE TABLE p_new PARTITION OF p DEFAULT",
                "INSERT INTO p VALUES (2, 'jp')",
                "TRUNCATE p");

        assertThat(brief(capture.drain()))
                .containsExactly(
                        "child r null null {id:9}",
                        "p r {id:1,r:eu} null {id:1,r:eu}",
                        "p d {id:1,r:eu} {id:1,r:eu} null",
                        "p tombstone {id:1,r:eu}",
                        "p c {id:1,r:us} null {id:1,r:us}",
                        "p c {id:2,r:jp} null {id:2,r:jp}",
                        "p t {id:-2147483648,r:__truncate} null null");
    }

    @Test
    void partitionsKeepTheirOwnNamesWhenNotPublishedThroughTheRoot() {
        db.execute("""
                CREATE TABLE p (id int) PARTITION BY LIST (id);
                CREATE TABLE p_1 PARTITION OF p FOR VALUES IN (1); INSERT INTO p VALUES (1)""");
        capture.set("publish.via.partition.root=false", "table.include.list=public.p");
        assertThat(capture.failure()).contains("lacks the captured tables [public.p_1]", "publish_via_partition_root");

        capture.set("table.include.list=public.p.*").start();
        db.execute("INSERT INTO p VALUES (1)");
        assertThat(brief(capture.drain())).containsExactly("p_1 r null null {id:1}", "p_1 c null null {id:1}");
    }

    @Test
    void anUnchangedKeyThatIsStoredOutOfLineIsStillTheKey() {
        // Minor releases from before 2022 do not log such a key, and conda-forge has only those of the older versions.
        assumeTrue(POSTGRES.majorVersion() >= 13);
        db.execute(
                "CREATE TABLE t (id text PRIMARY KEY, n int); ALTER TABLE t ALTER id SET STORAGE EXTERNAL",
                "INSERT INTO t VALUES (repeat('k', 2500), 0)");
        capture.start();
        db.execute("UPDATE t SET n = 1");

        String id = "k".repeat(2500);
        assertThat(brief(capture.drain()))
                .endsWith("t u {id:" + id + "} null {id:" + id + ",n:1}")
                .hasSize(2);
    }

    @Test
    void changesFromBeforeLaterDdlKeepTheirOwnShape() {
        db.execute("""
                CREATE TABLE renamed (id int PRIMARY KEY, v int); ALTER TABLE renamed REPLICA IDENTITY FULL;
                CREATE DOMAIN small AS int; CREATE TABLE dropped (v small, id int PRIMARY KEY)""");
        capture.start().stop();
        db.execute(
                "INSERT INTO renamed VALUES (1, 1); INSERT INTO dropped VALUES (7, 2)",
                "ALTER TABLE renamed RENAME id TO code; DROP TABLE dropped; DROP DOMAIN small",
                "DELETE FROM renamed");

        assertThat(brief(capture.start().drain()))
                .containsExactly(
                        "renamed c {id:1} null {id:1,v:1}",
                        "dropped c {id:2} null {v:7,id:2}",
                        "renamed d {code:1} {code:1,v:1} null",
                        "renamed tombstone {code:1}");
    }

    @Test
    void aNullFromBeforeSetNotNullGetsASchemaThatAllowsIt() {
        db.execute("CREATE TABLE t (id int PRIMARY KEY, v text)");
        capture.set("value.converter.schemas.enable=true").start().stop();
        db.execute(
                "INSERT INTO t VALUES (1, NULL)",
                "UPDATE t SET v = 'x'",
                "ALTER TABLE t ALTER v SET NOT NULL, ALTER v SET DEFAULT 'it''s'");

        List<JsonNode> values =
                capture.start().drain().stream().map(Received::json).toList();
        assertThat(values.get(0).at("/payload/after/v").isNull()).isTrue();
        assertThat(values.get(0).at("/schema/fields/1/fields/1"))
                .hasToString("{\"type\":\"string\",\"optional\":true,\"field\":\"v\"}");
        assertThat(values.get(1).at("/schema/fields/1/fields/1"))
                .hasToString("{\"type\":\"string\",\"optional\":false,\"default\":\"it's\",\"field\":\"v\"}");
    }

    @Test
    void onlyFunctionsAndConstantsOfTheColumnsOwnTypeAreDeclaredAsDefaults() {
        db.execute("""
                CREATE TABLE t (id serial PRIMARY KEY, a int NOT NULL DEFAULT -1, b numeric(4,2) NOT NULL DEFAULT 1.5,
                    c int NOT NULL DEFAULT 1.5, d timestamp NOT NULL DEFAULT '2024-01-01'::date,
                    e text NOT NULL DEFAULT 'a' || 'b', f bool NOT NULL DEFAULT true, g int DEFAULT 3);
                INSERT INTO t DEFAULT VALUES""");
        capture.set("value.converter.schemas.enable=true").start();

        assertThat(capture.drain().get(0).json().at("/schema/fields/1/fields"))
                .map(field -> field.path("default").asText("none"))
                .containsExactly("0", "-1", "AJY=", "none", "none", "none", "true", "none");
    }

    @Test
    void listsChooseSchemasTablesAndColumnsButAKeyKeepsItsColumns() {
        db.execute("""
                CREATE SCHEMA hidden; CREATE TABLE hidden.t (id int PRIMARY KEY); CREATE TABLE audit (id int PRIMARY KEY);
                CREATE TABLE t (secret text, id int PRIMARY KEY, v int)""");
        String writes =
                "INSERT INTO hidden.t VALUES (%1$d); INSERT INTO audit VALUES (%1$d); INSERT INTO t VALUES ('s', %1$d, 5)";
        db.execute(writes.formatted(1));
        capture.set(
                        "schema.exclude.list=hidden",
                        "table.exclude.list=PUBLIC.aud.*",
                        "column.exclude.list=public.t.secret, .*\\.id")
                .start();
        db.execute(writes.formatted(2));

        assertThat(brief(capture.drain())).containsExactly("t r {id:1} null {v:5}", "t c {id:2} null {v:5}");
    }

    @Test
    void aCustomKeyIsNeverMadeUpForADelete() {
        db.execute("""
                CREATE TABLE logged (id int PRIMARY KEY, shop int NOT NULL); ALTER TABLE logged REPLICA IDENTITY FULL;
                CREATE TABLE unlogged (id int PRIMARY KEY, shop int NOT NULL);
                INSERT INTO logged VALUES (1, 7); INSERT INTO unlogged VALUES (1, 7)""");
        capture.set("message.key.columns=public.logged:shop,id; (.*).unlogged:shop")
                .start();
        db.execute("DELETE FROM logged; DELETE FROM unlogged");

        assertThat(brief(capture.drain()))
                .containsExactly(
                        "logged r {shop:7,id:1} null {id:1,shop:7}",
                        "unlogged r {shop:7} null {id:1,shop:7}",
                        "logged d {shop:7,id:1} {id:1,shop:7} null",
                        "logged tombstone {shop:7,id:1}",
                        "unlogged d {shop:null} {id:1,shop:0} null");
    }

    @Test
    void skippedOperationsAndTombstonesAreLeftOutWithoutRenumberingTheRest() {
        db.execute("CREATE TABLE t (id int PRIMARY KEY, v int)");
        capture.set("skipped.operations=c,u", "tombstones.on.delete=false").start();
        db.execute("INSERT INTO t VALUES (1, 1); UPDATE t SET v = 2; DELETE FROM t");

        List<Received> records = capture.drain();
        assertThat(brief(records)).containsExactly("t d {id:1} {id:1,v:null} null");
        assertThat(records.get(0).headers().get("cdc.position"))
                .matches("\\d+-" + capture.slot() + "/\\p{XDigit}{16}0{15}3/0");
    }

    @Test
    void onlyCommittedWorkArrivesAndInCommitOrder() throws SQLException {
        db.execute("CREATE TABLE t (id int PRIMARY KEY)");
        capture.start();
        try (Connection early = db.connect();
                Statement slow = early.createStatement()) {
            slow.execute("BEGIN; INSERT INTO t VALUES (1); SAVEPOINT s; INSERT INTO t VALUES (2); ROLLBACK TO s");
            db.execute("INSERT INTO t VALUES (3)", "BEGIN; INSERT INTO t VALUES (4); ROLLBACK");
            db.execute("BEGIN; INSERT INTO t VALUES (5); PREPARE TRANSACTION 'p'", "ROLLBACK PREPARED 'p'");
            slow.execute("COMMIT");
        }

        List<Received> records = capture.drain();
        assertThat(records).map(Received::key).containsExactly("{\"id\":3}", "{\"id\":1}");
        assertThat(records).map(record -> record.headers().get("cdc.position")).isSorted();
        assertThat(records.get(1).json().at("/source/lsn").asLong())
                .isLessThan(records.get(0).json().at("/source/lsn").asLong());
    }

    @Test
    void aReplicatedTransactionNamesItsOrigin() {
        db.execute("CREATE TABLE t (id int PRIMARY KEY)", "SELECT pg_replication_origin_create('east')");
        capture.start();
        db.execute(
                "SELECT pg_replication_origin_session_setup('east')",
                "BEGIN; SELECT pg_replication_origin_xact_setup('0/2A', now()); INSERT INTO t VALUES (1); COMMIT");

        assertThat(capture.drain().get(0).value()).contains("\"origin\":\"east\",\"origin_lsn\":42}");
    }

    @Test
    void generatedColumnsAreInNeitherSnapshotNorStream() {
        assumeTrue(POSTGRES.majorVersion() >= 12);
        db.execute(
                "CREATE TABLE t (id int PRIMARY KEY, g int NOT NULL GENERATED ALWAYS AS (id * 2) STORED, v int); INSERT INTO t (id) VALUES (1)");
        capture.start();
        db.execute("INSERT INTO t (id) VALUES (2)");

        assertThat(brief(capture.drain()))
                .containsExactly("t r {id:1} null {id:1,v:null}", "t c {id:2} null {id:2,v:null}");
    }

    @Test
    void hostileNamesStayText() {
        PostgresDatabase odd = POSTGRES.createDatabase("a \"b\"/?é%+'");
        String table = "\"s'\"\"; --\".\"t?{fn x}\\ 😀\"";
        odd.execute(
                "CREATE SCHEMA \"s'\"\"; --\"",
                "CREATE TABLE " + table + " (\"c\"\"\t$$\" int PRIMARY KEY)",
                "INSERT INTO " + table + " VALUES (1)");
        try (TestConnector hostile = new TestConnector(odd)) {
            hostile.set(
                            "name=odd",
                            "slot.name=odd",
                            "topic.prefix=odd",
                            "publication.name=P'u\"b, x",
                            "publication.autocreate.mode=filtered",
                            "value.converter.schemas.enable=true")
                    .start();
            odd.execute("INSERT INTO " + table + " VALUES (2)");

            assertThat(hostile.drain()).hasSize(2).allSatisfy(record -> {
                assertThat(record.topic()).isEqualTo("odd.s____--.t__fn_x____");
                assertThat(record.json().at("/payload/source/table").asText()).isEqualTo("t?{fn x}\\ 😀");
                assertThat(record.json().at("/payload/source/db").asText()).isEqualTo(odd.name());
                assertThat(record.json().at("/payload/after").has("c\"\t$$")).isTrue();
            });
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"DEFAULT", "FULL"})
    void aBacklogKeepsTheKeyAndTheTypesOfATableThatIsGone(String identity) {
        db.execute("""
                CREATE TYPE mood AS ENUM ('a', 'b'); CREATE DOMAIN price AS numeric(10,2);
                CREATE TABLE t (id int, tenant int, moods mood[], price price, PRIMARY KEY (tenant, id));
                ALTER TABLE t REPLICA IDENTITY\s""" + identity);
        capture.start().stop();
        db.execute("INSERT INTO t VALUES (1, 7, '{a,b}', 1.5)", "DROP TABLE t; DROP TYPE mood; DROP DOMAIN price");

        assertThat(brief(capture.start().drain()))
                .containsExactly("t c {tenant:7,id:1} null {id:1,tenant:7,moods:[a,b],price:AJY=}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"DEFAULT", "FULL"})
    void aBacklogsUpdatesAndDeletesKeepTheirKeysWhenACopyTakesTheTablesPlace(String identity) {
        db.execute(
                "CREATE TABLE t (id int, tenant int, v int, PRIMARY KEY (tenant, id)); ALTER TABLE t REPLICA IDENTITY "
                        + identity,
                "INSERT INTO t VALUES (1, 7), (2, 7)");
        capture.start().drain();
        capture.stop();
        db.execute(
                "UPDATE t SET v = 1 WHERE id = 1; DELETE FROM t WHERE id = 2",
                "CREATE TABLE copy (LIKE t INCLUDING ALL); INSERT INTO copy SELECT * FROM t",
                "DROP TABLE t; ALTER TABLE copy RENAME TO t");

        assertThat(capture.start().await(4))
                .map(record ->
                        (record.value() == null ? "-" : record.json().get("op").asText())
                                + record.key().replace("\"", ""))
                .containsExactly("u{tenant:7,id:1}", "d{tenant:7,id:2}", "-{tenant:7,id:2}", "r{tenant:7,id:1}");
    }

    @Test
    void withNoPrimaryKeyAUniqueIndexThatHasNoNullsIsTheKey() {
        db.execute("""
                CREATE TABLE t (maybe int UNIQUE, a int NOT NULL, b int NOT NULL); CREATE UNIQUE INDEX z ON t (b, a);
                CREATE UNIQUE INDEX partial ON t (a) WHERE a > 5; ALTER TABLE t REPLICA IDENTITY FULL; INSERT INTO t VALUES (NULL, 1, 2)""");
        capture.start();
        db.execute("DELETE FROM t");

        assertThat(capture.drain())
                .map(Received::key)
                .containsExactly("{\"b\":2,\"a\":1}", "{\"b\":2,\"a\":1}", "{\"b\":2,\"a\":1}");
    }

    @Test
    void rowsThatPassEachOtherUnderADeferrableKeyAreReadAgain() {
        db.execute(
                "CREATE TABLE t (id int PRIMARY KEY DEFERRABLE); ALTER TABLE t REPLICA IDENTITY FULL; INSERT INTO t VALUES (1), (2)");
        capture.set("signal.poll.interval.ms=50").start();
        db.execute("UPDATE t SET id = id + 1");

        Set<String> live = new HashSet<>();
        capture.await(10).forEach(record -> {
            if (record.value() == null) {
                live.remove(record.key());
            } else {
                live.add(record.key());
            }
        });
        assertThat(live).containsExactlyInAnyOrder("{\"id\":2}", "{\"id\":3}");
    }

    @ParameterizedTest
    @CsvSource({"public.заказы, public.товары, share topic", "app.log_entry, app_log.entry, Kafka takes for the same"})
    void tablesWhoseTopicsWouldClashAreRefusedWithARemedyThatWorks(String first, String second, String cause) {
        db.execute("CREATE SCHEMA app; CREATE SCHEMA app_log");
        Stream.of(first, second)
                .forEach(table -> db.execute(
                        "CREATE TABLE " + table + " (id int PRIMARY KEY); INSERT INTO " + table + " VALUES (1)"));
        String message = capture.failure();
        assertThat(message).contains(first, second, cause);
        assertThat(capture.records()).isEmpty();

        capture.set("topic.naming.strategy=" + message.substring(message.indexOf("io.debezium")))
                .start();
        assertThat(capture.drain())
                .map(record -> record.topic().replace('.', '_'))
                .hasSize(2)
                .doesNotHaveDuplicates();
    }

    @Test
    void aValueThatCannotBeRepresentedChangesOnlyItsColumn() {
        db.execute(
                "CREATE TABLE t (id int PRIMARY KEY, price numeric(8,2) NOT NULL, n int NOT NULL); INSERT INTO t VALUES (1, 'NaN', 1), (2, 1, 1)");
        List<Received> records = capture.set("key.converter.schemas.enable=true", "value.converter.schemas.enable=true")
                .start()
                .drain();

        assertThat(Json.parse(records.get(0).key()).get("schema"))
                .isEqualTo(Json.parse(records.get(1).key()).get("schema"));
        assertThat(records.get(0).json().at("/schema/fields/1/fields"))
                .map(field -> field.get("optional").asBoolean())
                .containsExactly(false, true, false);
        assertThat(records.get(0).headers()).containsEntry("cdc.unrepresented", "{\"after.price\":\"NaN\"}");
        assertThat(records.get(1).json().at("/schema/fields/1/fields"))
                .noneMatch(field -> field.get("optional").asBoolean());
        assertThat(records.get(1).headers()).doesNotContainKey("cdc.unrepresented");
    }

    @Test
    void aDefaultAsAStringHasItsColumnsScale() {
        db.execute("CREATE TABLE t (price numeric(8,2) NOT NULL DEFAULT 0); INSERT INTO t DEFAULT VALUES");
        capture.set("value.converter.schemas.enable=true", "decimal.handling.mode=string")
                .start();
        assertThat(capture.drain()
                        .get(0)
                        .json()
                        .at("/schema/fields/1/fields/0/default")
                        .asText())
                .isEqualTo("0.00");
    }

    @Test
    void aKeyHasTheBytesThatJsonConverterGivesIt() {
        db.execute("CREATE TABLE t (name text, x float8, PRIMARY KEY (name, x)); INSERT INTO t VALUES ('é😀', 2e23)");
        try (JsonConverter converter = new JsonConverter()) {
            converter.configure(Map.of("schemas.enable", "false"), true);
            Map<String, Object> key = new TreeMap<>(Map.of("name", "é😀", "x", Double.valueOf("2e23")));
            capture.set("signal.poll.interval.ms=50").start();
            // A snapshot, an update, a read after a migration, a delete and its tombstone.
            db.execute("UPDATE t SET x = x", "ALTER TABLE t ADD later int DEFAULT 1");
            capture.await(3);
            db.execute("DELETE FROM t");
            assertThat(capture.await(5))
                    .map(Received::key)
                    .containsOnly(new String(converter.fromConnectData("t", null, key), UTF_8));
        }
    }

    @Test
    @EnabledIf("io.tailrace.testkit.PostgresServer#canBuildLocales")
    void moneyHasTheDigitsOfTheDatabasesCurrency() {
        try (PostgresServer server = PostgresServer.withLocale("ja_JP", "lc_monetary = 'ja_JP.UTF-8'");
                TestConnector yen = new TestConnector(server.createDatabase())) {
            yen.db.execute("CREATE TABLE t (price money, prices money[]); INSERT INTO t VALUES (1234, '{1234}')");
            yen.set("decimal.handling.mode=string").start().db.execute("INSERT INTO t VALUES (-5, '{5}')");
            List<String> texts = yen.db.rows("SELECT prices FROM t");
            assertThat(texts.get(0)).contains("1,234");
            assertThat(yen.drain())
                    .map(record -> record.json().at("/after/price").asText() + " "
                            + record.json().at("/after/prices").asText())
                    .containsExactly("1234 " + texts.get(0), "-5 " + texts.get(1));
        }
    }

    @Test
    void anEnumListsALabelFromTheFirstRowThatHasIt() {
        db.execute("CREATE TYPE mood AS ENUM ('a'); CREATE TABLE t (one mood, many mood[])");
        capture.set("value.converter=org.apache.kafka.connect.json.JsonConverter")
                .start();
        for (String change : List.of(
                "INSERT INTO t VALUES ('a')",
                "ALTER TYPE mood ADD VALUE 'b'",
                "INSERT INTO t VALUES ('b')",
                "ALTER TYPE mood ADD VALUE 'c'",
                "INSERT INTO t VALUES (NULL, '{a,c}')")) {
            db.execute(change);
            capture.drain();
        }
        assertThat(capture.records())
                .map(record -> record.json()
                        .at("/schema/fields/1/fields/0/parameters/allowed")
                        .asText())
                .containsExactly("a", "a,b", "a,b,c");
    }

    @Test
    void aPartitionThatLogsLessThanItsRootGivesNoFalseNulls() {
        assumeTrue(TestConnector.POSTGRES.majorVersion() >= 13);
        db.execute("""
                CREATE TABLE p (id int PRIMARY KEY, a text, b text) PARTITION BY LIST (id);
                CREATE TABLE whole PARTITION OF p FOR VALUES IN (1); CREATE TABLE keyed PARTITION OF p DEFAULT;
                ALTER TABLE p REPLICA IDENTITY FULL; ALTER TABLE whole REPLICA IDENTITY FULL;
                INSERT INTO p VALUES (1, 'x', NULL), (2, 'x', 'y')""");
        capture.set("format=binlog", "snapshot.mode=no_data").start();
        db.execute("DELETE FROM whole", "DELETE FROM keyed");
        assertThat(capture.drain())
                .filteredOn(record -> record.value() != null)
                .map(record -> record.json().get("values").toString().replace("\"", ""))
                .containsExactly("{id:1,a:x,b:null}", "{id:2}");
        assertThat(capture.status().outOfStep()).isEmpty();
    }

    @Test
    void tablesOfOneNameAreRefusedWhereTopicsLeaveOutTheSchema() {
        db.execute("CREATE SCHEMA s; CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE s.t (id int PRIMARY KEY)");
        assertThat(capture.set("topic.naming.strategy=io.debezium.schema.DefaultTopicNamingStrategy")
                        .failure())
                .contains("[public.t] and [s.t] would share topic");
    }
}
