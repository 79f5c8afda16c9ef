package io.tailrace.chaos.postgres;

import static java.util.Objects.requireNonNull;

import io.tailrace.chaos.rig.Waits;
import io.tailrace.testkit.PostgresDatabase;
import io.tailrace.testkit.PostgresServer;
import io.tailrace.testkit.TcpProxy;
import java.time.Duration;
import java.util.Random;
import org.jspecify.annotations.Nullable;

/**
 * A primary, which capture reaches through a proxy. From PostgreSQL 17 it has a synchronous standby that follows the
 * slot.
 */
final class Servers implements AutoCloseable {
    static final String DATABASE = "shop";
    static final String SLOT = DATABASE;

    private volatile PostgresServer primary = new PostgresServer(
            "wal_sender_timeout = 4s", "wal_retrieve_retry_interval = 200ms", "shared_buffers = 32MB");
    private final TcpProxy proxy = new TcpProxy(primary.port());
    private final int majorVersion = primary.majorVersion();
    private String pastLogs = "";
    private volatile @Nullable PostgresServer standby;

    Servers() {
        primary.createDatabase(DATABASE);
        if (canFailOver()) {
            addStandby();
        }
    }

    boolean canFailOver() {
        return majorVersion >= 17;
    }

    /** The database on whichever server is the primary now. */
    PostgresDatabase database() {
        return primary.database(DATABASE);
    }

    TcpProxy proxy() {
        return proxy;
    }

    private void addStandby() {
        standby = primary.failoverStandby();
        configure(primary, "synchronous_standby_names = walreceiver");
    }

    private static void configure(PostgresServer server, String setting) {
        server.database(DATABASE).execute("ALTER SYSTEM SET " + setting, "SELECT pg_reload_conf()");
    }

    void kill(Random dice, Duration hold) {
        PostgresServer server = choose(dice);
        // Frozen first, it cannot start a process that the kill would miss.
        server.process().pause();
        server.process().kill();
        Waits.pass(hold);
        server.restart();
    }

    void pause(Random dice, Duration hold) {
        Waits.freeze(choose(dice).process(), hold);
    }

    private PostgresServer choose(Random dice) {
        PostgresServer follower = standby;
        return follower != null && dice.nextInt(4) == 0 ? follower : primary;
    }

    /** The standby falls behind for a while, the primary crashes for good, and the standby takes its address. */
    void failOver(Duration lag) {
        PostgresServer heir = requireNonNull(standby);
        awaitSlotCopied();
        // With no connection it gets no WAL, so the primary's last commits are lost, and must never reach Kafka.
        configure(heir, "primary_conninfo = ''");
        Waits.pass(lag);
        pastLogs = pastLogs + primary.process().log();
        primary.close();
        heir.promote();
        primary = heir;
        proxy.retarget(heir.port());
        addStandby();
    }

    /** A standby keeps its copy of the slot only once capture has moved the original past where the copy began. */
    void awaitSlotCopied() {
        PostgresDatabase copy = requireNonNull(standby).database(DATABASE);
        Waits.until("the standby has the slot", () -> {
            database().execute("SELECT txid_current()", "SELECT pg_log_standby_snapshot()");
            // A reload wakes the worker that copies slots, which otherwise rests for up to half a minute.
            copy.execute("SELECT pg_reload_conf()");
            return copy.number("SELECT count(*) FROM pg_replication_slots WHERE synced AND NOT temporary") == 1;
        });
    }

    /** Copies the primary's files, and returns what puts them back. There is no standby in between. */
    Runnable backUp() {
        PostgresServer follower = standby;
        if (follower != null) {
            configure(primary, "synchronous_standby_names = ''");
            configure(primary, "synchronized_standby_slots = ''");
            standby = null;
            pastLogs = pastLogs + follower.process().log();
            follower.close();
            Waits.insist(
                    "the standby's slot is dropped",
                    () -> database().execute("SELECT pg_drop_replication_slot('standby')"));
        }
        Runnable restore = primary.backUp();
        return () -> {
            long lastTransaction = database().number("SELECT txid_current()");
            restore.run();
            // The ledger knows a delete by its transaction's id, so none may be used again.
            database()
                    .execute("DO $$ BEGIN WHILE txid_current() <= " + lastTransaction
                            + " LOOP COMMIT; END LOOP; END $$");
            if (canFailOver()) {
                addStandby();
            }
        };
    }

    String flushedLsn() {
        return database().text("SELECT pg_current_wal_flush_lsn()");
    }

    /** Writes WAL that no captured table has a part in, until there is more than this. */
    void writePast(String lsn) {
        while (database()
                .text("SELECT pg_current_wal_flush_lsn() <= '" + lsn + "'")
                .equals("t")) {
            database()
                    .execute(
                            "INSERT INTO receipts SELECT -1 FROM generate_series(1, 5000)",
                            "DELETE FROM receipts WHERE id = -1");
        }
    }

    String log() {
        PostgresServer follower = standby;
        return pastLogs
                + primary.process().log()
                + (follower == null ? "" : follower.process().log());
    }

    @Override
    public void close() {
        proxy.close();
        primary.close();
        PostgresServer follower = standby;
        if (follower != null) {
            follower.close();
        }
    }
}
