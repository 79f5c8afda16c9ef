package io.tailrace.pg.internal.catalog;

import io.tailrace.core.internal.Failure;
import io.tailrace.pg.internal.config.CaptureConfig;
import io.tailrace.pg.internal.config.Key;
import io.tailrace.pg.internal.connection.Sql;
import io.tailrace.pg.internal.connection.Walsender;
import java.util.function.Consumer;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;

/** {@code slot.failover}: a slot that standbys keep a copy of, so that capture goes on from one that is promoted. */
public final class FailoverSlot {
    private static final Logger log = LogManager.getLogger(FailoverSlot.class);
    private static final String WAITS_FOR_NO_STANDBY = "current_setting('synchronized_standby_slots') = ''";

    private final Sql sql;
    private final CaptureConfig config;

    public FailoverSlot(Sql sql, CaptureConfig config) {
        this.sql = sql;
        this.config = config;
    }

    /** Checks the server, and converts a slot that exists. A new one is created as a failover slot. */
    public void prepare(Walsender walsender) {
        if (check(warning -> log.warn("[{}] {}", config.name(), warning))) {
            walsender.enableFailover(config.source().slot());
            log.info(
                    "[{}] slot [{}] is now a failover slot",
                    config.name(),
                    config.source().slot());
        }
    }

    /** Checks the server and changes nothing. Returns whether a slot that exists is to be converted. */
    public boolean check(Consumer<String> warnings) {
        if (!config.source().failover() || !config.source().streams()) {
            return false;
        }
        if (!sql.since(17)) {
            throw Failure.fatal(Key.SLOT_FAILOVER + " needs PostgreSQL 17, and [" + config.database()
                    + "] is older, so a promotion would lose the slot; upgrade it, or remove the setting");
        }
        if (holds("pg_is_in_recovery()")) {
            throw Failure.retriable(
                    "[" + config.database() + "] is a standby, whose copy of a failover slot cannot be read;"
                            + " promote it, or name the primary in " + Key.HOSTNAME);
        }
        if (holds(WAITS_FOR_NO_STANDBY)) {
            warnings.accept("[synchronized_standby_slots] is empty on [" + config.database() + "], so changes may be"
                    + " sent that no standby has, and after a promotion capture would stop, or report every table as"
                    + " out of step; list the standbys' slots there");
        }
        String name = config.source().slot();
        Slot slot = Slot.find(sql, name).orElse(null);
        if (slot == null
                || slot.lost()
                || holds("failover FROM pg_replication_slots WHERE slot_name = " + Sql.literal(name))) {
            return false;
        }
        new Preconditions(sql, config).checkSlot(slot);
        if (config.source().passive()) {
            throw Failure.fatal(
                    "slot [" + name + "] is not a failover slot, and a passive connector changes nothing; have"
                            + " this run there, in psql connected with replication=database: "
                            + Walsender.alterToFailover(name) + ";");
        }
        return true;
    }

    /** Whether the server is a primary that streams transactions before its standbys have them. */
    public boolean outrunsStandbys() {
        return !holds("pg_is_in_recovery()") && !(config.source().failover() && !holds(WAITS_FOR_NO_STANDBY));
    }

    private boolean holds(String condition) {
        return sql.query("check " + Key.SLOT_FAILOVER, "SELECT " + condition, row -> row.getBoolean(1))
                .contains(true);
    }
}
