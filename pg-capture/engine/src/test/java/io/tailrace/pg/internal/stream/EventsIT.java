package io.tailrace.pg.internal.stream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import io.tailrace.core.Event;
import io.tailrace.core.Position;
import io.tailrace.core.event.TransactionBoundary;
import io.tailrace.core.format.Format;
import io.tailrace.core.format.OutboundRecord;
import io.tailrace.pg.TestConnector;
import io.tailrace.pg.internal.catalog.KnownTables;
import io.tailrace.pg.internal.catalog.Publication;
import io.tailrace.pg.internal.catalog.TableCatalog;
import io.tailrace.pg.internal.config.CaptureConfig;
import io.tailrace.pg.internal.config.ConnectorConfig;
import io.tailrace.pg.internal.connection.Connections;
import io.tailrace.pg.internal.connection.LookAhead;
import io.tailrace.pg.internal.connection.Sql;
import io.tailrace.pg.internal.connection.Walsender;
import io.tailrace.pg.internal.event.RowChange;
import io.tailrace.pg.internal.format.Formats;
import io.tailrace.pg.internal.metadata.MetadataEvents;
import io.tailrace.pg.internal.metrics.ConnectorMetrics;
import io.tailrace.pg.internal.offset.Offset;
import io.tailrace.pg.internal.protocol.Lsn;
import io.tailrace.pg.internal.reselect.Reselector;
import io.tailrace.pg.internal.run.HeartbeatQuery;
import io.tailrace.pg.internal.sink.BlockingSink;
import io.tailrace.pg.internal.sink.StreamStart;
import io.tailrace.pg.internal.sink.ThreadControl;
import io.tailrace.testkit.InstantSink;
import io.tailrace.testkit.PostgresDatabase;
import io.tailrace.testkit.Received;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Transaction metadata, logical decoding messages and heartbeats. */
class EventsIT {
    static final String METADATA = "provide.transaction.metadata=true";
    static final String MESSAGES = "message.prefix.exclude.list=noise";

    @AutoClose
    final TestConnector connector = new TestConnector();

    final PostgresDatabase db = connector.db;

    EventsIT() {
        db.execute(
                "CREATE TABLE a (id int PRIMARY KEY, v text); CREATE TABLE b (id int PRIMARY KEY); CREATE TABLE other (id int)");
    }

    static String emit(boolean transactional, String prefix, String content) {
        return "SELECT pg_logical_emit_message(%s, '%s', '%s');".formatted(transactional, prefix, content);
    }

    /** As {@code topic what total/inCollection}. */
    static String brief(Received record) {
        String topic = record.topic().replaceFirst(".*\\.", "");
        if (record.value() == null) {
            return topic + " tombstone";
        }
        JsonNode value = record.json();
        if (value.has("status")) {
            return value.get("status").asText() + " " + value.get("event_count");
        }
        return topic + " " + value.at("/message/content").asText(value.get("op").asText()) + " "
                + value.at("/transaction/total_order").asText() + "/"
                + value.at("/transaction/data_collection_order").asText();
    }

    @Test
    void recordsAreCountedAsTheyAreSentAndMessagesFollowTheirTransactionsRows() {
        assumeTrue(TestConnector.POSTGRES.majorVersion() >= 14);
        connector
                .set(METADATA, MESSAGES, "binary.handling.mode=hex", "table.exclude.list=public.other")
                .start();
        db.execute(
                "INSERT INTO other VALUES (1)",
                emit(true, "p", "1")
                        + "INSERT INTO a VALUES (1); INSERT INTO other VALUES (2); INSERT INTO b VALUES (1);"
                        + emit(true, "noise", "2") + "UPDATE a SET id = 2",
                "BEGIN;" + emit(true, "p", "3") + emit(false, "p", "4") + "ROLLBACK",
                emit(true, "p", "5"));

        List<Received> records = connector.drain();
        assertThat(records)
                .map(EventsIT::brief)
                .containsExactly(
                        "BEGIN null",
                        "a c 2/1",
                        "b c 3/1",
                        "a d 4/2",
                        "a tombstone",
                        "a c 5/3",
                        "message 31 1/1",
                        "END 5",
                        "message 34 /",
                        "BEGIN null",
                        "message 35 1/1",
                        "END 1");
        assertThat(Received.withoutRepeats(records)).isEqualTo(records);
        assertThat(records).map(record -> record.headers().get("cdc.position")).isSorted();
        assertThat(records.get(7).json().get("data_collections"))
                .map(count -> count.get("data_collection").asText() + "=" + count.get("event_count"))
                .containsExactlyInAnyOrder("public.a=3", "public.b=1", "LOGICAL_DECODING_MESSAGE=1");
        assertThat(records.get(1).json().at("/transaction/id"))
                .isEqualTo(records.get(0).json().get("id"))
                .isEqualTo(records.get(7).json().get("id"));
    }

