package io.tailrace.pg.internal.catalog;

import static java.util.stream.Collectors.joining;

import io.tailrace.core.internal.Failure;
import io.tailrace.pg.internal.config.CaptureConfig;
import io.tailrace.pg.internal.config.EventsConfig;
import io.tailrace.pg.internal.config.Key;
import io.tailrace.pg.internal.connection.RowSecurity;
import io.tailrace.pg.internal.connection.Sql;
import io.tailrace.pg.internal.connection.Walsender;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;

/** Checks what capture needs of the server and the role, before anything is created. */
public final class Preconditions {
    private static final Logger log = LogManager.getLogger(Preconditions.class);

    private final Sql sql;
    private final CaptureConfig config;
    private final Consumer<String> warnings;

    public Preconditions(Sql sql, CaptureConfig config) {
        this(sql, config, warning -> log.warn("[{}] {}", config.name(), warning));
    }

    public Preconditions(Sql sql, CaptureConfig config, Consumer<String> warnings) {
        this.sql = sql;
        this.config = config;
        this.warnings = warnings;
    }

    /** The server must be able to decode its log. */
    public void checkServer() {
        checkVersion();
        if (config.source().streams()) {
            checkDecoding();
        }
    }

    /** The server must have what the settings ask for. */
    public void checkVersion() {
        if (!sql.since(10)) {
            throw Failure.fatal("PostgreSQL at [" + config.database() + "] is version [" + setting("server_version")
                    + "], which has no pgoutput; upgrade it to 10 or later");
        }
        if (config.source().streams()
                && config.events().messages() == EventsConfig.Messages.ASKED_FOR
                && !sql.since(14)) {
            throw Failure.fatal("[message.prefix.*] asks for logical decoding messages, which PostgreSQL at ["
                            + config.database() + "] cannot send; upgrade it to 14 or later, or remove the setting")
                    .about(Key.MESSAGE_INCLUDE.text());
        }
    }

    /** The log must hold what decoding needs. */
    public void checkDecoding() {
        if (setting("synchronous_standby_names").contains("*")) {
            warnings.accept("[synchronous_standby_names] has [*], which matches this connector too, so its slot"
                    + " is confirmed no further than the oldest open write; list the standbys by name");
        }
        String level = setting("wal_level");
        if (!level.equals("logical")) {
            throw Failure.fatal(
                    "[wal_level] is [" + level + "] on [" + config.database()
                            + "], but capture needs [logical]; run ALTER SYSTEM SET wal_level = logical; and restart PostgreSQL."
                            + " On RDS or Aurora set [rds.logical_replication] to 1 in the parameter group, on Cloud SQL the"
                            + " flag [cloudsql.logical_decoding] to on, and on Azure the server parameter [wal_level], and restart");
        }
    }

    /** The connector must be allowed to create its slot, or to {@code replace} one that is lost. */
    public void checkMayCreateSlot(boolean replace) {
        String name = Sql.literal(config.source().slot());
        if (config.source().passive()) {
            throw Failure.fatal("slot [" + config.source().slot() + "] " + (replace ? "is lost" : "does not exist")
                    + " in [" + config.database() + "], and a passive connector creates nothing; have this run there: "
                    + (replace ? Slot.dropStatement(config.source().slot()) + " " : "")
                    + "SELECT pg_create_logical_replication_slot(" + name + ", 'pgoutput'"
                    + (config.source().failover() ? ", failover => true);" : ");"));
        }
    }

    /** The server must have room for {@code wanted} more slots. */
    public void checkFreeSlots(int wanted) {
        long used = sql.query("count the slots", "SELECT count(*) FROM pg_replication_slots", row -> row.getLong(1))
                .get(0);
        String limit = setting("max_replication_slots");
        if (used + wanted > Long.parseLong(limit)) {
            throw Failure.fatal(
                    "[" + config.database() + "] has [" + used + "] of its [" + limit + "] slots in use, and"
                            + " needs [" + wanted + "] more; " + Walsender.NO_FREE_SLOT + " and restart PostgreSQL");
        }
    }

    /** The server must have room for {@code wanted} walsenders, of which the caller has one open. */
    public void checkFreeWalsenders(int wanted) {
        long used = sql.query(
                        "count the walsenders", "SELECT count(*) - 1 FROM pg_stat_replication", row -> row.getLong(1))
                .get(0);
        String limit = setting("max_wal_senders");
        if (used + wanted > Long.parseLong(limit)) {
            throw Failure.fatal(
                    "[" + config.database() + "] has [" + used + "] of its [" + limit + "] walsenders in use, and"
                            + " needs [" + wanted + "] more; raise [max_wal_senders] and restart PostgreSQL");
        }
    }

