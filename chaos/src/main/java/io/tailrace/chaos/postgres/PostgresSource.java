package io.tailrace.chaos.postgres;

import io.tailrace.chaos.check.Ledger;
import io.tailrace.chaos.rig.Brokers;
import io.tailrace.chaos.rig.Dice;
import io.tailrace.chaos.rig.Feed;
import io.tailrace.chaos.rig.Journal;
import io.tailrace.chaos.rig.Source;
import io.tailrace.chaos.rig.Waits;
import io.tailrace.chaos.rig.Writers;
import io.tailrace.chaos.schedule.Fault;
import io.tailrace.chaos.schedule.Mode;
import io.tailrace.chaos.schedule.Plan;
import io.tailrace.chaos.schedule.Step;
import io.tailrace.chaos.schedule.Subject;
import io.tailrace.testkit.PgCapture;
import io.tailrace.testkit.TcpProxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;

/** PostgreSQL, pg-capture and their faults. */
public final class PostgresSource implements Source {
    private static final int FLOOD_ROW_BYTES = 64 * 1024;

    private final Servers servers = new Servers();
    private final Settings settings = new Settings(servers);
    private final SchemaChanges schemaChanges = new SchemaChanges(servers::database);
    private final Brokers brokers;
    private final Ledger ledger;
    private final Feed feed;
    private final Migrations migrations;
    private final Workload workload;
    private final Capture capture;
    private final Reloads reloads;
    private int recordLimit = 200_000;

    /** Starts the servers, and creates the topics once {@code awaitBrokers} has returned. */
    public PostgresSource(Plan plan, Brokers brokers, Runnable awaitBrokers, Journal journal) {
        this.brokers = brokers;
        ledger = new Ledger(plan.modeOf(Subject.POSTGRES) == Mode.EXACTLY_ONCE);
        awaitBrokers.run();
        feed = new Feed(
                brokers,
                new Records(),
                Settings.EVENTS,
                Stream.of(Table.values()).map(Table::topic).toList());
        migrations = new Migrations(servers::database, feed);
        workload = new Workload(servers::database, ledger, migrations, plan.seed());
        settings.set(Settings.RECORD_LIMIT, recordLimit);
        capture = switch (plan.host()) {
            case COMMAND_LINE -> {
                settings.set("exactly.once", ledger.isExactlyOnce());
                yield new CommandLineCapture(settings, brokers.proxiedAddress(), journal);
            }
            case STANDBY -> new StandbyCapture(settings, brokers.proxiedAddress(), journal);
            case CONNECT -> {
                feed.createUnread(ConnectCapture.HEARTBEATS);
                yield new ConnectCapture(settings, brokers, ledger.isExactlyOnce(), journal);
            }
        };
        reloads = new Reloads(servers, settings, capture, workload, migrations, feed, this::awaitCaughtUp);
    }

    @Override
    public Ledger ledger() {
        return ledger;
    }

    @Override
    public Writers writers() {
        return workload;
    }

    @Override
    public Feed feed() {
        return feed;
    }

    @Override
    public void start(List<Step> opening) {
        if (opening.isEmpty()) {
            capture.start();
            workload.start();
        }
        opening.forEach(this::inject);
        awaitCaughtUp();
        if (servers.canFailOver()) {
            servers.awaitSlotCopied();
        }
    }

    @Override
    public Optional<String> cannotStage(Fault fault) {
        if (fault == Fault.FAIL_OVER_POSTGRES && !servers.canFailOver()) {
            return Optional.of("it needs PostgreSQL 17 or later; set PG_VERSION or PG_BIN");
        }
        return fault == Fault.FILL_STATE_DISK ? ((CommandLineCapture) capture).cannotFillDisk() : Optional.empty();
    }

    @Override
    public void inject(Step step) {
        Random dice = step.dice();
        switch (step.fault()) {
            case KILL_CAPTURE -> killCapture(dice, step.hold());
            case PAUSE_CAPTURE -> capture.freeze(step.hold());
            case DEPOSE_CAPTURE -> capture.depose(step.hold());
            case FILL_STATE_DISK -> ((CommandLineCapture) capture).fillDisk(step.hold());
            case CHANGE_CAPTURE_SETTINGS -> changeSettings(dice);
            case SWITCH_CAPTURE_MODE -> {
                capture.end(dice.nextBoolean());
                settings.set("exactly.once", ledger.switchMode());
                capture.start();
            }
            case OVERSIZE_ROW -> writeOversizeRow();
            case KILL_POSTGRES -> servers.kill(dice, step.hold());
            case PAUSE_POSTGRES -> servers.pause(dice, step.hold());
            case FAIL_OVER_POSTGRES -> servers.failOver(step.hold());
            case CUT_POSTGRES -> servers.proxy().cut();
            case STALL_POSTGRES -> {
                servers.proxy().begin(TcpProxy.Impediment.STALLED);
                Waits.pass(step.hold());
                servers.proxy().end(TcpProxy.Impediment.STALLED);
            }
            case ALTER_TABLE -> schemaChanges.make(dice);
            case REWRITE_TABLE -> migrations.rewrite(dice);
            case RENAME_TABLE -> migrations.rename();
            case TRUNCATE_TABLE -> migrations.truncate();
            case ATTACH_PARTITION -> migrations.attachPartition(dice);
            case TRUNCATE_PARTITION -> migrations.truncatePartition();
            case DETACH_PARTITION -> migrations.detachPartition(dice);
            case INCREMENTAL_SNAPSHOT ->
                migrations.askForSnapshot(workload.tables().stream()
                        .filter(table -> dice.nextInt(3) > 0 || table.equals(Table.PLAIN.toString()))
                        .toList());
            case KILL_FIRST_SNAPSHOT -> reloads.killSnapshot("initial", step.hold());
            case KILL_SNAPSHOT -> reloads.killLaterSnapshot(step.hold());
            case RECREATE_TABLE_TOPIC -> reloads.recreateTopics(dice, step.hold());
            case RESTORE_POSTGRES -> reloads.restore(dice, step.hold());
            default -> throw new IllegalArgumentException(step.fault() + " is no fault of PostgreSQL");
        }
    }

