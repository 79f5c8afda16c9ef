package io.tailrace.pg.internal.catalog;

import static io.tailrace.pg.TestConnector.POSTGRES;
import static io.tailrace.pg.TestConnector.brief;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tailrace.pg.TestConnector;
import io.tailrace.pg.internal.check.SetupSql;
import io.tailrace.pg.internal.config.ConnectorConfig;
import io.tailrace.testkit.Folders;
import io.tailrace.testkit.Json;
import io.tailrace.testkit.PostgresDatabase;
import io.tailrace.testkit.PostgresServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The publication follows the catalog, and never makes a write fail. */
class NewTablesIT {
    @AutoClose
    final TestConnector capture = new TestConnector().set("signal.poll.interval.ms=50");

    final PostgresDatabase db = capture.db;

    List<String> published() {
        return db.rows(
                "SELECT tablename || CASE WHEN pubname LIKE '%inserts' THEN ' inserts' ELSE '' END FROM pg_publication_tables ORDER BY 1");
    }

    void awaitPublished(String... tables) {
        Awaitility.await().untilAsserted(() -> assertThat(published()).containsExactly(tables));
    }

    @Test
    void noTableWithoutAnIdentityIsMadeToRefuseWritesAndItsInsertsArrive() {
        db.execute("""
                CREATE TABLE keyless (n int); CREATE TABLE excluded (n int); CREATE TABLE deferred (n int PRIMARY KEY DEFERRABLE);
                CREATE TABLE keyed (n int PRIMARY KEY); INSERT INTO excluded VALUES (1)""");
        capture.set("table.exclude.list=public.excluded").start();
        db.execute("INSERT INTO keyless VALUES (1); INSERT INTO deferred VALUES (1); UPDATE excluded SET n = 2");

        assertThat(published()).containsExactly("deferred inserts", "keyed", "keyless inserts");
        assertThat(brief(capture.drain())).containsExactly("keyless c null null {n:1}", "deferred c {n:1} null {n:1}");
        assertThat(capture.status().outOfStep()).isEmpty();

        db.execute("UPDATE keyless SET n = 2; DELETE FROM deferred");
        assertThat(capture.awaitOutOfStep("public.deferred", "public.keyless"))
                .contains("only its inserts are published", "REPLICA IDENTITY FULL");
        assertThat(capture.status().isHealthy()).isFalse();

        db.execute("CREATE TABLE later (n int); INSERT INTO later VALUES (1); UPDATE later SET n = 2");
        awaitPublished("deferred inserts", "keyed", "keyless inserts", "later inserts");
        db.execute("UPDATE later SET n = 3; DELETE FROM later");
    }

    @Test
    void aNewTableJoinsWithTheRowsThatItHas() {
        capture.start();
        db.execute("CREATE TABLE a (id int PRIMARY KEY); INSERT INTO a VALUES (1)");
        capture.await(1);
        db.execute(
                "CREATE TABLE keyless (n int); INSERT INTO keyless VALUES (1), (2); DELETE FROM keyless WHERE n = 3");
        capture.await(3);
        db.execute("DELETE FROM a; INSERT INTO keyless VALUES (3)");

        assertThat(brief(capture.drain()))
                .containsExactly(
                        "a r {id:1} null {id:1}",
                        "keyless r null null {n:1}",
                        "keyless r null null {n:2}",
                        "a d {id:1} {id:1} null",
                        "a tombstone {id:1}",
                        "keyless c null null {n:3}");
        assertThat(capture.status().outOfStep()).isEmpty();
    }

    @Test
    void aTableCreatedWhileCaptureIsStoppedIsLoadedEvenWithNoFirstSnapshot() {
        db.execute(
                "CREATE TABLE old (id int PRIMARY KEY); INSERT INTO old VALUES (1); CREATE TABLE first (id int PRIMARY KEY)");
        capture.set("snapshot.mode=no_data", "table.exclude.list=public.old")
                .start()
                .stop();
        db.execute("CREATE TABLE young (id int PRIMARY KEY); INSERT INTO young VALUES (2)");

        assertThat(brief(capture.set("table.exclude.list=").start().await(1)))
                .containsExactly("young r {id:2} null {id:2}");
    }

