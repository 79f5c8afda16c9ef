package io.tailrace.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.chaos.check.Delivery;
import io.tailrace.chaos.check.Delivery.Kind;
import io.tailrace.chaos.check.Evidence;
import io.tailrace.chaos.check.Marker;
import io.tailrace.chaos.check.MarkerChecker;
import io.tailrace.chaos.check.Place;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class MarkerCheckerTest {
    final Map<String, Long> committedBy = new HashMap<>(Map.of("a", 100L));
    final List<Delivery> topic = new ArrayList<>();

    @Test
    void aChangeUpToTheTimeMustLieBelowTheOffset() {
        arrive("a", 0, new Place("t", 0, 0, 5));
        assertThat(early(marker(99, 0, 5), marker(100, 0, 6))).isZero();
        assertThat(early(marker(100, 0, 5))).isOne();
    }

    @Test
    void theFirstArrivalCountsAndASnapshotRowDoesNot() {
        topic.add(new Delivery(new Place("t", 0, 0, 1), 0, Kind.SNAPSHOT, "key", "a", "", null));
        arrive("a", 0, new Place("t", 0, 0, 5));
        arrive("a", 0, new Place("t", 0, 0, 9));
        assertThat(early(marker(100, 0, 6))).isZero();
        assertThat(early(marker(100, 0, 2))).isOne();
    }

    @Test
    void aLaterChangeAtALowerOffsetHidesNothing() {
        committedBy.put("b", 101L);
        arrive("b", 0, new Place("t", 0, 0, 1));
        arrive("a", 0, new Place("t", 0, 0, 5));
        assertThat(early(marker(101, 0, 2))).isOne();
    }

    @Test
    void aMarkerSpeaksOnlyForItsShardAndNotForWhatIsOutOfStep() {
        arrive("a", 1, new Place("t", 0, 0, 5));
        assertThat(early(marker(100, 0, 0))).isZero();
        Marker low = marker(100, 1, 0);
        assertThat(early(low)).isOne();
        assertThat(early(new Marker(100, 1, 2, low.ends(), Set.of("t")))).isZero();
    }

    @Test
    void offsetsBelongToOneGenerationOfATopicAndToItsPartitions() {
        arrive("a", 0, new Place("t", 1, 1, 5));
        assertThat(early(inGeneration(0, 9L, 9L))).isOne();
        assertThat(early(inGeneration(1, 9L))).isOne();
        assertThat(early(inGeneration(1, 0L, 9L), inGeneration(2, 0L))).isZero();
    }

    @Test
    void aChangeThatNeverArrivedIsMissedOnceEveryShardHasPassedIt() {
        assertThat(early(marker(100, 0, 0), marker(99, 1, 0))).isZero();
        assertThat(early(marker(100, 0, 0), marker(100, 1, 0))).isOne();
    }

    static Marker marker(long ts, int part, long offset) {
        return new Marker(ts, part, 2, Map.of("t", new Marker.Ends(0, List.of(offset))), Set.of());
    }

    static Marker inGeneration(int generation, Long... offsets) {
        return new Marker(100, 0, 1, Map.of("t", new Marker.Ends(generation, List.of(offsets))), Set.of());
    }

    void arrive(String mark, int part, Place place) {
        topic.add(new Delivery(place, part, Kind.WRITE, "key", mark, "", null));
    }

    int early(Marker... markers) {
        return MarkerChecker.check(new Evidence(List.of(), List.of(), Set.of(), committedBy, topic), List.of(markers))
                .size();
    }
}
