package io.tailrace.pg.internal.offset;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Properties;

/** Writes an offset's file so that a crash leaves either the old fields or the new. */
public final class DurableProperties {
    private DurableProperties() {}

    /** Writes to {@code next}, which is in the same folder, and renames that. */
    public static void replace(Path file, Path next, Properties fields) throws IOException {
        try (FileChannel channel = FileChannel.open(next, CREATE, WRITE, TRUNCATE_EXISTING)) {
            fields.store(Channels.newOutputStream(channel), "Tailrace offset");
            channel.force(true);
        }
        Files.move(next, file, StandardCopyOption.ATOMIC_MOVE);
        // The rename lasts once its folder is synced, which only POSIX offers.
        if (file.getFileSystem().supportedFileAttributeViews().contains("posix")) {
            try (FileChannel folder = FileChannel.open(file.toAbsolutePath().getParent(), READ)) {
                folder.force(true);
            }
        }
    }
}
