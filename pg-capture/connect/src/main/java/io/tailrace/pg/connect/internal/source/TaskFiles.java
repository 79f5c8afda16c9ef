package io.tailrace.pg.connect.internal.source;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.UUID;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;

/**
 * Names a connector's files on the worker's own disk. A worker without exactly-once delivery stores an offset long after
 * its record is sent, and gives a task no other place in Kafka, so these files bridge the time between.
 */
final class TaskFiles {
    private static final Logger log = LogManager.getLogger(TaskFiles.class);

    private final String name;
    private final String slot;
    private final Path folder;
    private volatile boolean warned;

    TaskFiles(String name, String slot, Path folder) {
        this.name = name;
        this.slot = slot;
        this.folder = folder;
    }

    Path folder() {
        return folder;
    }

    /** The connector's file for this server and key. */
    Path of(String systemId, String key, String extension) {
        return folder.resolve(prefix(systemId) + hash(key) + extension);
    }

    /** Removes the connector's other files for this server. */
    void keepOnly(String systemId, Set<Path> kept) {
        try (DirectoryStream<Path> files = Files.newDirectoryStream(folder, prefix(systemId) + '*')) {
            for (Path file : files) {
                if (!kept.contains(file)) {
                    Files.deleteIfExists(file);
                }
            }
        } catch (IOException | DirectoryIteratorException e) {
            log.debug("[{}] cannot remove its old files from [{}]", name, folder, e);
        }
    }

    void delete(Path file) {
        try {
            Files.deleteIfExists(file);
        } catch (IOException e) {
            warn(e);
        }
    }

    /** A worker may have nowhere to write. It is then like one to which the task has just moved. */
    void warn(IOException cause) {
        if (!warned) {
            warned = true;
            log.warn(
                    "[{}] cannot note what it sends in [{}]: {}; if the server crashes while the task is down, its"
                            + " tables will be out of step. Give the worker a writable [java.io.tmpdir]",
                    name,
                    folder,
                    cause.toString());
        }
    }

    private String prefix(String systemId) {
        return "tailrace-" + hash(String.join(" ", name, systemId, slot)) + '-';
    }

    private static String hash(String text) {
        return UUID.nameUUIDFromBytes(text.getBytes(UTF_8)).toString();
    }
}
