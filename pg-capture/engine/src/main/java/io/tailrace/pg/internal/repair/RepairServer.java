package io.tailrace.pg.internal.repair;

import io.tailrace.core.internal.Failure;
import io.tailrace.pg.internal.catalog.KnownTables;
import io.tailrace.pg.internal.config.CaptureConfig;
import io.tailrace.pg.internal.connection.Sql;
import io.tailrace.pg.internal.event.RowChange;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGNotification;

/**
 * Serves commands on the capturing thread. Any number may ask for snapshots or about tables, but verifiers take turns. Nothing of a repair is stored: after a restart the verifier
 * asks again, and its next comparison shows what has arrived.
 */
public final class RepairServer implements AutoCloseable {
    private static final Logger log = LogManager.getLogger(RepairServer.class);
    private static final Duration LOOK_INTERVAL = Duration.ofSeconds(2);
    private static final Duration RECEIVE_INTERVAL = Duration.ofMillis(100);

    private final Sql sql;
    private final CaptureConfig config;
    private final KnownTables knownTables;
    private final boolean debezium;
    private final RepairStream stream;
    private final Map<String, RepairChannel> channels = new LinkedHashMap<>();

    /** The last request of each verifier that is not yet being served. */
    private final Map<RepairChannel, RepairChannel.Numbered> waiting = new LinkedHashMap<>();

    private @Nullable RepairChannel verifier;
    private @Nullable TableRepair repair;
    private long requestNumber;
    private boolean watching;
    private long dueAtNanos = System.nanoTime();
    private String lastWarning = "";

    /** {@code debezium} says whether keys are in that format. */
    public RepairServer(Sql sql, CaptureConfig config, KnownTables knownTables, boolean debezium, RepairStream stream) {
        this.sql = sql;
        this.config = config;
        this.knownTables = knownTables;
        this.debezium = debezium;
        this.stream = stream;
    }

    /** Takes note of a streamed change, whether or not it is sent. */
    public void follow(RowChange change) {
        if (repair != null) {
            repair.follow(change);
        }
    }

    /**
     * Does what is due, without waiting for a verifier or a read. The stream must be between two transactions.
     *
     * @param heardFromServer whether a message has just come. An idle connector queries only then, so that a query does
     *     not hide a silent server.
     */
    public void advance(boolean heardFromServer) {
        if ((!channels.isEmpty() || heardFromServer) && System.nanoTime() - dueAtNanos >= 0) {
            onChannel(this::receive);
            dueAtNanos = System.nanoTime() + (channels.isEmpty() ? LOOK_INTERVAL : RECEIVE_INTERVAL).toNanos();
        }
        if (repair != null) {
            advance(repair);
        }
    }

    private void receive() {
        List.copyOf(channels.values()).stream()
                .filter(channel -> !channel.hasVerifier())
                .forEach(this::leave);
        for (RepairChannel found :
                RepairChannel.toVerifiers(sql, config.source().slot())) {
            if (channels.putIfAbsent(found.name(), found) == null) {
                found.listen();
                found.send(0, new RepairMessage.Ready());
            }
        }
        List<PGNotification> notifications = RepairChannel.takeNotifications(sql);
        for (RepairChannel channel : channels.values()) {
            channel.messagesIn(notifications).forEach(request -> route(channel, request));
        }
        if (verifier == null) {
            verifier = waiting.keySet().stream().findFirst().orElse(null);
        }
        Optional.ofNullable(waiting.remove(verifier)).ifPresent(this::accept);
    }

    private void route(RepairChannel channel, RepairChannel.Numbered request) {
        if (request.message() instanceof RepairMessage.Snapshot snapshot) {
            channel.send(request.number(), startSnapshots(snapshot));
        } else if (request.message() instanceof RepairMessage.Describe describe) {
            channel.send(request.number(), describe(describe.tables()));
        } else if (request.message() instanceof RepairMessage.Refused unreadable) {
            channel.send(request.number(), unreadable);
        } else {
            waiting.put(channel, request);
        }
    }

    private void accept(RepairChannel.Numbered request) {
        close();
        requestNumber = request.number();
        if (request.message() instanceof RepairMessage.Mend mend) {
            repair = new TableRepair(config, knownTables, debezium, stream, mend);
        } else if (request.message() instanceof RepairMessage.Watch) {
            if (!watching) {
                log.info("[{}] a repair has begun", config.name());
            }
            watching = true;
            answer(new RepairMessage.Done(knownTables.outOfStep().watch()));
        } else if (request.message() instanceof RepairMessage.End end) {
            knownTables.outOfStep().endRepaired(watching ? end.ids() : List.of());
            knownTables.store();
            answer(new RepairMessage.Done(knownTables.outOfStep().all()));
        }
    }

    private RepairMessage startSnapshots(RepairMessage.Snapshot request) {
        try {
            return describe(stream.requestSnapshots(request.tables(), request.where()));
        } catch (Failure e) {
            if (e.getCause() != null) {
                throw e;
            }
            return new RepairMessage.Refused(e.getMessage());
        }
    }

    private RepairMessage describe(List<String> names) {
        Set<String> wanted = Set.copyOf(names);
        return new RepairMessage.Tables(stream.tables().stream()
                .filter(table -> wanted.isEmpty() || wanted.contains(table.name()))
                .toList());
    }

    private void advance(TableRepair current) {
        String table = current.request().table();
        try {
            switch (current.advance()) {
                case WAITING -> {}
                case SENT -> answer(new RepairMessage.Working());
                case DONE -> {
                    log.info(
                            "[{}] a repair of [{}] has sent [{}] {}",
                            config.name(),
                            table,
                            current.sent(),
                            current.request().retire() ? "deletes" : "rows");
                    close();
                    answer(new RepairMessage.Done(List.of()));
                }
            }
        } catch (TableRepair.Refusal e) {
            log.warn(
                    "[{}] table [{}] is not repaired, and the stream goes on: {}",
                    config.name(),
                    table,
                    e.getMessage());
            close();
            answer(new RepairMessage.Refused(String.valueOf(e.getMessage())));
        }
    }

    private void answer(RepairMessage message) {
        onChannel(() -> Optional.ofNullable(verifier).ifPresent(open -> open.send(requestNumber, message)));
    }

    /** Capture goes on if the server refuses a statement, as it does when its queue of notifications is full. */
    private void onChannel(Runnable work) {
        try {
            work.run();
        } catch (Failure e) {
            if (Sql.endsSession(e)) {
                throw e;
            }
            if (!e.getMessage().equals(lastWarning)) {
                lastWarning = e.getMessage();
                log.warn(
                        "[{}] commands such as verify --repair cannot reach this connector: {}",
                        config.name(),
                        lastWarning);
            }
            List.copyOf(channels.values()).forEach(this::leave);
        }
    }

    private void leave(RepairChannel channel) {
        channels.remove(channel.name());
        waiting.remove(channel);
        if (channel.equals(verifier)) {
            if (watching) {
                log.info("[{}] the repair has ended", config.name());
            }
            close();
            verifier = null;
            watching = false;
        }
        channel.stopListening();
    }

    /** Gives up the current request. */
    @Override
    public void close() {
        if (repair != null) {
            repair.close();
            repair = null;
        }
    }
}
