package io.tailrace.pg.internal.metadata;

import io.tailrace.core.event.Resolved;
import io.tailrace.pg.internal.catalog.KnownTables;
import io.tailrace.pg.internal.config.CaptureConfig;
import io.tailrace.pg.internal.connection.Sql;
import io.tailrace.pg.internal.connection.VisibilitySnapshot;
import io.tailrace.pg.internal.event.OutOfStepTable;
import io.tailrace.pg.internal.sink.BlockingSink;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Sends the {@link Resolved} events, and does nothing where there is no topic for them. A marker for a time waits first
 * for the stream to pass that time, then for all that has been sent to arrive, and then for the topics' end offsets. It
 * holds up nothing meanwhile. One that is lost is not sent again, since the next says more. It runs on the capturing thread.
 */
public final class ResolvedMarkers {
    private static final Logger log = LogManager.getLogger(ResolvedMarkers.class);

    /** A standby may lack what its primary has committed since the last commit that it has replayed. */
    private static final String CLOCK = """
            SELECT floor(extract(epoch FROM
                CASE WHEN pg_is_in_recovery() THEN pg_last_xact_replay_timestamp() ELSE clock_timestamp() END) * 1000)::bigint
            """;

    /** A record has the time at which its commit began, which is a moment before the commit is visible. */
    private static final Duration COMMIT_ALLOWANCE = Duration.ofSeconds(1);

    /** With more than these a marker lists none, so that it stays small. */
    private static final int MAX_TOPICS = 200;

    private static final int MAX_PARTITIONS = 2000;

    /** A marker must name them all, so with more none is sent. */
    private static final int MAX_OUT_OF_STEP = 1000;

    private final Sql sql;
    private final CaptureConfig config;
    private final KnownTables knownTables;
    private final BlockingSink sink;
    private final boolean enabled;
    private final StreamClock clock = new StreamClock();
    private @Nullable VisibilitySnapshot visible;
    private @Nullable Marker marker;

    /** {@code offsets} is null until the marker's changes have arrived. */
    private record Marker(
            long timeMillis,
            List<OutOfStepTable> outOfStep,
            BooleanSupplier arrived,
            @Nullable CompletableFuture<Optional<Map<String, List<Long>>>> offsets) {}

    public ResolvedMarkers(Sql sql, CaptureConfig config, KnownTables knownTables, BlockingSink sink) {
        this.sql = sql;
        this.config = config;
        this.knownTables = knownTables;
        this.sink = sink;
        this.enabled =
                !config.events().metadataTopic().isEmpty() && !config.events().sendsDdlRecords();
    }

    /** Samples the server's clock and then its WAL. Returns the time, or 0 if no marker is to be sent for it. */
    public long sample() {
        long timeMillis = enabled
                ? sql.query("read the server's clock", CLOCK, row -> row.getLong(1))
                        .get(0)
                : 0;
        if (timeMillis > 0) {
            visible = VisibilitySnapshot.now(sql, visible);
            clock.add(timeMillis, visible.lsn());
        }
        return timeMillis;
    }

    /** Whether the stream has passed another sample. */
    public boolean isDue(long streamedLsn) {
        return clock.canAdvance(streamedLsn);
    }

    /**
     * Begins a marker, if the stream has passed another sample.
     *
     * @param settledMillis every change up to this time that the stream does not show has been sent or reported. It is 0
     *     if there is no such time.
     */
    public void resolve(long streamedLsn, long settledMillis) {
        long timeMillis = Math.min(clock.advance(streamedLsn).orElse(0), settledMillis);
        if (timeMillis > 0 && marker == null) {
            marker = new Marker(
                    timeMillis - COMMIT_ALLOWANCE.toMillis(),
                    knownTables.outOfStep().all(),
                    sink.keepsTotalOrder() ? () -> true : sink.arrival(),
                    null);
        }
    }

    /** Takes the marker that is under way as far as it can go. The stream must be between two transactions. */
    public void advance() {
        if (marker == null || !marker.arrived.getAsBoolean()) {
            return;
        }
        var offsets = marker.offsets == null ? askForOffsets() : marker.offsets;
        if (offsets.isDone()) {
            send(marker, offsets.join().orElse(null));
            marker = null;
        } else if (marker.offsets == null) {
            marker = new Marker(marker.timeMillis, marker.outOfStep, () -> true, offsets);
        }
    }

    private void send(Marker due, @Nullable Map<String, List<Long>> offsets) {
        List<String> outOfStep = Stream.concat(due.outOfStep.stream(), knownTables.outOfStep().all().stream())
                .map(OutOfStepTable::table)
                .distinct()
                .toList();
        if (outOfStep.size() <= MAX_OUT_OF_STEP) {
            sink.send(new Resolved(config.name(), due.timeMillis, 0, 1, offsets, outOfStep));
        }
    }

    /** A marker with no offsets is true too, and only makes its consumers look them up. */
    private CompletableFuture<Optional<Map<String, List<Long>>>> askForOffsets() {
        Set<String> topics = config.events().dataTopicsOf(knownTables.namesWithTopics());
        if (topics.size() > MAX_TOPICS) {
            return CompletableFuture.completedFuture(Optional.empty());
        }
        return sink.endOffsets(topics)
                .thenApply(found -> found.filter(
                        ends -> ends.values().stream().mapToInt(List::size).sum() <= MAX_PARTITIONS))
                .exceptionally(failure -> {
                    log.debug("[{}] a resolved event has no offsets", config.name(), failure);
                    return Optional.empty();
                });
    }
}
