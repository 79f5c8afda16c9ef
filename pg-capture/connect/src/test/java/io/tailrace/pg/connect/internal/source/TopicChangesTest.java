package io.tailrace.pg.connect.internal.source;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A transform routes the records of topic {@code books} to topic {@code routed}. */
class TopicChangesTest {
    final SourceRecord record = new SourceRecord(Map.of(), Map.of(), "books", null, "value");
    final Map<String, Integer> counts = new HashMap<>(Map.of("routed", 3));
    final List<Set<String>> asked = new ArrayList<>();
    long nowNanos;
    final TopicChanges topics = new TopicChanges(
            names -> {
                asked.add(names);
                return counts;
            },
            () -> nowNanos);

    void arrive(int partition, long offset) {
        topics.noteArrival(record, new RecordMetadata(new TopicPartition("routed", partition), offset, 0, 0, 0, 0));
    }

    void sendAfter(Duration pause) {
        nowNanos += pause.toNanos();
        topics.checkBeforeSending(List.of(record));
    }

    @Test
    void anOffsetThatGoesBackInItsPartitionIsAChange() {
        arrive(0, 7);
        arrive(1, 0);
        arrive(0, -1);
        arrive(0, 8);
        assertThat(topics.change()).isEmpty();
        arrive(1, 0);
        assertThat(topics.change()).get().asString().contains("topic [routed] has been created again");
    }

    @ParameterizedTest
    @CsvSource({"2, now has [2]", "4, now has [4]", "0, is gone"})
    void aQuietTopicIsCountedBeforeARecordGoesThere(int partitions, String change) {
        arrive(0, 0);
        sendAfter(Duration.ZERO);
        sendAfter(Duration.ofMillis(100));
        assertThat(asked).containsExactly(Set.of("routed"));
        sendAfter(Duration.ofSeconds(1));
        assertThat(topics.change()).isEmpty();

        counts.put("routed", partitions);
        sendAfter(Duration.ofSeconds(1));
        assertThat(topics.change()).get().asString().contains(change);
    }

    @Test
    void aBrokerThatHasNotHeardOfANewTopicOrDoesNotAnswerShowsNoChange() {
        counts.put("routed", 0);
        arrive(0, 0);
        sendAfter(Duration.ZERO);
        counts.put("routed", 3);
        sendAfter(Duration.ofSeconds(1));
        counts.clear();
        sendAfter(Duration.ofSeconds(1));
        assertThat(topics.change()).isEmpty();
    }
}
