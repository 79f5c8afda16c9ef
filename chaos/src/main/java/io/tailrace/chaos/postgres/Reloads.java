package io.tailrace.chaos.postgres;

import io.tailrace.chaos.rig.Dice;
import io.tailrace.chaos.rig.Feed;
import io.tailrace.chaos.rig.Topic;
import io.tailrace.chaos.rig.Waits;
import java.time.Duration;
import java.util.List;
import java.util.Random;

/** The faults after which capture must read tables again: interrupted snapshots, deleted topics and a restored server. */
final class Reloads {
    /** The table that a snapshot begins with then takes about five seconds. */
    private static final int SLOW_BYTES_PER_SECOND = 130_000;

    private final Servers servers;
    private final Settings settings;
    private final Capture capture;
    private final Workload workload;
    private final Migrations migrations;
    private final Feed feed;
    private final Runnable awaitCaughtUp;

    Reloads(
            Servers servers,
            Settings settings,
            Capture capture,
            Workload workload,
            Migrations migrations,
            Feed feed,
            Runnable awaitCaughtUp) {
        this.servers = servers;
        this.settings = settings;
        this.capture = capture;
        this.workload = workload;
        this.migrations = migrations;
        this.feed = feed;
        this.awaitCaughtUp = awaitCaughtUp;
    }

    /** Launches capture with a snapshot mode that holds for this launch alone. */
    void launch(String snapshotMode) {
        settings.set(Settings.SNAPSHOT_MODE, snapshotMode);
        capture.launch();
        settings.set(Settings.SNAPSHOT_MODE, "initial");
    }

    /** Kills a snapshot into an empty topic, where a row that it skips as it resumes will be missed. It starts the writers. */
    void killSnapshot(String snapshotMode, Duration hold) {
        servers.proxy().throttle(SLOW_BYTES_PER_SECOND);
        launch(snapshotMode);
        // The slot exists by now, so each write is due as a change.
        capture.awaitLog(Capture.SNAPSHOT);
        workload.start();
        awaitHalfOfArticles();
        capture.crash(hold);
        servers.proxy().throttle(Long.MAX_VALUE);
        capture.awaitLog(Capture.STREAMING);
    }

    private void awaitHalfOfArticles() {
        Topic topic = feed.topic(Table.topicOf(migrations.articles()));
        Waits.until("half of a table has been sent", () -> topic.size() > Migrations.ARTICLES / 2);
    }

    void killLaterSnapshot(Duration hold) {
        awaitCaughtUp.run();
        capture.end(false);
        Topic topic = feed.delete(Table.topicOf(migrations.articles()));
        topic.create(topic.partitions());
        killSnapshot("always", hold);
    }

    /** Capture runs on meanwhile. An incremental snapshot loads the new topics, and is killed half way. */
    void recreateTopics(Random dice, Duration hold) {
        awaitCaughtUp.run();
        List<String> tables =
                List.of(migrations.articles(), Dice.oneOf(dice, Table.values()).toString());
        feed.recreate(tables.stream().map(Table::topicOf).toList(), workload, dice, hold);
        migrations.askForSnapshot(tables);
        awaitHalfOfArticles();
        capture.crash(Duration.ZERO);
    }

    /** The server loses commits that Kafka has. Capture must stop, even if the server has passed its position again. */
    void restore(Random dice, Duration hold) {
        awaitCaughtUp.run();
        // Its present launch may have a snapshot mode that would not stop at a gap.
        capture.end(false);
        Runnable restore = servers.backUp();
        capture.start();
        workload.writeFor(hold);
        workload.insert(1, 0);
        awaitCaughtUp.run();

        workload.tables().stream().map(Table::topicOf).forEach(feed::giveCause);
        if (dice.nextBoolean()) {
            capture.release();
            restore.run();
        } else {
            capture.end(false);
            String position = servers.flushedLsn();
            restore.run();
            servers.writePast(position);
            capture.launchToFail();
        }
        capture.expectStop(Waits.PATIENCE, List.of("when_needed"));
        launch("when_needed");
        capture.awaitLog(Capture.SNAPSHOT);
        workload.writeFor(hold);
        capture.awaitLog(Capture.STREAMING);
    }
}
