package io.tailrace.pg.internal.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.core.internal.Failure;
import io.tailrace.pg.internal.config.DatabaseConfig;
import io.tailrace.pg.internal.connection.Connections;
import io.tailrace.pg.internal.connection.Sql;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Lets one process ask another for a restart, when all that they are sure to share is the database. A request is the
 * {@code application_name} of a session, so it needs no right, writes nothing, works on a standby, and ends with the
 * process that made it. Only the sessions of the same role count.
 *
 * <p>One thread uses an instance, and any thread may close it. Each call connects if it must, and throws a {@link
 * Failure} if it cannot.
 */
public final class RestartRequests implements AutoCloseable {
    private static final String FIND = """
            SELECT substr(application_name, length(?::text) + 1) FROM pg_stat_activity
            WHERE datname = current_database() AND usename = session_user AND strpos(application_name, ?::text) = 1
            ORDER BY backend_start DESC
            """;

    private final Connections connections;
    private final String prefix;
    private @Nullable Sql sql;

    /** {@code connector} tells these requests from those of other connectors on the database. */
    public RestartRequests(DatabaseConfig database, String connector) {
        this.connections = new Connections(database);
        long id = UUID.nameUUIDFromBytes(connector.getBytes(UTF_8)).getLeastSignificantBits();
        this.prefix = "Tailrace restart " + Long.toHexString(id) + " ";
    }

    /** Shows a request of at most 29 ASCII characters, until {@link #disconnect}. */
    public void post(String request) {
        run(session -> session.strings(
                "ask for a restart", "SELECT set_config('application_name', ?::text, false)", prefix + request));
    }

    /** The latest request that is being shown. */
    public Optional<String> find() {
        return run(session -> session.strings("look for a request to restart", FIND, prefix, prefix)).stream()
                .findFirst();
    }

    private <T> T run(Function<Sql, T> query) {
        if (sql == null) {
            sql = connections.open();
        }
        try {
            return query.apply(sql);
        } catch (Failure e) {
            disconnect();
            throw e;
        }
    }

    public boolean isConnected() {
        return sql != null;
    }

    /** Replaces the session with a new one. If there can be none, it keeps the old one. */
    public void reconnect() {
        Sql next = connections.open();
        disconnect();
        sql = next;
    }

    /** Whether the server has refused the role or its password. */
    public static boolean isRefusedLogin(Failure failure) {
        return Sql.stateOf(failure).startsWith("28");
    }

    /** Ends the session, and so withdraws its request. */
    public void disconnect() {
        if (sql != null) {
            sql.close();
            sql = null;
        }
    }

    @Override
    public void close() {
        connections.abortAll();
    }
}