    @Test
    void skippedHalvesOfAChangeOfKeyAndUpdatesThatChangeNothingAreNotCounted() {
        db.execute("ALTER TABLE a REPLICA IDENTITY FULL");
        connector
                .set(
                        METADATA,
                        "skipped.operations=d",
                        "skip.messages.without.change=true",
                        "column.exclude.list=public.a.v")
                .start();
        db.execute(
                "INSERT INTO a VALUES (1); UPDATE a SET v = 'x'; UPDATE a SET id = 2; DELETE FROM a",
                "INSERT INTO b VALUES (1); UPDATE b SET id = id");

        assertThat(connector.drain())
                .map(EventsIT::brief)
                .containsExactly(
                        "BEGIN null", "a c 1/1", "a c 2/2", "END 2", "BEGIN null", "b c 1/1", "b u 2/2", "END 2");
    }

    @Test
    void aStartFromAnyPositionSendsExactlyWhatFollowsItAndNoSettingMovesARow() throws SQLException {
        assumeTrue(TestConnector.POSTGRES.majorVersion() >= 14);
        db.execute("CREATE PUBLICATION dbz_publication FOR TABLE a, b");
        long slotStart = Lsn.parse(db.text(
                        "SELECT lsn FROM pg_create_logical_replication_slot('" + connector.slot() + "', 'pgoutput')"))
                .value();
        try (Connection slow = db.connect();
                Statement open = slow.createStatement()) {
            // Each commit of the open transaction is the very next record after another's, or after a message.
            open.execute("BEGIN; INSERT INTO a VALUES (1);" + emit(true, "p", "1") + emit(true, "p", "2")
                    + "UPDATE a SET id = 2");
            db.execute("INSERT INTO b VALUES (1)");
            open.execute("COMMIT");
            open.execute("BEGIN; INSERT INTO a VALUES (3);" + emit(false, "p", "3") + emit(false, "p", "4") + "COMMIT");
        }
        Position start = new Position(slotStart, 0);
        long end = Lsn.parse(db.text("SELECT pg_current_wal_flush_lsn()")).value();
        Replay whole = replay(start, end, METADATA, MESSAGES);

        assertThat(whole.lines).hasSize(16);
        assertThat(whole.beginsAtAMark).isPositive();
        whole.resumes.forEach((position, taken) -> assertThat(replay(position, end, METADATA, MESSAGES).lines)
                .as("from %s", position)
                .isEqualTo(whole.lines.subList(taken, whole.lines.size())));
        assertThat(replay(start, end).rowPositions)
                .isEqualTo(whole.rowPositions)
                .map(Position::ordinal)
                .containsExactly(1L, 1L, 2L, 1L);
    }

    /** Streams without confirming anything, so that the slot can be read again. */
    Replay replay(Position start, long end, String... pairs) {
        Map<String, String> settings = db.connectorSettings();
        Stream.of(pairs).map(pair -> pair.split("=", 2)).forEach(pair -> settings.put(pair[0], pair[1]));
        ConnectorConfig config = ConnectorConfig.of(settings);
        Connections connections = new Connections(config.capture().database());
        KnownTables known = new KnownTables(config.capture(), "");
        Replay replay = new Replay(Formats.of(config.format(), "s"), start);
        try (Sql sql = connections.open()) {
            db.await("SELECT NOT active FROM pg_replication_slots WHERE slot_name = '" + connector.slot() + "'");
            CaptureConfig capture = config.capture();
            BlockingSink sink = new BlockingSink(
                    (from, wakeUp) -> replay,
                    new StreamStart("s", start, null),
                    false,
                    new ThreadControl(),
                    new ConnectorMetrics(() -> 0));
            TableCatalog catalog = new TableCatalog(sql, capture, known);
            MetadataEvents events = new MetadataEvents(
                    sql, capture, known, Offset.of("", 1, "", "", "s", start, false), sink, state -> {});
            try (Walsender walsender = connections.openWalsender()) {
                LookAhead messages = new LookAhead(
                        walsender.stream(capture, new Publication(sql, capture).names(), new Lsn(start.offset()), 1));
                Reselector reselector = new Reselector(sql, connections, capture, known, catalog, messages);
                try (ChangeStream changes =
                        new ChangeStream(sql, capture, catalog, known, reselector, events, sink, start)) {
                    while (replay.acknowledged().offset() < end) {
                        Optional.ofNullable(messages.poll()).ifPresent(changes::accept);
                    }
                }
            }
        }
        return replay;
    }

    static final class Replay extends InstantSink<Event> {
        final List<String> lines = new ArrayList<>();
        final List<Position> rowPositions = new ArrayList<>();

        /** How many records had been taken at each position that a sink may store. */
        final Map<Position, Integer> resumes = new TreeMap<>();

        final Format<Event> format;
        int beginsAtAMark;

        Replay(Format<Event> format, Position start) {
            super(start);
            this.format = format;
        }

