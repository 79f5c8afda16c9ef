package io.tailrace.pg.internal.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.core.internal.Failure;
import io.tailrace.pg.internal.config.DatabaseConfig;
import io.tailrace.pg.internal.config.Key;
import java.io.IOException;
import java.net.Socket;
import java.net.URLEncoder;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;
import org.postgresql.Driver;
import org.postgresql.PGProperty;

/** Opens a connector's connections, and lets another thread abort them. */
public final class Connections {
    private static final Logger log = LogManager.getLogger(Connections.class);

    /**
     * The first seven settings decide how values are printed. Of the others, the timeouts would end a long snapshot,
     * row security would silently hide rows from it, and a warning is how PostgreSQL 18 reports that it skips changes.
     * JIT compilation would take longer than the queries on a large catalog do. Older servers lack some of these settings.
     */
    private static final String PIN_SETTINGS = """
            SELECT pg_catalog.set_config(name, pinned, false)
            FROM pg_catalog.pg_settings JOIN (VALUES
                ('DateStyle', 'ISO, MDY'), ('IntervalStyle', 'postgres'), ('TimeZone', 'UTC'), ('bytea_output', 'hex'),
                ('extra_float_digits', '3'), ('lc_monetary', %s), ('search_path', 'pg_catalog'),
                ('quote_all_identifiers', 'off'), ('standard_conforming_strings', 'on'), ('row_security', 'off'),
                ('client_min_messages', 'warning'), ('statement_timeout', '0'), ('lock_timeout', '0'),
                ('transaction_timeout', '0'), ('idle_in_transaction_session_timeout', '0'),
                ('idle_session_timeout', '0'), ('jit', 'off'), ('default_transaction_isolation', 'read committed')
            ) AS wanted (name, pinned) USING (name)
            """;

    private final DatabaseConfig database;

    /** What the last ordinary connection found, so that a walsender prints {@code money} alike. */
    private volatile MoneyFormat currency = MoneyFormat.DOLLARS;

    // Guarded by this.
    private final Set<WatchedSocket> sockets = new HashSet<>();
    private boolean aborted;

    public Connections(DatabaseConfig database) {
        this.database = database;
    }

    /** An ordinary connection. */
    public Sql open() {
        Sql sql = openUnpinned();
        try {
            currency = sql.readCurrency();
        } catch (Failure e) {
            sql.close();
            throw e;
        }
        return setUp(sql, "set up a session", List.of(PIN_SETTINGS.formatted(Sql.literal(currency.locale()))));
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
        PGProperty.ALLOW_ENCODING_CHANGES.set(properties, true);
        return new Walsender(
                setUp(
                        connect(properties),
                        "set up a session",
                        List.of(PIN_SETTINGS.formatted(Sql.literal(currency.locale())))),
                this);
    }

    /**
     * Connects to the primary among the hosts. The driver's own search is not used, because it takes a read-only
     * session for a standby, and hides why each host failed.
     */
    private Sql connect(Properties properties) {
        if (database.addresses().size() == 1 || database.driver().containsKey("targetServerType")) {
            return connect(database.address(), properties);
        }
        Failure reported =
                Failure.retriable("cannot connect to PostgreSQL at [" + database + "]: none of the hosts is a"
                        + " primary that answers; check that one is up, and [database.hostname] and [database.port]");
        for (String address : database.addresses()) {
            try {
                Sql sql = connect(address, properties);
                if (isPrimary(sql)) {
                    return sql;
                }
            } catch (Failure e) {
                log.debug("[{}] is passed over: {}", address, e.getMessage());
                reported = e.kind() == Failure.Kind.FATAL ? e : reported;
            }
        }
        throw reported;
    }

    /** Closes the connection unless it is to a primary. */
    private static boolean isPrimary(Sql sql) {
        boolean primary = false;
        try {
            primary = !sql.command(
                            "look for the primary",
                            "SELECT pg_catalog.pg_is_in_recovery()",
                            Map.of(),
                            row -> row.getBoolean(1))
                    .get(0);
            return primary;
        } finally {
            if (!primary) {
                sql.close();
            }
        }
    }

    private Sql connect(String address, Properties properties) {
        PGProperty.APPLICATION_NAME.set(properties, "Tailrace");
        PGProperty.TCP_KEEP_ALIVE.set(properties, true);

        Map<String, String> passwords = database.passwords().read(address);
        properties.putAll(database.driver());
        properties.putAll(passwords);
        PGProperty.USER.set(properties, database.user());
        PGProperty.ASSUME_MIN_SERVER_VERSION.set(properties, "10");
        PGProperty.BINARY_TRANSFER.set(properties, false);
        PGProperty.LOGIN_TIMEOUT.set(properties, 0);
        PGProperty.SOCKET_TIMEOUT.set(properties, (int) Sql.DEFAULT_TIMEOUT.toSeconds());
        PGProperty.SOCKET_FACTORY.set(properties, WatchedSockets.class.getName());
        String url = "jdbc:postgresql://" + address + "/" + URLEncoder.encode(database.name(), UTF_8);

        Deque<WatchedSocket> tried = new ArrayDeque<>();
        WatchedSockets.WATCHER.set(socket -> {
            tried.push(socket);
            watch(socket);
        });
        try {
            Sql sql = new Sql(new Driver().connect(url, properties), tried.getFirst(), database);
            database.passwords().accepted(address);
            return sql;
        } catch (SQLException e) {
            Failure failure = SqlFailures.ofConnecting(database, e);
            throw SqlFailures.refusesLogin(e, failure)
                    ? database.passwords().refused(address, passwords, failure)
                    : failure;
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
        if (aborted) {
            abortAll();
        }
    }

    /**
     * Exempts a socket from {@link #abortAll}. The replication stream needs this: it never blocks on its socket, and
     * must send a last status update after a stop.
     */
    synchronized void excludeFromAbort(WatchedSocket socket) {
        sockets.remove(socket);
    }

    /** Makes every present and future call fail at once. */
    public synchronized void abortAll() {
        aborted = true;
        for (WatchedSocket socket : sockets) {
            try {
                socket.close();
            } catch (IOException e) {
                log.debug("a socket did not close cleanly", e);
            }
        }
    }
}
