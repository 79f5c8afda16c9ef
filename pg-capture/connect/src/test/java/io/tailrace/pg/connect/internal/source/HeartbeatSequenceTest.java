package io.tailrace.pg.connect.internal.source;

import static io.tailrace.pg.connect.internal.source.HeartbeatSequence.NEVER_NEXT;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.pg.connect.internal.source.HeartbeatSequence.Arrival;
import io.tailrace.pg.internal.offset.LastCommit;
import java.util.OptionalLong;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class HeartbeatSequenceTest {
    static final LastCommit OF_EARLIER_RUN = new LastCommit(10, 1, 99, 11, false);
    static final LastCommit OF_THIS_RUN = new LastCommit(20, 2, 101, 21, false);

    final HeartbeatSequence sequence = new HeartbeatSequence();

    @BeforeEach
    void begin() {
        sequence.restore(OptionalLong.of(7));
        sequence.beginSession(100);
    }

    @Test
    void anOffsetHasTheNumberOfTheLastHeartbeatThatIsQueuedBeforeIt() {
        assertThat(sequence.number(OF_THIS_RUN)).hasValue(7);
        sequence.queueMarker();
        sequence.queueHeartbeat(OF_THIS_RUN);
        assertThat(sequence.number(OF_THIS_RUN)).hasValue(9);
        assertThat(sequence.arrive(8)).isEqualTo(Arrival.NEXT);
        assertThat(sequence.number(OF_THIS_RUN)).hasValue(9);
    }

    @Test
    void eachSessionHasOneMarker() {
        assertThat(sequence.needsMarker()).isTrue();
        sequence.queueMarker();
        sequence.queueHeartbeat(OF_THIS_RUN);
        assertThat(sequence.needsMarker()).isFalse();
        sequence.beginSession(100);
        assertThat(sequence.needsMarker()).isTrue();
    }

    @Test
    void aBacklogFromAnEarlierRunHasANumberOnlyWhileAMarkerIsDue() {
        sequence.queueMarker();
        assertThat(sequence.number(OF_EARLIER_RUN)).hasValue(NEVER_NEXT);
        assertThat(sequence.needsHeartbeat(OF_EARLIER_RUN)).isTrue();

        sequence.queueHeartbeat(OF_EARLIER_RUN);
        assertThat(sequence.number(OF_EARLIER_RUN)).hasValue(9);
        assertThat(sequence.needsHeartbeat(OF_EARLIER_RUN)).isFalse();
        assertThat(sequence.needsMarker()).isTrue();
    }

    @Test
    void aMessageWithNoTimeIsNoBacklogAfterACommitOfThisRun() {
        LastCommit message = new LastCommit(30, -5, 0, 31, false);
        sequence.queueMarker();
        assertThat(sequence.number(message)).hasValue(NEVER_NEXT);
        assertThat(sequence.number(OF_THIS_RUN)).hasValue(8);
        assertThat(sequence.number(message)).hasValue(8);
    }

    @Test
    void theFirstHeartbeatShowsThoseOfOtherTasks() {
        sequence.queueHeartbeat(OF_THIS_RUN);
        assertThat(sequence.arrive(12)).isEqualTo(Arrival.LATER);
        assertThat(sequence.needsHeartbeat(OF_THIS_RUN)).isTrue();
        assertThat(sequence.number(OF_THIS_RUN)).hasValue(12);
    }

    @Test
    void notEvenTheFirstRecordOfATopicFollowsABacklog() {
        sequence.restore(OptionalLong.of(NEVER_NEXT));
        sequence.queueHeartbeat(OF_THIS_RUN);
        assertThat(sequence.number(OF_THIS_RUN)).hasValue(NEVER_NEXT);
        assertThat(sequence.arrive(0)).isEqualTo(Arrival.LATER);
    }

    @Test
    void aTopicThatWasCreatedAgainIsNoSignOfAnotherTask() {
        sequence.queueHeartbeat(OF_THIS_RUN);
        assertThat(sequence.arrive(0)).isEqualTo(Arrival.EARLIER);
    }

    @Test
    void aHeartbeatThatWasWrittenTwiceIsPutRightByTheNext() {
        send(8, 10);
        assertThat(sequence.needsHeartbeat(OF_THIS_RUN)).isTrue();
        send(11);
        assertThat(sequence.needsHeartbeat(OF_THIS_RUN)).isFalse();
        assertThat(sequence.number(OF_THIS_RUN)).hasValue(11);
    }

    @Test
    void aTopicGivesNoNumberWhileOthersWriteToIt() {
        send(8, 10, 12, 14, 16, 18);
        assertThat(sequence.number(OF_THIS_RUN)).isEmpty();
        assertThat(sequence.needsHeartbeat(OF_THIS_RUN)).isFalse();

        send(LongStream.range(19, 51).toArray());
        assertThat(sequence.number(OF_THIS_RUN)).hasValue(50);
    }

    void send(long... kafkaOffsets) {
        for (long kafkaOffset : kafkaOffsets) {
            sequence.queueHeartbeat(OF_THIS_RUN);
            sequence.arrive(kafkaOffset);
        }
    }
}
