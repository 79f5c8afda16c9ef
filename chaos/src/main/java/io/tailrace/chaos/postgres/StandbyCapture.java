package io.tailrace.chaos.postgres;

import static java.util.stream.Collectors.joining;

import io.tailrace.chaos.rig.Journal;
import io.tailrace.chaos.rig.Waits;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** Two processes with {@code --standby}, of which either may be the one that captures. */
final class StandbyCapture implements Capture {
    private final Settings settings;
    private final List<Instance> pair;

    StandbyCapture(Settings settings, String brokers, Journal journal) {
        this.settings = settings;
        pair = Stream.generate(() -> new Instance(settings, brokers, this::options, journal))
                .limit(2)
                .toList();
    }

    @Override
    public List<String> options() {
        return List.of("--standby");
    }

    @Override
    public void launch() {
        pair.forEach(Instance::launch);
    }

    @Override
    public void launchToFail() {
        pair.forEach(Instance::launchToFail);
    }

    @Override
    public boolean hasLogged(String text) {
        return pair.stream().anyMatch(instance -> instance.process().log().contains(text));
    }

    private static boolean isActive(Instance instance) {
        String log = instance.process().log();
        return Math.max(log.lastIndexOf(STREAMING), log.lastIndexOf(SNAPSHOT)) > log.lastIndexOf("standing by");
    }

    /** Both may look active, or neither, while one of them cannot reach the database. */
    private Instance active() {
        Waits.within(Duration.ofSeconds(15), () -> isActive(pair.get(0)) != isActive(pair.get(1)));
        return pair.get(isActive(pair.get(0)) ? 0 : 1);
    }

    private void awaitSuccessorOf(Instance instance) {
        Waits.until("the standby has taken over", () -> isActive(pair.get(1 - pair.indexOf(instance))));
    }

    @Override
    public void end(boolean kill) {
        pair.forEach(instance -> instance.end(kill));
    }

    @Override
    public void crash(Duration hold) {
        Instance active = active();
        active.end(true);
        Waits.pass(hold);
        awaitSuccessorOf(active);
        active.launch();
    }

    @Override
    public void freeze(Duration hold) {
        Waits.freeze(active().process(), hold);
    }

    @Override
    public void depose(Duration rivalry) {
        Instance deposed = active();
        deposed.process().pause();
        awaitSuccessorOf(deposed);
        Waits.pass(Duration.ofSeconds(1));
        deposed.process().resume();
        Waits.pass(rivalry);
    }

    @Override
    public void release() {
        pair.forEach(Instance::release);
    }

    /** The standby takes over from the one that has stopped, and must stop for the same cause. */
    @Override
    public void expectStop(Duration limit, List<String> words) {
        pair.forEach(instance -> instance.expectStop(limit, words));
    }

    /** A connector with no offset and no snapshot goes on from its slot. */
    @Override
    public void moveOffsetTo(String slotLsn) {
        settings.set("offset.storage.topic", "other-offsets");
        settings.set("exactly.once.topic", "other-positions");
        settings.set(Settings.SNAPSHOT_MODE, "no_data");
        acceptRenames(settings);
    }

    @Override
    public String log() {
        return pair.stream().map(Instance::log).collect(joining("=== the other instance\n"));
    }

    @Override
    public void close() {
        pair.forEach(Instance::close);
    }
}
