package io.tailrace.pg.connect.internal.source;

import io.tailrace.pg.connect.internal.source.HeartbeatSequence.Arrival;
import io.tailrace.pg.internal.offset.Offset;
import io.tailrace.pg.internal.offset.OffsetFields;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Works out what earlier tasks sent beyond the stored offset, and leaves the same knowledge to the next task. A restored
 * server may lack just those changes. There are three sources: {@link SentCommits} and the {@link StartOffsetFile} on
 * this machine, and the {@link HeartbeatSequence}, which shows whether those files are the whole story.
 */
final class TaskNotes {
    private final TaskFiles files;
    private final OffsetTracker offsets;
    private final SentCommits sentCommits;
    private final CompletableFuture<Boolean> unnotedChanges = new CompletableFuture<>();

    // Guarded by this.
    private @Nullable StartOffsetFile startFile;
    private boolean enabled = true;
    private boolean lacksSentCommits;

    /** Whether a later task would find the file of {@link #sentCommits}, by the stored offset or by the start file. */
    private volatile boolean startIsKept;

    TaskNotes(TaskFiles files, OffsetTracker offsets) {
        this.files = files;
        this.offsets = offsets;
        this.sentCommits = new SentCommits(files);
        offsets.setSentCommits(sentCommits.id());
    }

    /** Gives the tracker a stored offset, with the last commit that this machine knows to have been sent. */
    synchronized void restore(Map<String, ?> fields, String location) {
        Offset stored = OffsetFields.parse(fields, location);
        Optional<String> id = SourceOffsets.sentCommits(fields);
        Optional<Offset> sent = id.isPresent() ? sentCommits.restore(id.get(), stored) : Optional.of(stored);
        lacksSentCommits = sent.isEmpty();
        startIsKept = id.isPresent() && sent.isPresent();
        offsets.restore(sent.orElse(stored), SourceOffsets.split(fields));
        OptionalLong heartbeat = SourceOffsets.heartbeat(fields);
        offsets.heartbeats()
                .restore(
                        heartbeat.isPresent() && startIsKept
                                ? OptionalLong.of(sentCommits.lastHeartbeat(stored, heartbeat.getAsLong()))
                                : heartbeat);
        disownIfUnnoted();
    }

    /**
     * Restores the offset at which an earlier task began on this machine, if the worker's store has not changed since.
     *
     * @return the file that has it
     */
    synchronized Optional<Path> restoreStart(String systemId, Map<String, ?> stored) {
        StartOffsetFile file = new StartOffsetFile(files, systemId, stored);
        startFile = file;
        Optional<Map<String, ?>> start = file.read();
        if (start.isEmpty()) {
            return Optional.empty();
        }
        restore(start.get(), "the file [" + file.path() + "]");
        // The machine from which that task had come may have sent more than this one.
        lacksSentCommits |= SourceOffsets.sentCommits(stored).isPresent();
        return Optional.of(file.path());
    }

    synchronized boolean lacksSentCommits() {
        return lacksSentCommits;
    }

    /** Whether changes were sent that no note covers. The answer comes with a heartbeat that is sent before any session. */
    CompletableFuture<Boolean> unnotedChanges() {
        return unnotedChanges;
    }

    synchronized void onHeartbeatArrived(long kafkaOffset) {
        Arrival arrival = offsets.heartbeats().arrive(kafkaOffset);
        if (!offsets.hasBegun()) {
            unnotedChanges.complete(arrival == Arrival.LATER || (arrival == Arrival.EARLIER && lacksSentCommits));
            disownIfUnnoted();
        }
        if (enabled) {
            offsets.resumption().ifPresent(offset -> sentCommits.saveHeartbeat(offset, kafkaOffset));
        }
    }

    void onHeartbeatDropped() {
        offsets.heartbeats().disable();
        unnotedChanges.complete(false);
    }

    /** The earlier files must stay as they are, so that a crash before the next flush leads to the same finding. */
    private void disownIfUnnoted() {
        if (unnotedChanges.getNow(false)) {
            sentCommits.renew();
            startIsKept = false;
        }
        offsets.setSentCommits(enabled ? sentCommits.id() : null);
    }

    /** Comes before the changes of the offset's last commit are sent. */
    synchronized void save(Offset offset) {
        if (enabled) {
            sentCommits.save(offset);
        }
    }

    /** Comes before records are given to the worker, so that the next task knows of them even if no offset is stored. */
    void keepStart() {
        if (!startIsKept) {
            offsets.start().ifPresent(this::keep);
        }
    }

    private synchronized void keep(Map<String, String> start) {
        startIsKept = true;
        if (enabled && startFile != null) {
            startFile.write(start);
        }
    }

    void onStored(Map<String, ?> fields, Offset stored) {
        SourceOffsets.sentCommits(fields).ifPresent(id -> sentCommits.onStored(id, stored));
    }

    /** The worker has stored an offset of this task's. If the user deletes that, the next start is to be a first start. */
    synchronized void deleteStart() {
        if (startFile != null) {
            startFile.delete();
        }
    }

    /** The worker stores each offset in one transaction with its records, so nothing has to be noted ahead of them. */
    synchronized void disable() {
        enabled = false;
        offsets.setSentCommits(null);
        offsets.heartbeats().disable();
        sentCommits.delete();
        deleteStart();
    }
}
