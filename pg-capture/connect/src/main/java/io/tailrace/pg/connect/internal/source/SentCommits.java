package io.tailrace.pg.connect.internal.source;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.DSYNC;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNullElse;

import io.tailrace.pg.internal.offset.LastCommit;
import io.tailrace.pg.internal.offset.LastCommitFile;
import io.tailrace.pg.internal.offset.Offset;
import io.tailrace.pg.internal.protocol.Lsn;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Notes the last commit in one of the {@link TaskFiles} before its changes are sent, and in another the
 * number of the last heartbeat.
 *
 * <p>The offsets name the file by an {@link #id}. A task that cannot go on from that file takes a new id, so that a file
 * from an earlier turn of another machine, or from before the offsets were deleted, is not read. Each stream has its own
 * file, since the stored offset may still be of the stream before.
 */
final class SentCommits {
    private static final LastCommit NONE = LastCommit.noneAt(new Lsn(1));

    private final TaskFiles files;
    private String id = UUID.randomUUID().toString();
    private @Nullable Written written;
    private @Nullable LastCommitFile onlyFile;

    private record Written(Offset offset, LastCommitFile file) {
        boolean isFileOf(Offset other) {
            return offset.stream().equals(other.stream())
                    && offset.publication().equals(other.publication());
        }
    }

    SentCommits(TaskFiles files) {
        this.files = files;
    }

    synchronized String id() {
        return id;
    }

    /**
     * Goes on from a stored offset that has this id. Returns the offset with the last commit that was sent, or nothing if
     * this machine does not know that: it has no file, or another machine has sent more since.
     */
    synchronized Optional<Offset> restore(String storedId, Offset stored) {
        written = null;
        long flushedLsn = commitOf(stored).commitLsn();
        Optional<LastCommit> sent = Optional.empty();
        try {
            sent = fileOf(stored, storedId).read(storedId).filter(commit -> commit.commitLsn() >= flushedLsn);
        } catch (IOException e) {
            files.warn(e);
        }
        id = sent.isPresent() ? storedId : UUID.randomUUID().toString();
        return sent.map(commit -> commit.commitLsn() == flushedLsn ? stored : stored.withLastCommit(commit));
    }

    /** Leaves the files of the present id as they are from now on. */
    synchronized void renew() {
        id = UUID.randomUUID().toString();
        written = null;
    }

    /** The number of the last heartbeat that arrived under the present id, or the stored one if that is later. */
    synchronized long lastHeartbeat(Offset stored, long storedNumber) {
        try {
            return Math.max(
                    storedNumber,
                    Long.parseLong(
                            Files.readString(heartbeatFile(stored), US_ASCII).strip()));
        } catch (IOException | NumberFormatException e) {
            // The stored number is then too low at worst, which counts as a doubt.
            return storedNumber;
        }
    }

    /** The line has one length, so that it is overwritten in place. */
    synchronized void saveHeartbeat(Offset offset, long number) {
        try {
            String line = String.format(Locale.ROOT, "%19d\n", number);
            Files.writeString(heartbeatFile(offset), line, CREATE, WRITE, DSYNC, NOFOLLOW_LINKS);
        } catch (IOException e) {
            files.warn(e);
        }
    }

    private Path heartbeatFile(Offset offset) {
        return files.of(offset.systemId(), id, ".heartbeat");
    }

    synchronized void save(Offset offset) {
        Written last = written != null && written.isFileOf(offset) ? written : null;
        if (last != null && commitOf(last.offset).isSameTransaction(commitOf(offset))) {
            return;
        }
        written = new Written(offset, last != null ? last.file : fileOf(offset, id));
        try {
            written.file.write(commitOf(offset), id);
        } catch (IOException e) {
            files.warn(e);
            delete();
        }
    }

    /** An offset from before the stream has no commit. Its file shows that none was sent. */
    private static LastCommit commitOf(Offset offset) {
        return requireNonNullElse(offset.lastCommit(), NONE);
    }

    /** Removes the connector's other files, once the worker has stored an offset that names the present one. */
    synchronized void onStored(String storedId, Offset stored) {
        if (storedId.equals(id) && written != null && written.isFileOf(stored) && !written.file.equals(onlyFile)) {
            onlyFile = written.file;
            files.keepOnly(stored.systemId(), Set.of(onlyFile.path(), heartbeatFile(stored)));
        }
    }

    /** Removes the files that were written last. */
    synchronized void delete() {
        if (written != null) {
            files.delete(written.file.path());
            files.delete(heartbeatFile(written.offset));
        }
        written = null;
    }

    private LastCommitFile fileOf(Offset offset, String owner) {
        String key = String.join(" ", owner, offset.stream(), offset.publication());
        return new LastCommitFile(files.of(offset.systemId(), key, ".commit"));
    }
}
