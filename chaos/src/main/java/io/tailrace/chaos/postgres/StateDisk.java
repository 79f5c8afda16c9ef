package io.tailrace.chaos.postgres;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import io.tailrace.chaos.rig.Waits;
import io.tailrace.testkit.ChildProcess;
import io.tailrace.testkit.Folders;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A small file system for capture's state, which can be filled. It is mounted in a namespace of its own, which needs no
 * root and ends with this JVM, and is reached through {@code /proc}. Where the machine does not allow that, it is a plain folder.
 */
final class StateDisk implements AutoCloseable {
    private static final int BYTES = 64 * 1024;
    private static final String MOUNT =
            "unshare -Urm sh -c 'mount -t tmpfs -o size=%d state \"$0\" && echo mounted && exec cat' \"$0\"";

    private final Path home = Folders.create("state");
    private final Path mountPoint = Folders.create("state-disk");
    private final Path folder;
    private final ChildProcess holder;
    private final @Nullable String refusal;

    StateDisk() {
        holder = ChildProcess.start(
                new ProcessBuilder("sh", "-c", "exec " + MOUNT.formatted(BYTES), mountPoint.toString()),
                home.resolve("log"));
        Waits.until(
                "the state disk is mounted",
                () -> !holder.isAlive() || holder.log().startsWith("mounted"));
        boolean mounted = holder.isAlive();
        folder = mounted ? Path.of("/proc/" + holder.pid() + "/root" + mountPoint) : mountPoint;
        refusal = mounted ? null : holder.log().strip();
    }

    Path folder() {
        return folder;
    }

    Optional<String> cannotFill() {
        return Optional.ofNullable(refusal).map(why -> "this user may not mount a file system in a namespace: " + why);
    }

    /** Takes all the room that is left. */
    void fill() {
        if (refusal != null) {
            throw new IllegalStateException("[" + folder + "] is no file system of its own");
        }
        try {
            Files.write(folder.resolve("filler"), new byte[BYTES], CREATE, APPEND);
        } catch (IOException full) {
            if (folder.toFile().getUsableSpace() > BYTES / 2) {
                throw new UncheckedIOException(full);
            }
        }
    }

    void free() {
        Folders.delete(folder.resolve("filler"));
    }

    @Override
    public void close() {
        holder.kill();
        Folders.delete(home);
        Folders.delete(mountPoint);
    }
}
