package io.tailrace.pg.internal.incremental;

import io.tailrace.core.Position;
import io.tailrace.pg.internal.catalog.Publication;
import io.tailrace.pg.internal.catalog.TableCatalog;
import io.tailrace.pg.internal.config.ConnectorConfig;
import io.tailrace.pg.internal.connection.Sql;
import io.tailrace.pg.internal.signal.Signal;
import io.tailrace.pg.internal.signal.SignalFile;
import io.tailrace.pg.internal.signal.SignalRow;
import io.tailrace.pg.internal.signal.TablePattern;
import java.nio.file.Path;
import java.util.List;
import java.util.function.LongPredicate;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;
import org.jspecify.annotations.Nullable;

/** Follows each signal once, by changing the {@link Progress} and having it stored. */
final class Signals {
    private static final Logger log = LogManager.getLogger(Signals.class);

    private final ConnectorConfig config;
    private final Sql sql;
    private final Progress progress;
    private final Runnable keep;
    private final @Nullable SignalFile file;
    private long nextPollNanos = System.nanoTime();

    /** Where the stream was when the file's mark was last kept. */
    private long markedAtLsn;

    Signals(ConnectorConfig config, Sql sql, Progress progress, Runnable keep, long startLsn) {
        this.markedAtLsn = startLsn;
        this.config = config;
        this.sql = sql;
        this.progress = progress;
        this.keep = keep;
        Path path = config.snapshot().signals().file();
        this.file = path == null ? null : new SignalFile(config.name(), path);
    }

    void followRow(SignalRow row, Position position, long xid) {
        if (position.isAfter(progress.lastSignal) && !row.isWatermark()) {
            // Its transaction may have created the table that it names.
            new TableCatalog(sql, config).awaitVisible(xid);
            follow("signal [" + row.id() + "]", row.signal());
            progress.lastSignal = position;
            keep.run();
        }
    }

    /** {@code isDurable} says whether what was kept with the stream at some LSN would survive a crash. */
    void pollFile(long reachedLsn, LongPredicate isDurable) {
        if (file != null && System.nanoTime() - nextPollNanos >= 0) {
            file.poll(
                    progress.signalFile,
                    (signals, mark) -> {
                        for (int i = 0; i < signals.size(); i++) {
                            follow("signal [" + (i + 1) + "] of [signal.file]", signals.get(i));
                        }
                        progress.signalFile = mark;
                        markedAtLsn = reachedLsn;
                        keep.run();
                    },
                    () -> isDurable.test(markedAtLsn));
            nextPollNanos = System.nanoTime()
                    + config.snapshot().signals().pollInterval().toNanos();
        }
    }

    private void follow(String subject, Signal signal) {
        if (signal instanceof Signal.Execute execute) {
            execute(subject, execute);
        } else if (signal instanceof Signal.Stop stop) {
            List<Job> stopped = progress.jobs.stream()
                    .filter(job -> stop.tables().isEmpty()
                            || anyMatches(stop.tables(), job.target().table()))
                    .toList();
            progress.jobs.removeAll(stopped);
            log.info("[{}] {} stops the snapshots of {}", config.name(), subject, tablesOf(stopped));
        } else if (signal instanceof Signal.Pause pause) {
            progress.paused = pause.paused();
            String verb = pause.paused() ? "pauses" : "resumes";
            log.info("[{}] {} {} the snapshots of {}", config.name(), subject, verb, tablesOf(progress.jobs));
        } else if (signal instanceof Signal.Log message) {
            log.info("[{}] {}: {}", config.name(), subject, message.message());
        } else {
            log.warn("[{}] {} is ignored: {}", config.name(), subject, ((Signal.Bad) signal).reason());
        }
    }

    private void execute(String subject, Signal.Execute signal) {
        List<String> tables = new Publication(sql, config)
                .capturedNames().stream()
                        .filter(table -> anyMatches(signal.tables(), table))
                        .toList();
        signal.tables().forEach(pattern -> warnIfIdle(subject, pattern, tables));
        signal.conditions().forEach(condition -> warnIfIdle(subject, condition.tables(), tables));
        if (progress.jobs.isEmpty()) {
            progress.paused = false;
        }
        for (String table : tables) {
            Job.Target target = new Job.Target(table, signal.filterOf(table), signal.surrogateKey());
            if (progress.jobs.stream()
                    .noneMatch(job -> !job.hasBegun() && job.target().equals(target))) {
                progress.jobs.add(new Job(target, Job.Cursor.START));
            }
        }
        log.info("[{}] {} asks for incremental snapshots of {}", config.name(), subject, tables);
    }

    private void warnIfIdle(String subject, TablePattern pattern, List<String> tables) {
        if (tables.stream().noneMatch(pattern::matches)) {
            log.warn(
                    "[{}] {} has [{}], which matches no table to read; it must match the whole of schema.table, for a"
                            + " table in [data-collections], the include lists and publication [{}]",
                    config.name(),
                    subject,
                    pattern,
                    config.source().publication());
        }
    }

    private static boolean anyMatches(List<TablePattern> patterns, String table) {
        return patterns.stream().anyMatch(pattern -> pattern.matches(table));
    }

    private static List<String> tablesOf(List<Job> jobs) {
        return jobs.stream().map(job -> job.target().table()).toList();
    }
}
