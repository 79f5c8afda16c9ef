package io.tailrace.pg.internal.run;

import io.tailrace.pg.internal.catalog.StoreWait;
import io.tailrace.pg.internal.connection.LookAhead;
import io.tailrace.pg.internal.offset.OffsetStore;
import io.tailrace.pg.internal.protocol.Message;
import io.tailrace.pg.internal.sink.ThreadControl;
import io.tailrace.pg.internal.state.CommitTracker;
import java.time.Duration;

/**
 * Stores a transaction's commit ahead of its changes. After a crash, nothing else can show that the server has lost what
 * was sent. One write covers all the transactions that have arrived, as in a group commit.
 */
final class LastCommitWriter {
    /** Keeps a busy stream from using up a disk's operations. It writes sooner if the look-ahead is full. */
    private static final Duration INTERVAL = Duration.ofMillis(2);

    private static final Duration STALL_PERIOD = Duration.ofMillis(500);

    private final CommitTracker commits;
    private final LookAhead messages;
    private final Checkpointer checkpointer;
    private final OffsetManager offsets;
    private final ThreadControl control;
    private final StoreWait sign;
    private long dueAtNanos = System.nanoTime();

    LastCommitWriter(
            CommitTracker commits,
            LookAhead messages,
            Checkpointer checkpointer,
            OffsetManager offsets,
            ThreadControl control,
            StoreWait sign) {
        this.commits = commits;
        this.messages = messages;
        this.checkpointer = checkpointer;
        this.offsets = offsets;
        this.control = control;
        this.sign = sign;
    }

    /** Returns when the message's changes may be sent. */
    void accept(Message message) {
        if (!commits.accept(message)) {
            return;
        }
        if (offsets.timing() == OffsetStore.Timing.WITH_RECORDS) {
            checkpointer.saveLastCommit(commits.last());
            return;
        }
        commits.skipTo(messages.arrivedBy(dueAtNanos));
        dueAtNanos = System.nanoTime() + INTERVAL.toNanos();
        checkpointer.saveLastCommit(commits.last());
        if (!offsets.awaitWritten(STALL_PERIOD)) {
            awaitStore();
        }
    }

    /** A server that shuts down waits until all has been read from it, but ends the sign's connection at once. */
    private void awaitStore() {
        do {
            control.check();
            if (offsets.obstacle().isPresent()) {
                sign.show();
            } else {
                sign.hide();
            }
        } while (!offsets.awaitWritten(STALL_PERIOD));
        sign.hide();
    }
}
