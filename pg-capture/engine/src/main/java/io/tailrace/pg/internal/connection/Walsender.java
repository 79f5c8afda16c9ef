package io.tailrace.pg.internal.connection;

import static java.util.stream.Collectors.toMap;

import io.tailrace.pg.internal.config.CaptureConfig;
import io.tailrace.pg.internal.protocol.Lsn;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** The commands of a replication connection. */
public final class Walsender implements AutoCloseable {
    /** The remedy for a server that has no room for another slot. */
    public static final String NO_FREE_SLOT = "drop a slot that is no longer used, or raise [max_replication_slots]";

    private final Sql sql;
    private final Connections owner;

    /** Which cluster answers, on which timeline, and how far its log is flushed. */
    public record Server(String systemId, long timeline, Lsn flushedLsn) {}

    /** A slot that starts at {@code lsn}. Its snapshot lasts only until this connection's next command. */
    public record NewSlot(Lsn lsn, String snapshotName) {}

    Walsender(Sql sql, Connections owner) {
        this.sql = sql;
        this.owner = owner;
    }

    /** The server's process for this connection. */
    public int pid() {
        return sql.pid();
    }

    public Server identify() {
        return sql.command(
                        "identify the server",
                        "IDENTIFY_SYSTEM",
                        Map.of("42601", SqlFailures.POOLER),
                        row -> new Server(row.getString(1), row.getLong(2), Lsn.parse(row.getString(3))))
                .get(0);
    }

    /** Where the server's history left each of its earlier timelines. */
    public Map<Long, Lsn> forks(Server server) {
        if (server.timeline() == 1) {
            return Map.of();
        }
        return sql.command(
                        "read the timeline history",
                        "TIMELINE_HISTORY " + server.timeline(),
                        Map.of(),
                        row -> row.getString(2))
                .get(0)
                .lines()
                .filter(line -> line.matches("\\d+\\s.*"))
                .map(line -> line.split("\\s+", 3))
                .collect(toMap(fields -> Long.valueOf(fields[0]), fields -> Lsn.parse(fields[1])));
    }

    /** Creates a slot, which waits until the transactions that are writing have ended. */
    public NewSlot createSlot(CaptureConfig config) {
        String slot = config.source().slot();
        sql.setNetworkTimeout(Duration.ZERO);
        return sql.command(
                        "create slot [" + slot + "]",
                        "CREATE_REPLICATION_SLOT " + Sql.identifier(slot) + " LOGICAL pgoutput "
                                + (config.source().failover() ? "(SNAPSHOT 'export', FAILOVER)" : "EXPORT_SNAPSHOT"),
                        Map.of(
                                "53400",
                                NO_FREE_SLOT,
                                "42710",
                                "give each connector on this server its own [slot.name]"),
                        row -> new NewSlot(Lsn.parse(row.getString(2)), row.getString(3)))
                .get(0);
    }

    /** Creates a slot that the server drops when this connection ends, however it ends. Returns where it starts. */
    public Lsn createTemporarySlot(String slot) {
        sql.setNetworkTimeout(Duration.ZERO);
        return sql.command(
                        "create a temporary slot",
                        "CREATE_REPLICATION_SLOT " + Sql.identifier(slot)
                                + " TEMPORARY LOGICAL pgoutput NOEXPORT_SNAPSHOT",
                        Map.of("53400", NO_FREE_SLOT),
                        row -> Lsn.parse(row.getString(2)))
                .get(0);
    }

    /** Makes the slot a failover slot, of which standbys keep a copy. */
    public void enableFailover(String slot) {
        sql.execute("make slot [" + slot + "] a failover slot", alterToFailover(slot));
    }

    /** The command of {@link #enableFailover}. */
    public static String alterToFailover(String slot) {
        return "ALTER_REPLICATION_SLOT " + Sql.identifier(slot) + " (FAILOVER)";
    }

    public void dropSlot(String slot) {
        sql.execute("drop slot [" + slot + "]", "DROP_REPLICATION_SLOT " + Sql.identifier(slot));
    }

    /**
     * Starts to stream the transactions that commit at or after {@code start}.
     *
     * @param timeoutFactor how many times the server's own {@code wal_sender_timeout} it may stay silent
     */
    public ReplicationStream stream(CaptureConfig config, List<String> publications, Lsn start, int timeoutFactor) {
        String slot = config.source().slot();
        // Even messages that are not sent tell one history from another, and no setting may change what a replay finds.
        boolean messages = sql.since(14);
        long timeoutMillis = sql.command(
                        "read wal_sender_timeout",
                        "SELECT setting FROM pg_settings WHERE name = 'wal_sender_timeout'",
                        Map.of(),
                        row -> row.getLong(1))
                .get(0);
        Duration silenceLimit = Duration.ofMillis(timeoutMillis == 0 ? 60_000 : Math.max(3000, timeoutMillis))
                .multipliedBy(timeoutFactor);
        sql.setNetworkTimeout(silenceLimit);
        ReplicationStream stream = new ReplicationStream(sql, slot, publications, messages, start, silenceLimit);
        owner.excludeFromAbort(sql.socket());
        return stream;
    }

    @Override
    public void close() {
        sql.close();
    }
}
