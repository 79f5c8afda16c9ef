package io.tailrace.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Scratch folders for servers. */
public final class Folders {
    private Folders() {}

    /** A new folder in the system's temporary folder, which an unprivileged user can reach unlike root's home. */
    public static Path create(String name) {
        try {
            return Files.createTempDirectory("tailrace-" + name + "-");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Writes a UTF-8 file, with the folders above it. */
    public static Path write(Path file, String text) {
        try {
            Files.createDirectories(file.getParent());
            return Files.writeString(file, text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Removes a folder with all that it holds. */
    public static void delete(Path folder) {
        ChildProcess.run(List.of("rm", "-rf", "--", folder.toString()));
    }
}