        @Override
        public boolean offer(Event event) {
            for (OutboundRecord record : format.encode(event)) {
                String value = record.value() == null ? "" : new String(record.value(), UTF_8);
                lines.add(
                        event.position() + record.topic() + value.replaceAll("\"ts_.s\":\\d+|\"sequence\":.*?]\"", ""));
            }
            if (event instanceof RowChange) {
                rowPositions.add(event.position());
            }
            if (event instanceof TransactionBoundary.Begin) {
                assertThat(event.position()).isGreaterThanOrEqualTo(acknowledged());
                beginsAtAMark += event.position().equals(acknowledged()) ? 1 : 0;
            } else {
                mark(event.position());
            }
            return true;
        }

        @Override
        public void mark(Position position) {
            assertThat(position).isGreaterThan(acknowledged());
            super.mark(position);
            resumes.put(position, lines.size());
        }
    }

    @Test
    void moreMessagesThanMemoryHoldsArriveWholeAndInOrder() {
        assumeTrue(TestConnector.POSTGRES.majorVersion() >= 14);
        connector.set("message.prefix.include.list=é.*", "format=compact").start();
        String many =
                "SELECT pg_logical_emit_message(true, 'é' || i, repeat(i::text, 300000)) FROM generate_series(10, 19) i";
        db.execute(many, many);

        List<Received> records = connector.drain();
        assertThat(records).hasSize(20);
        for (int i = 0; i < records.size(); i++) {
            String number = Integer.toString(10 + i % 10);
            assertThat(records.get(i).key()).isEqualTo("{\"prefix\":\"é" + number + "\"}");
            assertThat(Base64.getDecoder()
                            .decode(records.get(i).json().at("/message/content").asText()))
                    .isEqualTo(number.repeat(300_000).getBytes(UTF_8));
        }
    }

    @Test
    void messagesAreSentUnlessTheyAreExcluded() {
        connector.set("message.prefix.exclude.list=.*").start();
        db.execute(emit(false, "p", "1") + emit(true, "p", "2") + "INSERT INTO b VALUES (1)");
        assertThat(connector.drain()).map(EventsIT::brief).containsExactly("b c /");
        connector.stop();

        assumeTrue(TestConnector.POSTGRES.majorVersion() >= 14);
        connector.set("message.prefix.exclude.list=").start();
        db.execute(emit(true, "p", "2"));
        assertThat(connector.drain()).map(EventsIT::brief).containsExactly("message Mg== /");
    }

    @Test
    void heartbeatsComeWhileIdleAndTheirQueryRunsWithTheRolesSettings() {
        connector
                .set(
                        "heartbeat.interval.ms=50",
                        "table.include.list=public.a",
                        "database.initial.statements=SET my.id = 7; SET my.v = 'x;;y'",
                        "heartbeat.action.query=INSERT INTO other SELECT current_setting('my.id')::int WHERE current_setting('my.v') = 'x;y'")
                .start();

        assertThat(connector.await(3)).allSatisfy(beat -> {
            assertThat(beat.topic()).isEqualTo("__debezium-heartbeat." + db.name());
            assertThat(beat.key()).isEqualTo("{\"serverName\":\"" + db.name() + "\"}");
            assertThat(beat.value()).matches("\\{\"ts_ms\":\\d{13}}");
        });
        db.await("SELECT count(*) > 1 FROM other WHERE id = 7");
    }

    @Test
    void aHeartbeatQueryThatIsStuckHoldsUpNeitherChangesNorAStop() {
        connector
                .set("heartbeat.interval.ms=60000", "heartbeat.action.query=SELECT pg_sleep(50)")
                .start();
        String stuck =
                "SELECT count(*) = 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()";
        db.await(stuck);
        db.execute("INSERT INTO b VALUES (1)");

        assertThat(connector.drain()).map(Received::topic).contains(db.name() + ".public.b");
        connector.stop();
        assertThat(db.text(stuck)).isEqualTo("t");
    }

    @Test
    void aFailingHeartbeatQueryIsCountedAndTriedAgain() {
        try (HeartbeatQuery query = query("BEGIN; INSERT INTO later VALUES (1); COMMIT")) {
            org.awaitility.Awaitility.await().atMost(Duration.ofMinutes(1)).until(() -> query.failures() > 1);
            db.execute("CREATE TABLE later (id int)");
            db.await("SELECT count(*) > 0 FROM later");
        }
    }

    @Test
    @Tag("long")
    void aSlowHeartbeatQueryIsCancelledAndCounted() {
        try (HeartbeatQuery query = query("SELECT pg_sleep(600)")) {
            org.awaitility.Awaitility.await().atMost(Duration.ofSeconds(30)).until(() -> query.failures() == 1);
        }
    }

    HeartbeatQuery query(String sql) {
        Map<String, String> settings = db.connectorSettings();
        settings.putAll(Map.of("heartbeat.interval.ms", "20", "heartbeat.action.query", sql));
        CaptureConfig config = ConnectorConfig.of(settings).capture();
        HeartbeatQuery query = new HeartbeatQuery(config.name(), config.database(), config.events());
        query.start();
        return query;
    }
}
