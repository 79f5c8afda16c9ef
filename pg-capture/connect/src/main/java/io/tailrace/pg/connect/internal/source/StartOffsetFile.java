package io.tailrace.pg.connect.internal.source;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.tailrace.pg.internal.offset.DurableProperties;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.UserPrincipal;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.TreeMap;

/**
 * The offset at which a task began, for as long as the worker's store has none that names its {@link SentCommits}. That is
 * so until the first flush of a new connector, or of a task that has moved.
 *
 * <p>The file is named after what the store held when the task began, so it stops counting when that changes.
 */
final class StartOffsetFile {
    private final TaskFiles files;
    private final Path path;

    StartOffsetFile(TaskFiles files, String systemId, Map<String, ?> stored) {
        this.files = files;
        this.path = files.of(systemId, new TreeMap<>(stored).toString(), ".offset");
    }

    Path path() {
        return path;
    }

    Optional<Map<String, ?>> read() {
        try {
            if (!Files.exists(path, NOFOLLOW_LINKS)
                    || !Files.getOwner(path, NOFOLLOW_LINKS).equals(workersUser())) {
                return Optional.empty();
            }
            Properties saved = new Properties();
            try (InputStream in = Files.newInputStream(path, NOFOLLOW_LINKS)) {
                saved.load(in);
            }
            Map<String, String> fields = new TreeMap<>();
            saved.stringPropertyNames().forEach(name -> fields.put(name, saved.getProperty(name)));
            return Optional.of(fields);
        } catch (IOException e) {
            files.warn(e);
            return Optional.empty();
        }
    }

    /** Anyone may write to the folder, and an offset can skip changes. A container's user may have no name to compare. */
    private UserPrincipal workersUser() throws IOException {
        Path own = newPrivateFile();
        try {
            return Files.getOwner(own);
        } finally {
            files.delete(own);
        }
    }

    void write(Map<String, String> fields) {
        Properties saved = new Properties();
        saved.putAll(fields);
        try {
            Path next = newPrivateFile();
            try {
                DurableProperties.replace(path, next, saved);
            } finally {
                files.delete(next);
            }
        } catch (IOException e) {
            files.warn(e);
        }
    }

    private Path newPrivateFile() throws IOException {
        return Files.createTempFile(files.folder(), "tailrace-", ".next");
    }

    void delete() {
        files.delete(path);
    }
}
