package io.tailrace.pg.internal.state;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.Operation;
import io.tailrace.core.Position;
import io.tailrace.pg.internal.offset.LastCommit;
import io.tailrace.pg.internal.offset.Offset;
import io.tailrace.pg.internal.protocol.Lsn;
import io.tailrace.pg.internal.protocol.Message;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CommitTrackerTest {
    static final long SECOND = 1_000_000;

    static CommitTracker tracker(LastCommit stored, long walEnd, boolean outrunsStandbys) {
        Offset offset = Offset.of("7", 1, "s", "p", "7-s", new Position(200, 0), false);
        return new CommitTracker(offset.withLastCommit(stored), new Lsn(walEnd), outrunsStandbys);
    }

    static List<Message> transaction(long lsn, long second) {
        return List.of(
                new Message.Begin(lsn, second * SECOND, lsn),
                new Message.Write(Operation.INSERT, lsn, 1, null, null),
                new Message.Commit(lsn + 1));
    }

    /** The stored commit is at 100 and second 10, and the next is at 300. */
    @ParameterizedTest
    @CsvSource({
        "a steady stream, 11, 50, false, false, true",
        "a backlog, 11, 400, false, false, true",
        "a pause, 13, 50, false, false, false",
        "a clock that was set back, 7, 50, false, false, false",
        "a server that may have been restarted, 11, 200, false, false, false",
        "a new session, 11, 50, true, false, false",
        "the same session, 11, 50, true, true, true"
    })
    void aTransactionWaitsForTheStoreUnlessItFollowsTheStoredOneClosely(
            String name, long second, long walEnd, boolean outrunsStandbys, boolean provisional, boolean covered) {
        LastCommit stored = new LastCommit(100, 7, 10 * SECOND, 200, provisional);
        CommitTracker tracker = tracker(stored, walEnd, outrunsStandbys);

        assertThat(transaction(300, second)).map(tracker::accept).containsExactly(false, true, false);
        assertThat(tracker.isCoveredBy(stored)).as(name).isEqualTo(covered);
        assertThat(tracker.isCoveredBy(tracker.last())).isTrue();
    }

    @Test
    void oneWriteCoversTheTransactionsThatHaveArrived() {
        CommitTracker tracker = tracker(null, 900, true);
        List<Message> upcoming = Stream.of(
                        transaction(300, 100),
                        transaction(400, 200),
                        List.<Message>of(new Message.Begin(500, 300 * SECOND, 500), new Message.Commit(501)))
                .flatMap(List::stream)
                .toList();

        tracker.skipTo(upcoming);

        assertThat(tracker.last()).isEqualTo(new LastCommit(400, 400, 200 * SECOND, 401, true));
        assertThat(upcoming).map(tracker::accept).containsOnly(false);
        tracker.end();
        assertThat(tracker.last()).isEqualTo(new LastCommit(400, 400, 200 * SECOND, 501, false));
    }
}
