package io.tailrace.pg.cli.verify;

import static java.util.stream.Collectors.toSet;

import io.tailrace.pg.internal.catalog.PublishedTable;
import io.tailrace.pg.internal.config.ConnectorConfig;
import io.tailrace.pg.internal.connection.Connections;
import io.tailrace.pg.internal.connection.Sql;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.kafka.common.TopicPartition;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;

/**
 * Compares the tables as one database snapshot sees them with the topics as far as they hold that snapshot's
 * transactions. Neither side moves under the comparison, so rows in flight need no second look.
 */
public final class Verifier {
    private static final Logger log = LogManager.getLogger(Verifier.class);

    private final String brokers;
    private final Pattern tables;
    private final Duration timeout;
    private final Path temporary;
    private final PrintWriter out;

    /** {@code timeout} is how long any other party may make no progress. */
    public Verifier(String brokers, Pattern tables, Duration timeout, Path temporary, PrintWriter out) {
        this.brokers = brokers;
        this.tables = tables;
        this.timeout = timeout;
        this.temporary = temporary;
        this.out = out;
    }

    /**
     * Verifies one connector, and prints its report.
     *
     * @throws Failure if none of its tables can be judged
     */
    public Verdict verify(Map<String, String> settings) {
        ConnectorConfig config = Scope.configOf(settings);
        try (Sql sql = new Connections(config.database()).open();
                Topics topics = new Topics(config, brokers, timeout);
                Spill spill = new Spill(temporary)) {
            Wal wal = new Wal(sql, config, timeout);
            wal.awaitConnector();
            Scope scope = new Scope(sql, config, tables);
            List<PublishedTable> published = scope.tables();
            Map<TopicPartition, Long> earlier = topics.ends(published.stream()
                    .map(table -> config.records().topicOf(table.schema(), table.name()))
                    .collect(toSet()));

            Cut cut = new Cutter(sql, wal, config, timeout).begin(published);
            List<Subject> subjects = scope.describe(published);
            log.info("[{}] reading [{}] tables as of [{}]", config.name(), subjects.size(), cut.end());
            new TableScan(sql, config, spill).read(Subject.judged(subjects));
            sql.execute("end the snapshot", "COMMIT");

            wal.awaitConfirmed(cut.end());
            log.info("[{}] replaying the topics", config.name());
            Routes routes = new Routes(subjects, scope.sharedTopics());
            replay(new Replay(config.records(), routes, cut, earlier, spill), routes, topics, wal);
            new Comparison(subjects, spill, Runtime.getRuntime().maxMemory() / 4).run();
            return new Report(config, scope.signalTable(), out).print(subjects);
        }
    }

    private static void replay(Replay replay, Routes routes, Topics topics, Wal wal) {
        topics.read(topics.ends(routes.topics()), replay::accept, routes::refuse);
        Set<String> thinned = topics.compactedSoFar();
        thinned.forEach(replay::noteCompaction);
        if (replay.sawLateSnapshot()) {
            wal.awaitConfirmed(wal.end());
            thinned = routes.topics();
        }
        // The record that had a key as of the cut may be gone. Then a later one has taken its place, and is there now.
        if (!thinned.isEmpty()) {
            replay.passCut();
            topics.read(topics.ends(thinned), replay::accept, routes::refuse);
            thinned.forEach(topic -> routes.tablesOf(topic).forEach(Subject::allowSuperseded));
        }
    }
}
