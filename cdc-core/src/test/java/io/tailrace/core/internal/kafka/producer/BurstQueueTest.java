package io.tailrace.core.internal.kafka.producer;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import org.apache.kafka.clients.producer.BufferExhaustedException;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.TimeoutException;
import org.junit.jupiter.api.Test;

class BurstQueueTest {
    final List<String> sent = new ArrayList<>();
    final List<Exception> failures = new ArrayList<>();
    final Deque<RuntimeException> refusals = new ArrayDeque<>();
    Runnable whileWaiting = () -> {};

    final BurstQueue queue = new BurstQueue(
            (record, callback) -> {
                RuntimeException refusal = refusals.poll();
                if (refusal instanceof ApiException) {
                    callback.onCompletion(null, refusal);
                } else if (refusal != null) {
                    throw refusal;
                } else {
                    sent.add(record.topic());
                }
            },
            () -> whileWaiting.run());

    boolean offer(String topic) {
        return queue.offer(new ProducerRecord<>(topic, new byte[0]), (metadata, failure) -> failures.add(failure));
    }

    @Test
    void recordsAreHeldFromOneReleaseToTheNextUntilItStops() {
        assertThat(offer("direct")).isFalse();
        queue.release();
        assertThat(offer("a") && offer("b")).isTrue();
        assertThat(sent).isEmpty();

        queue.release();
        offer("c");
        assertThat(sent).containsExactly("a", "b");
        queue.stop();
        assertThat(sent).containsExactly("a", "b", "c");
        assertThat(offer("direct")).isFalse();
    }

    @Test
    void noRecordOvertakesOneThatWaitsForRoomEvenAtAStop() {
        queue.release();
        offer("a");
        offer("b");
        refusals.add(new BufferExhaustedException("full"));
        whileWaiting = () -> assertThat(offer("c")).isTrue();
        queue.stop();

        assertThat(sent).containsExactly("a", "b", "c");
        assertThat(failures).isEmpty();
    }

    @Test
    void anyOtherFailureGoesToTheRecordsCallback() {
        List<RuntimeException> expected =
                List.of(new RecordTooLargeException("large"), new IllegalStateException("closed"));
        queue.release();
        offer("a");
        offer("b");
        refusals.addAll(expected);
        queue.release();

        assertThat(sent).isEmpty();
        assertThat(failures).isEqualTo(expected);
    }

    @Test
    void soDoesARefusalThatLasts() {
        queue.release();
        offer("stuck");
        offer("healthy");
        refusals.addAll(Collections.nCopies(BurstQueue.MAX_TRIES, new TimeoutException("no metadata")));
        queue.release();

        assertThat(failures).hasSize(1);
        assertThat(sent).containsExactly("healthy");
    }
}