    private void killCapture(Random dice, Duration hold) {
        capture.crash(hold);
        if (dice.nextInt(4) == 0) {
            // Once more, while it starts.
            Waits.pass(Duration.ofMillis(500 + dice.nextInt(2000)));
            capture.crash(Duration.ZERO);
        }
        capture.awaitLog(Capture.STREAMING);
    }

    private void changeSettings(Random dice) {
        capture.end(dice.nextBoolean());
        settings.set("producer.override.compression.type", Dice.oneOf(dice, "none", "lz4", "snappy", "zstd", "gzip"));
        settings.set("producer.override.linger.ms", Dice.oneOf(dice, "0", "5", "200"));
        settings.set("producer.override.batch.size", Dice.oneOf(dice, "1024", "16384", "131072"));
        settings.set("producer.override.max.in.flight.requests.per.connection", Dice.oneOf(dice, "1", "5"));
        reloads.launch(Dice.oneOf(dice, "initial", "always"));
        // The next fault may interrupt the snapshot.
        capture.awaitLog(Capture.STREAMING, Capture.SNAPSHOT);
    }

    /** The limit only ever rises, since capture may meet an earlier row again. */
    private void writeOversizeRow() {
        capture.release();
        workload.insert(1, recordLimit);
        capture.expectStop(Waits.PATIENCE, capture.oversizeWords());
        recordLimit += 4000;
        settings.set(Settings.RECORD_LIMIT, recordLimit);
        capture.start();
    }

    @Override
    public void awaitCaughtUp() {
        AtomicReference<String> written = new AtomicReference<>();
        Waits.insist("PostgreSQL answers", () -> written.set(servers.flushedLsn()));
        String query =
                "SELECT count(*) FROM pg_replication_slots WHERE slot_name = '%s' AND confirmed_flush_lsn >= '%s'"
                        .formatted(Servers.SLOT, written.get());
        Waits.until("pg-capture has caught up", () -> servers.database().number(query) == 1);
    }

    /** Only exactly-once delivery has a deposed process. */
    @Override
    public boolean mayLandLate() {
        return false;
    }

    @Override
    public void repair() {
        Map<String, String> file = settings.copy();
        List<String> arguments =
                new ArrayList<>(List.of("verify", "--repair", "--bootstrap-servers", brokers.directAddress()));
        arguments.addAll(capture.options());
        try (PgCapture program = new PgCapture().connector(file)) {
            PgCapture.Result result = program.run(arguments.toArray(String[]::new));
            if (result.exitCode() != 0) {
                throw new IllegalStateException("the repair has failed: " + result);
            }
        }
    }

    @Override
    public void flood() {
        workload.insert(Instance.HEAP_MEGABYTES * 1024 * 1024 / FLOOD_ROW_BYTES + 100, FLOOD_ROW_BYTES);
        // A capture with no bound would take it all, and the server would never have to wait for it.
        Waits.within(
                Duration.ofSeconds(10),
                () -> servers.database()
                                .number(
                                        "SELECT count(*) FROM pg_stat_activity WHERE wait_event ILIKE 'WalSenderWriteData'")
                        > 0);
    }

    /** Another reader takes changes from the slot while capture is down. */
    @Override
    public long loseHistory() {
        long delivered = workload.insert(1, 0);
        awaitCaughtUp();
        capture.end(false);
        workload.insert(3, 0);
        workload.delete(delivered);
        String advance = "SELECT pg_replication_slot_advance('%s', '%s')".formatted(Servers.SLOT, servers.flushedLsn());
        Waits.insist("the slot is advanced", () -> servers.database().execute(advance));
        long gapEnd = ledger.stamp();
        workload.insert(3, 0);
        capture.launchToFail();
        capture.expectStop(Waits.PATIENCE, List.of("slot [" + Servers.SLOT + "]", "ahead of", "when_needed"));
        return gapEnd;
    }

    @Override
    public void skipGap() {
        capture.moveOffsetTo(servers.database()
                .text("SELECT confirmed_flush_lsn FROM pg_replication_slots WHERE slot_name = '" + Servers.SLOT + "'"));
        capture.start();
    }

    @Override
    public Map<String, String> logs() {
        return Map.of("postgres", servers.log(), "pg-capture", capture.log());
    }

    @Override
    public void close() {
        workload.abandon();
        capture.close();
        servers.close();
        feed.close();
    }
}