    @Test
    void aWriteFromBeforeTheJoinThatCommitsAfterItIsLoaded() throws SQLException {
        db.execute("CREATE TABLE c (id int); CREATE TABLE d (id int PRIMARY KEY)");
        capture.set("publication.autocreate.mode=no_tables").start();
        try (Connection connection = db.connect();
                Statement open = connection.createStatement()) {
            open.execute("BEGIN; INSERT INTO c VALUES (1); INSERT INTO d VALUES (1)");
            db.execute("ALTER PUBLICATION dbz_publication ADD TABLE c, d");
            Awaitility.await().until(() -> capture.status().incremental().tablesLeft() == 1);
            open.execute("COMMIT");
        }
        Awaitility.await()
                .untilAsserted(() -> assertThat(capture.records())
                        .map(record -> record.topic().replaceFirst(".*\\.", ""))
                        .contains("c", "d"));
    }

    @Test
    void aTableMovesWhenItGainsOrLosesItsKey() {
        db.execute("CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int); INSERT INTO b VALUES (1)");
        capture.start();
        db.execute("ALTER TABLE a DROP CONSTRAINT a_pkey; ALTER TABLE b ADD PRIMARY KEY (id)");
        awaitPublished("a inserts", "b");
        db.execute("UPDATE a SET id = 2");

        assertThat(brief(capture.await(2))).containsExactly("b r null null {id:1}", "b r {id:1} null {id:1}");
        assertThat(capture.awaitOutOfStep("public.b")).contains("earlier records may have no key");
    }

    @Test
    void aTableThatLosesItsIdentityIsMovedWhileTheStreamWaitsForItsSink() {
        db.execute("CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY)");
        capture.takeOnly(1).start();
        db.execute("INSERT INTO a VALUES (1), (2)");
        capture.await(1);
        db.execute("ALTER TABLE a DROP CONSTRAINT a_pkey");
        awaitPublished("a inserts", "b");
        db.execute("UPDATE a SET id = 3");

        assertThat(capture.records()).hasSize(1);
        assertThat(capture.takeOnly(Integer.MAX_VALUE).awaitOutOfStep("public.a"))
                .containsAnyOf("has lost its replica identity", "only its inserts are published");
    }