    /** Warns if nothing keeps a slot that is not read from filling the server's disk. */
    public void warnOfUnlimitedWal() {
        String risk = "a stopped connector's slot can fill the server's disk; ";
        if (!sql.since(13)) {
            warnings.accept(
                    "PostgreSQL before 13 has no [max_slot_wal_keep_size], so " + risk + "alert on retained WAL");
        } else if (setting("max_slot_wal_keep_size").equals("-1")) {
            warnings.accept(
                    "[max_slot_wal_keep_size] is unlimited, so " + risk + "set it to what the disk can spare, as in"
                            + " ALTER SYSTEM SET max_slot_wal_keep_size = '50GB'; SELECT pg_reload_conf(); or among a managed"
                            + " service's parameters. A slot that passes it is lost, and then needs a new snapshot");
        }
    }

    /** The slot must be this database's, for pgoutput, and free. */
    public void checkSlot(Slot slot) {
        String subject = "slot [" + config.source().slot() + "] ";
        if (!config.database().name().equals(slot.database())) {
            throw Failure.fatal(subject + "belongs to "
                    + (slot.database() == null ? "a standby" : "database [" + slot.database() + "]")
                    + ", and not to database [" + config.database().name() + "]; set a different [slot.name]");
        }
        if (!"pgoutput".equals(slot.plugin())) {
            throw Failure.fatal(subject + "was made for [" + slot.plugin() + "], but capture uses [pgoutput]; set a new"
                    + " [slot.name], and drop the old slot once the new one streams");
        }
        if (slot.twoPhase()) {
            throw Failure.fatal(subject + "was made for two-phase decoding, so it sends transactions that may yet be"
                    + " rolled back; set a new [slot.name], and drop the old slot once the new one streams");
        }
        if (slot.holderPid() != 0) {
            throw Slot.inUse(sql, config, slot.holderPid());
        }
    }

    /** The role must see every row of these tables. */
    public void checkReadable(List<PublishedTable> tables) {
        checkGrants(tables);
        checkRowSecurity(tables);
    }

    /** The role must be allowed to read these tables. */
    public void checkGrants(List<PublishedTable> tables) {
        List<PublishedTable> hidden = failing(tables, "has_schema_privilege(relnamespace, 'USAGE')");
        List<PublishedTable> denied = failing(tables, "has_any_column_privilege(oid, 'SELECT')");
        if (!hidden.isEmpty() || !denied.isEmpty()) {

            throw Failure.fatal("role [" + config.database().user()
                    + "] lacks permission to read the tables of the snapshot; have their owner run: "
                    + grants(config, hidden, denied));
        }
    }

    /** The SQL that lets the role use the schemas of some tables, and read others. */
    static String grants(CaptureConfig config, List<PublishedTable> hidden, List<PublishedTable> denied) {
        return Stream.concat(
                        hidden.stream().map(table -> "USAGE ON SCHEMA " + Sql.identifier(table.schema())),
                        denied.stream().map(table -> "SELECT ON " + table.sqlName()))
                .distinct()
                .map(right -> "GRANT " + right + " TO "
                        + Sql.identifier(config.database().user()) + ";")
                .collect(joining(" "));
    }

    /** No policy may hide rows of these tables from the role. */
    public void checkRowSecurity(List<PublishedTable> tables) {
        List<PublishedTable> thinned = failing(
                tables, "CASE WHEN row_security_active(oid) THEN " + RowSecurity.SHOWS_EVERY_ROW + " ELSE true END");
        if (!thinned.isEmpty()) {
            throw Failure.fatal("row security would hide rows of "
                    + thinned.stream().map(PublishedTable::qualifiedName).toList()
                    + " from the snapshot; have a superuser run: ALTER ROLE "
                    + Sql.identifier(config.database().user()) + " BYPASSRLS;");
        }
    }

    private List<PublishedTable> failing(List<PublishedTable> tables, String condition) {
        Set<Long> oids = Set.copyOf(sql.query(
                "check the role's rights",
                "SELECT oid FROM pg_class c WHERE CASE WHEN oid = ANY (?::oid[]) THEN NOT (" + condition + ") END",
                row -> row.getLong(1),
                Sql.array(tables.stream().map(PublishedTable::oid).toList())));
        return tables.stream().filter(table -> oids.contains(table.oid())).toList();
    }

    private String setting(String name) {
        return sql.strings("read [" + name + "]", "SELECT current_setting(?)", name)
                .get(0);
    }
}
