package io.tailrace.pg.internal.connection;

import io.tailrace.pg.internal.failure.Failure;
import io.tailrace.pg.internal.protocol.Lsn;
import io.tailrace.pg.internal.protocol.Message;
import io.tailrace.pg.internal.protocol.PgOutput;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.postgresql.copy.CopyDual;
import org.postgresql.util.PSQLWarning;

/**
 * The frames of a slot, and the status that goes back. One thread reads, and any may confirm.
 *
 * <p>It drives the copy protocol itself, because the driver's own stream hides keepalives and confirms positions that
 * nobody has acknowledged.
 */
public final class ReplicationStream {
    private static final Duration POLL = Duration.ofMillis(200);

    private final Sql sql;
    private final String task;
    private final String publication;
    private final Map<String, String> remedies;
    private final Duration silenceLimit;
    private final CopyDual copy;
    private long silentPolls;

    ReplicationStream(Sql sql, String slot, String publication, boolean messages, Lsn start, Duration silenceLimit) {
        this.sql = sql;
        this.task = "stream from slot [" + slot + "]";
        this.publication = publication;
        this.silenceLimit = silenceLimit;
        String startAgain = "to go on, drop the slot (SELECT pg_drop_replication_slot(" + Sql.literal(slot)
                + ");) and take a new snapshot with [snapshot.mode] when_needed";
        this.remedies = Map.of(
                "42704", "a slot cannot pass changes that were made while its publication was missing; " + startAgain,
                "55000", startAgain,
                "58P01", startAgain);
        String command = "START_REPLICATION SLOT " + Sql.identifier(slot) + " LOGICAL " + start
                + " (proto_version '1', publication_names " + Sql.literal(Sql.identifier(publication))
                + (messages ? ", messages 'true')" : ")");
        this.copy = sql.call(task, remedies, driver -> driver.getCopyAPI().copyDual(command));
    }

    /**
     * The next message, or null if none comes in a fraction of a second.
     *
     * @throws Failure if the connection has ended, or stays silent although each status asks for a reply
     */
    public @Nullable Message poll() {
        byte[] frame = sql.call(task, remedies, this::read).orElse(null);
        if (frame != null) {
            silentPolls = 0;
            return PgOutput.decode(frame);
        }
        if (!copy.isActive()) {
            throw Failure.passing("cannot " + task + ": the server has ended the stream, as it does at a shutdown");
        }
        if (POLL.multipliedBy(++silentPolls).compareTo(silenceLimit) > 0) {
            throw new Failure(
                    Failure.Kind.SILENCE,
                    "cannot " + task + ": the server has not answered for [" + silenceLimit.toSeconds()
                            + "] seconds; check the server and the network",
                    null);
        }
        return null;
    }

    private Optional<byte[]> read(Connection driver) throws SQLException {
        byte[] frame = copy.readFromCopy(false);
        try {
            if (frame == null && copy.isActive() && sql.socket().awaitInput(POLL)) {
                frame = copy.readFromCopy(true);
            }
        } catch (IOException e) {
            throw new SQLException("the connection failed", "08006", e);
        }
        checkNotices(driver);
        return Optional.ofNullable(frame);
    }

    /** From version 18 on, the server only warns that it skips the changes made while a publication was missing. */
    private void checkNotices(Connection driver) throws SQLException {
        SQLWarning first = driver.getWarnings();
        for (SQLWarning notice = first; notice != null; notice = notice.getNextWarning()) {
            if ("55000".equals(notice.getSQLState()) && isFromPlugin(notice)) {
                throw new SQLException("publication \"" + publication + "\" does not exist", "42704");
            }
        }
        if (first != null) {
            driver.clearWarnings();
        }
    }

    /** The server warns with the same SQLSTATE while it waits for a standby, and its words depend on its locale. */
    private static boolean isFromPlugin(SQLWarning notice) {
        return notice instanceof PSQLWarning warning
                && "pgoutput.c".equals(warning.getServerErrorMessage().getFile());
    }

    /** Lets the server discard the transactions that commit before {@code lsn}, and shows that the reader is alive. */
    public synchronized void confirm(Lsn lsn, boolean wantsReply) {
        byte[] status = PgOutput.status(lsn, Instant.now(), wantsReply);
        sql.call(task, Map.of(), driver -> {
            if (copy.isActive()) {
                copy.writeToCopy(status, 0, status.length);
                copy.flushCopy();
            }
            return true;
        });
    }
}
