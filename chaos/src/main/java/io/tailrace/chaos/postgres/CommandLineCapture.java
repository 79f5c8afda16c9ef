package io.tailrace.chaos.postgres;

import io.tailrace.chaos.rig.Journal;
import io.tailrace.chaos.rig.Waits;
import io.tailrace.testkit.ChildProcess;
import io.tailrace.testkit.Folders;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;

/** One process, with its offset in a file. */
final class CommandLineCapture implements Capture {
    private final StateDisk disk = new StateDisk();
    private final AtomicInteger machine = new AtomicInteger();
    private final Instance instance;

    CommandLineCapture(Settings settings, String brokers, Journal journal) {
        instance = new Instance(settings, brokers, this::options, journal);
    }

    private Path stateFolder() {
        return disk.folder().resolve("machine-" + machine);
    }

    @Override
    public List<String> options() {
        return List.of("--state-dir", stateFolder().toString());
    }

    @Override
    public void launch() {
        instance.launch();
    }

    @Override
    public void launchToFail() {
        instance.launchToFail();
    }

    @Override
    public boolean hasLogged(String text) {
        return instance.process().log().contains(text);
    }

    @Override
    public void end(boolean kill) {
        instance.end(kill);
    }

    @Override
    public void crash(Duration hold) {
        end(true);
        Waits.pass(hold);
        launch();
    }

    @Override
    public void freeze(Duration hold) {
        Waits.freeze(instance.process(), hold);
    }

    /** The successor has an empty state folder, as on another machine. */
    @Override
    public void depose(Duration rivalry) {
        ChildProcess deposed = instance.release();
        Path itsState = stateFolder();
        deposed.pause();
        machine.incrementAndGet();
        start();
        Waits.pass(Duration.ofSeconds(1));
        deposed.resume();
        Waits.pass(rivalry.plusSeconds(1));
        deposed.kill();
        Folders.delete(itsState);
    }

    Optional<String> cannotFillDisk() {
        return disk.cannotFill();
    }

    /** Capture stores a position whenever it has delivered something, so it soon meets the full disk. */
    void fillDisk(Duration hold) {
        ChildProcess process = instance.release();
        Waits.within(Waits.PATIENCE, () -> {
            // Replacing a file frees the room that it had.
            disk.fill();
            return !process.isAlive();
        });
        expectStop(Duration.ofSeconds(1), List.of("offset file", "room"));
        Waits.pass(hold);
        disk.free();
        start();
    }

    @Override
    public void release() {
        instance.release();
    }

    @Override
    public void expectStop(Duration limit, List<String> words) {
        instance.expectStop(limit, words);
    }

    /** The file becomes one of version 1, which has no checksum and no last commit. */
    @Override
    public void moveOffsetTo(String slotLsn) {
        Path file = stateFolder().resolve(Servers.DATABASE + ".offset");
        try {
            Files.writeString(
                    file,
                    Files.readString(file)
                            .replaceFirst("(?m)^lsn=.*", "lsn=" + slotLsn)
                            .replaceFirst("(?m)^ordinal=.*", "ordinal=0")
                            .replaceFirst("(?m)^version=.*", "version=1")
                            .replaceAll("(?m)^(checksum|last\\.commit)=.*", ""));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public String log() {
        return instance.log();
    }

    @Override
    public void close() {
        instance.close();
        disk.close();
    }
}
