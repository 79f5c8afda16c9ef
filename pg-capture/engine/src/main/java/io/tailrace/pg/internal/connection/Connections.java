package io.tailrace.pg.internal.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.pg.internal.config.DatabaseConfig;
import io.tailrace.pg.internal.config.Key;
import io.tailrace.pg.internal.failure.Failure;
import java.io.IOException;
import java.net.Socket;
import java.net.URLEncoder;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;
import org.postgresql.Driver;
import org.postgresql.PGProperty;

/** Opens a connector's connections, and lets another thread cut them. */
public final class Connections {
    private static final Logger log = LogManager.getLogger(Connections.class);

    /**
     * The first seven decide how values are printed. The timeouts would end a long snapshot, row security would thin it
     * without a word, and a warning is how PostgreSQL 18 reports that it skips changes. Older servers lack some.
     */
    private static final String PIN_SETTINGS = """
            SELECT pg_catalog.set_config(name, pinned, false)
            FROM pg_catalog.pg_settings JOIN (VALUES
                ('DateStyle', 'ISO, MDY'), ('IntervalStyle', 'postgres'), ('TimeZone', 'UTC'), ('bytea_output', 'hex'),
                ('extra_float_digits', '3'), ('lc_monetary', 'C'), ('search_path', 'pg_catalog'),
                ('quote_all_identifiers', 'off'), ('standard_conforming_strings', 'on'), ('row_security', 'off'),
                ('client_min_messages', 'warning'), ('statement_timeout', '0'), ('lock_timeout', '0'),
                ('transaction_timeout', '0'), ('idle_in_transaction_session_timeout', '0'),
                ('idle_session_timeout', '0'), ('default_transaction_isolation', 'read committed')
            ) AS wanted (name, pinned) USING (name)
            """;

    private final DatabaseConfig database;

    // Guarded by this.
    private final Set<WatchedSocket> sockets = new HashSet<>();
    private boolean cut;

    public Connections(DatabaseConfig database) {
        this.database = database;
    }

    /** An ordinary connection. */
    public Sql open() {
        return setUp(openUnpinned(), "set up a session", List.of(PIN_SETTINGS));
    }

    /** A connection for a user's own SQL, with the search path and other settings that its role has. */
    public Sql openUnpinned() {
        return setUp(connect(new Properties()), "run " + Key.INITIAL_STATEMENTS, database.initialStatements());
    }

    /** A connection to a walsender. */
    public Walsender openWalsender() {
        Properties properties = new Properties();
        PGProperty.REPLICATION.set(properties, "database");
        PGProperty.PREFER_QUERY_MODE.set(properties, "simple");
        return new Walsender(setUp(connect(properties), "set up a session", List.of(PIN_SETTINGS)), this);
    }

    private Sql connect(Properties properties) {
        PGProperty.APPLICATION_NAME.set(properties, "Tailrace");
        PGProperty.TCP_KEEP_ALIVE.set(properties, true);
        if (database.addresses().size() > 1) {
            PGProperty.TARGET_SERVER_TYPE.set(properties, "primary");
        }
        properties.putAll(database.driver());
        PGProperty.USER.set(properties, database.user());
        PGProperty.ASSUME_MIN_SERVER_VERSION.set(properties, "10");
        PGProperty.BINARY_TRANSFER.set(properties, false);
        PGProperty.LOGIN_TIMEOUT.set(properties, 0);
        PGProperty.SOCKET_TIMEOUT.set(properties, (int) Sql.USUAL_TIMEOUT.toSeconds());
        PGProperty.SOCKET_FACTORY.set(properties, WatchedSockets.class.getName());
        String url = "jdbc:postgresql://" + database.address() + "/" + URLEncoder.encode(database.name(), UTF_8);

        Deque<WatchedSocket> tried = new ArrayDeque<>();
        WatchedSockets.WATCHER.set(socket -> {
            tried.push(socket);
            watch(socket);
        });
        try {
            return new Sql(new Driver().connect(url, properties), tried.getFirst(), database);
        } catch (SQLException e) {
            throw SqlFailures.ofConnecting(database, e);
        } finally {
            WatchedSockets.WATCHER.remove();
        }
    }

    private static Sql setUp(Sql sql, String task, List<String> statements) {
        try {
            statements.forEach(statement -> sql.execute(task, statement));
            return sql;
        } catch (Failure e) {
            sql.close();
            throw e;
        }
    }

    private synchronized void watch(WatchedSocket socket) {
        sockets.removeIf(Socket::isClosed);
        sockets.add(socket);
        if (cut) {
            cut();
        }
    }

    /** Leaves a socket out of {@link #cut}, for an owner that never blocks on it and has a last word to send. */
    synchronized void spare(WatchedSocket socket) {
        sockets.remove(socket);
    }

    /** Makes every present and future call fail at once. */
    public synchronized void cut() {
        cut = true;
        for (WatchedSocket socket : sockets) {
            try {
                socket.close();
            } catch (IOException e) {
                log.debug("a socket did not close cleanly", e);
            }
        }
    }
}