    @Test
    void andWhileAFirstStartWaitsForItsSlot() throws SQLException {
        db.execute("CREATE TABLE a (id int PRIMARY KEY); INSERT INTO a VALUES (1)");
        try (Connection connection = db.connect();
                Statement open = connection.createStatement()) {
            open.execute("BEGIN; SELECT txid_current()");
            capture.launch();
            db.await("SELECT count(*) > 0 FROM pg_locks WHERE NOT granted AND locktype = 'transactionid'");
            db.execute("ALTER TABLE a DROP CONSTRAINT a_pkey");
            awaitPublished("a inserts");
            db.execute("UPDATE a SET id = 2");
        }
        capture.awaitStreaming();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theSetupScriptsRoleTakesOutATableThatLosesItsIdentity(boolean bySuperuser) {
        try (PostgresServer server = new PostgresServer();
                TestConnector own = new TestConnector(server.createDatabase())
                        .set("signal.poll.interval.ms=50", "database.user=reader")) {
            // This is what an administrator is on RDS, but for the right to replicate.
            own.db.execute("""
                    CREATE ROLE administrator CREATEROLE; CREATE ROLE rds_replication;
                    GRANT rds_replication TO administrator WITH ADMIN OPTION; ALTER DATABASE %s OWNER TO administrator;
                    CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY); INSERT INTO a VALUES (1);
                    ALTER TABLE a OWNER TO administrator; ALTER TABLE b OWNER TO administrator""".formatted(own.db.name()));
            String asAdministrator = bySuperuser ? "" : "SET ROLE administrator; ";
            own.db.execute(asAdministrator + own.setupSql() + "RESET ROLE; ALTER ROLE reader REPLICATION");
            assertThat(own.db.rows("SELECT has_database_privilege('reader', current_database(), 'CREATE')"))
                    .containsExactly("f");
            own.start().await(1);

            own.db.execute("ALTER TABLE a DROP CONSTRAINT a_pkey");
            own.db.await("SELECT array_agg(tablename) = '{b}' FROM pg_publication_tables");
            own.db.execute("UPDATE a SET id = 2; ALTER TABLE a ADD PRIMARY KEY (id)");
            String add = "ALTER PUBLICATION \"dbz_publication\" ADD TABLE ONLY \"public\".\"a\";";
            Awaitility.await().until(() -> own.awaitOutOfStep("public.a").contains(add));

            own.db.execute(asAdministrator + add + "RESET ROLE");
            assertThat(brief(own.await(2))).endsWith("a r {id:2} null {id:2}");
            assertThat(own.awaitOutOfStep("public.a")).contains("verify --repair");
        }
    }

    @Test
    void aTableKeepsItsColumnListAndRowFilterWhenItIsMoved() {
        assumeTrue(TestConnector.POSTGRES.majorVersion() >= 15);
        db.execute("CREATE TABLE a (id int PRIMARY KEY, card text)");
        capture.start().stop();
        db.execute("ALTER PUBLICATION dbz_publication SET TABLE a (id) WHERE (id > 5)");
        capture.set("out.of.step.accepted=public.a").start();
        db.execute("ALTER TABLE a DROP CONSTRAINT a_pkey");
        awaitPublished("a inserts");
        db.execute("INSERT INTO a VALUES (1, 'secret'), (6, 'secret')");

        assertThat(brief(capture.drain()))
                .contains("a c null null {id:6}")
                .noneMatch(line -> line.contains("secret") || line.contains("id:1"));
    }

    @Test
    void aTableIsNotLeftWithOnlyItsInsertsPublishedOnceItHasAKeyAgain() throws SQLException {
        db.execute("CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY)");
        capture.takeOnly(1).start();
        db.execute("INSERT INTO a VALUES (1), (2)");
        capture.await(1);
        String listing = "SELECT oid FROM pg_publication_rel WHERE prrelid = 'a'::regclass";
        String before = db.text(listing);
        try (Connection connection = db.connect();
                Statement migration = connection.createStatement()) {
            migration.execute(
                    "BEGIN; ALTER TABLE a DROP CONSTRAINT a_pkey; COMMIT; BEGIN; ALTER TABLE a ADD PRIMARY KEY (id)");
            db.await("SELECT count(*) > 0 FROM pg_locks WHERE NOT granted AND relation = 'a'::regclass");
            migration.execute("COMMIT");
        }
        db.execute("ALTER TABLE b DROP CONSTRAINT b_pkey");
        awaitPublished("a", "b inserts");
        assertThat(db.text(listing)).isEqualTo(before);

        db.execute("ALTER TABLE b ADD PRIMARY KEY (id)");
        awaitPublished("a", "b");
    }

    @Test
    void aTableThatLosesItsKeyWhileItIsBeingAddedNeverHasItsUpdatesPublished() throws SQLException {
        db.execute("CREATE TABLE a (id int PRIMARY KEY)");
        capture.set("table.exclude.list=public.history").start().stop();
        db.execute(
                "CREATE TABLE b (id int PRIMARY KEY); CREATE TABLE history (publication text)",
                """
                CREATE FUNCTION note() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
                    INSERT INTO public.history SELECT pubname FROM pg_publication_tables WHERE tablename = 'b';
                END $$""",
                "CREATE EVENT TRIGGER note ON ddl_command_end WHEN TAG IN ('ALTER PUBLICATION') EXECUTE PROCEDURE note()");

        try (Connection connection = db.connect();
                Statement migration = connection.createStatement()) {
            migration.execute("BEGIN; ALTER TABLE b DROP CONSTRAINT b_pkey");
            CompletableFuture<?> started = CompletableFuture.runAsync(capture::start);
            db.await("SELECT count(*) > 0 FROM pg_locks WHERE NOT granted AND relation = 'b'::regclass");
            migration.execute("COMMIT");
            started.join();
        }

        awaitPublished("a", "b inserts");
        assertThat(db.rows("SELECT publication FROM history")).containsExactly("dbz_publication_inserts");
    }

    @Test
    void aFilteredPublicationOfAnotherToolsIsKeptUpWithoutHarm() {
        db.execute("CREATE TABLE a (id int PRIMARY KEY); CREATE PUBLICATION dbz_publication FOR TABLE a");
        capture.set("publication.autocreate.mode=filtered").start();
        db.execute("CREATE TABLE b (id int PRIMARY KEY); INSERT INTO b VALUES (1); CREATE TABLE keyless (n int)");

        assertThat(brief(capture.await(1))).containsExactly("b r {id:1} null {id:1}");
        assertThat(capture.awaitOutOfStep("public.keyless")).contains("REPLICA IDENTITY FULL");
        assertThat(published()).containsExactly("a", "b");
    }

    @Test
    void aTableThatTheRoleMayNotAddIsOutOfStepUntilTheSqlInTheMessageIsRun() {
        String role = "reader_" + db.name();
        db.execute(
                "CREATE TABLE a (id int PRIMARY KEY); CREATE PUBLICATION dbz_publication FOR TABLE a",
                "CREATE ROLE " + role + " LOGIN REPLICATION; GRANT SELECT ON a TO " + role);
        capture.set("database.user=" + role, "table.include.list=public.a,s.b", "publication.autocreate.mode=filtered")
                .start();
        db.execute("CREATE SCHEMA s; CREATE TABLE s.b (id int PRIMARY KEY); INSERT INTO s.b VALUES (1)");
        capture.awaitOutOfStep("s.b");
        capture.stop();

        String message = capture.start().awaitOutOfStep("s.b");
        db.execute("INSERT INTO a VALUES (1)");
        assertThat(brief(capture.drain())).containsExactly("a c {id:1} null {id:1}");
        db.execute(message.substring(message.indexOf("ALTER PUBLICATION")));
        assertThat(brief(capture.await(2))).endsWith("b r {id:1} null {id:1}");
        capture.awaitOutOfStep();
    }

    @Test
    void excludingAPartitionedTableLeavesOutItsPartitionsAndExcludingAPartitionIsRefused() {
        assumeTrue(POSTGRES.majorVersion() >= 13);
        db.execute("""
                CREATE TABLE p (id int PRIMARY KEY) PARTITION BY LIST (id); CREATE TABLE p_1 PARTITION OF p FOR VALUES IN (1);
                CREATE TABLE p_2 PARTITION OF p FOR VALUES IN (2); INSERT INTO p VALUES (1), (2)""");
        assertThat(capture.set("table.exclude.list=public.p_2").failure())
                .contains("[public.p_2]", "publish.via.partition.root");
        assertThat(capture.records()).isEmpty();

        assertThat(capture.set("table.exclude.list=public.p").start().drain()).isEmpty();
        assertThat(published()).isEmpty();
    }

    @Test
    void anExcludedPartitionThatIsCreatedLaterSendsNoRow() {
        assumeTrue(POSTGRES.majorVersion() >= 13);
        db.execute(
                "CREATE TABLE p (id int PRIMARY KEY) PARTITION BY LIST (id); CREATE TABLE p_1 PARTITION OF p FOR VALUES IN (1)");
        capture.set("table.exclude.list=public.p_2").start();
        db.execute("INSERT INTO p VALUES (1)");
        capture.drain();
        db.execute("CREATE TABLE p_2 PARTITION OF p FOR VALUES IN (2); INSERT INTO p VALUES (2)");

        assertThat(capture.outcome().orElseThrow()).hasMessageContaining("[public.p_2]");
        assertThat(capture.records()).hasSize(1);
    }

    @Test
    @Tag("long")
    void onPostgres18AGeneratedColumnInTheIdentityMakesNoUpdateFail() {
        try (PostgresServer server = PostgresServer.ofVersion(18);
                TestConnector on18 = new TestConnector(server.createDatabase())) {
            on18.db.execute("""
                    CREATE TABLE stored (id int PRIMARY KEY, g int GENERATED ALWAYS AS (id * 2) STORED);
                    CREATE TABLE virtual (id int PRIMARY KEY, g int GENERATED ALWAYS AS (id * 2) VIRTUAL);
                    CREATE TABLE keyed (id int PRIMARY KEY, g int GENERATED ALWAYS AS (id * 2) STORED);
                    ALTER TABLE stored REPLICA IDENTITY FULL; ALTER TABLE virtual REPLICA IDENTITY FULL;
                    INSERT INTO stored VALUES (1); INSERT INTO virtual VALUES (1); INSERT INTO keyed VALUES (1)""");
            String writes = "UPDATE stored SET id = id; UPDATE virtual SET id = id; UPDATE keyed SET id = id";
            on18.set("signal.poll.interval.ms=50").start();
            on18.db.execute(writes);
            on18.awaitOutOfStep("public.stored", "public.virtual");
            on18.stop();

            on18.db.execute("DROP PUBLICATION dbz_publication, dbz_publication_inserts");
            on18.db.execute(
                    SetupSql.of(ConnectorConfig.of(on18.db.connectorSettings()).capture()), writes);
            assertThat(on18.db.rows("SELECT tablename FROM pg_publication_tables WHERE pubname = 'dbz_publication'"))
                    .containsExactly("keyed");
        }
    }

    @Test
    void aLoadDoesNotSendTheRowsThatATablesOwnQueryLeavesOut() {
        capture.set(
                        "snapshot.select.statement.overrides=public.a",
                        "snapshot.select.statement.overrides.public.a=SELECT * FROM a WHERE id > 1")
                .start();
        db.execute("CREATE TABLE a (id int PRIMARY KEY); INSERT INTO a VALUES (1), (2)");

        assertThat(capture.awaitOutOfStep("public.a")).contains("its own query");
        assertThat(capture.drain()).isEmpty();
    }

    @Test
    @Tag("long")
    void aTableWhoseKeyIsWithoutOverlapsIsLoadedInChunks() {
        try (PostgresServer server = PostgresServer.ofVersion(18);
                TestConnector temporal = new TestConnector(server.createDatabase())) {
            temporal.db.execute("CREATE EXTENSION btree_gist");
            temporal.set("signal.poll.interval.ms=50", "incremental.snapshot.chunk.size=2")
                    .start();
            temporal.db.execute("""
                    CREATE TABLE stay (room int, guest varchar(9), nights int4range, PRIMARY KEY (room, guest, nights WITHOUT OVERLAPS));
                    INSERT INTO stay SELECT n % 2, 'g', int4range(n, n + 1) FROM generate_series(1, 5) n""");
            assertThat(temporal.await(5))
                    .map(record -> record.json().at("/after/nights").asText())
                    .containsExactly("[2,3)", "[4,5)", "[1,2)", "[3,4)", "[5,6)");
            assertThat(temporal.status().outOfStep()).isEmpty();
        }
    }

    @Test
    void underAllTablesOnlyATableWhoseRowsWentElsewhereIsLoaded() {
        capture.set("publication.autocreate.mode=all_tables", "table.exclude.list=public.draft")
                .start();
        db.execute(
                "CREATE ROLE owner_" + db.name(),
                "CREATE TABLE owned (n int); INSERT INTO owned VALUES (1)",
                "ALTER TABLE owned OWNER TO owner_" + db.name(),
                "CREATE TABLE draft (id int PRIMARY KEY); INSERT INTO draft VALUES (2); ALTER TABLE draft RENAME TO done");

        capture.await(2);
        assertThat(brief(capture.drain())).containsExactly("owned c null null {n:1}", "done r {id:2} null {id:2}");
        assertThat(capture.status().outOfStep()).isEmpty();
    }

    @Test
    void aRenamedTableLeavesNoMarkUnderItsEarlierName() {
        db.execute("CREATE TABLE a (id int PRIMARY KEY)");
        capture.set("format=compact").start();
        db.execute("TRUNCATE a");
        capture.awaitOutOfStep("public.a");
        db.execute("ALTER TABLE a RENAME TO b");
        assertThat(capture.awaitOutOfStep()).isEmpty();
    }

    @Test
    void anIncrementalSnapshotThatDebeziumHasNotFinishedIsTakenAgainOrReported() {
        db.execute(
                "CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (LIKE a INCLUDING ALL); CREATE TABLE c (LIKE a INCLUDING ALL)",
                "INSERT INTO a VALUES (1); INSERT INTO b VALUES (2); INSERT INTO c VALUES (3)",
                "CREATE PUBLICATION dbz_publication FOR ALL TABLES",
                "SELECT pg_create_logical_replication_slot('" + capture.slot() + "', 'pgoutput')");
        String tables = """
                [{"_id":"public.a","_additional_condition":null},{"_id":"public.b","_additional_condition":"id > 1"}]""".replace("\"_", "\"incremental_snapshot_collections_");
        long lsn = Long.parseLong(db.text("SELECT pg_current_wal_lsn() - '0/0'"));
        Folders.write(capture.offsetFile(), Json.write(Map.of("lsn", lsn, "incremental_snapshot_collections", tables)));

        assertThat(brief(capture.start().await(1))).containsExactly("a r {id:1} null {id:1}");
        assertThat(capture.awaitOutOfStep("public.b")).contains("Debezium had not finished", "signal again");
        assertThat(capture.status().outOfStep()).hasSize(1);
    }
}
