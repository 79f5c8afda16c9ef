package io.tailrace.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.chaos.check.Copies;
import io.tailrace.chaos.check.CopyChecker;
import io.tailrace.chaos.check.Entry;
import io.tailrace.chaos.check.Entry.Effect;
import io.tailrace.chaos.check.Marker;
import io.tailrace.chaos.check.Place;
import io.tailrace.chaos.check.Violation;
import io.tailrace.chaos.check.Violation.Line;
import io.tailrace.testkit.Received;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class CopyCheckerTest {
    final List<Entry> topic = new ArrayList<>();
    final Map<String, Map<String, String>> source = new HashMap<>();
    boolean mayLandLate;

    @Test
    void theSourcesOwnRowsCountWhateverWasSent() {
        put("a", 1);
        assertThat(lines()).isEmpty();
        source.put("b", Map.of("n", "2"));
        source.remove("a");
        assertThat(lines()).containsExactly(Line.EQUALS_SOURCE, Line.EQUALS_SOURCE);
    }

    @Test
    void aMissingColumnIsNullAndADroppedOneDoesNotCount() {
        put("a", 1);
        source.put("a", Map.of("added", "null"));
        assertThat(lines()).isEmpty();
        source.put("a", Map.of("n", "1", "added", "7"));
        assertThat(lines()).containsExactly(Line.EQUALS_SOURCE);
    }

    @Test
    void aTruncateMustReachEachPartition() {
        put("a", 1);
        source.clear();
        topic.add(new Entry(new Place("t", 0, 1, 0), Effect.TRUNCATE, "", Map.of(), position(2), Set.of()));
        assertThat(lines()).containsExactly(Line.EQUALS_SOURCE);
        topic.add(new Entry(place(), Effect.TRUNCATE, "", Map.of(), position(2), Set.of()));
        assertThat(lines()).isEmpty();
    }

    @Test
    void anOldRecordMayLandLastOnlyIfItsSenderWasNotFenced() {
        Entry old = put("a", 1);
        put("a", 2);
        for (Set<Entry.Trait> traits : List.of(Set.<Entry.Trait>of(), Set.of(Entry.Trait.SNAPSHOT))) {
            topic.add(new Entry(place(), Effect.PUT, "a", old.fields(), old.position(), traits));
            mayLandLate = false;
            assertThat(lines()).containsExactly(Line.EQUALS_SOURCE);
            mayLandLate = true;
            assertThat(lines()).isEmpty();
        }
    }

    @Test
    void theCopyMustBeRightWithoutItsRepeatsToo() {
        put("a", 1);
        source.put("a", Map.of("n", "2"));
        topic.add(new Entry(place(), Effect.PUT, "a", Map.of("n", "2"), position(1), Set.of()));
        assertThat(lines()).containsExactly(Line.EQUALS_SOURCE);
    }

    @Test
    void aRepairsDeleteCountsWhateverItsRank() {
        mayLandLate = true;
        put("a", 5);
        topic.add(new Entry(place(), Effect.REMOVE, "a", Map.of(), position(4), Set.of(Entry.Trait.SNAPSHOT)));
        assertThat(lines()).containsExactly(Line.EQUALS_SOURCE);
        topic.add(new Entry(place(), Effect.PUT, "a", source.get("a"), position(5), Set.of(Entry.Trait.SNAPSHOT)));
        assertThat(lines()).isEmpty();
    }

    @Test
    void onlyALargeValueMayComeAfterTheMarker() {
        put("a", 1);
        source.put("a", Map.of("n", "2"));
        assertThat(CopyChecker.checkAtMarker(copies())).map(Violation::line).containsExactly(Line.NO_EARLY_MARKER);
        topic.add(new Entry(
                place(), Effect.PUT, "a", Map.of("n", "placeholder"), position(2), Set.of(Entry.Trait.PARTIAL)));
        assertThat(CopyChecker.checkAtMarker(copies())).isEmpty();
        assertThat(lines()).containsExactly(Line.EQUALS_SOURCE);
    }

    @Test
    void aPrivateValueShowsInAnyPartOfARecord() {
        String secret = Entry.PRIVATE + "1";
        assertThat(Entry.traitsOf(new Received("t", 0, "k", "v", Map.of("h", "v"))))
                .isEmpty();
        assertThat(List.of(
                        new Received("t", 0, secret, null, Map.of()),
                        new Received("t", 0, "k", secret, Map.of()),
                        new Received("t", 0, "k", "v", Map.of("h", secret))))
                .allMatch(record -> Entry.traitsOf(record).contains(Entry.Trait.LEAKS));
    }

    @Test
    void eachWayOfSpoilingACopyIsCaught() {
        CheckerTest run = new CheckerTest();
        for (int stamp = 1; stamp <= 2; stamp++) {
            source.put("a", Map.of("stamp", "" + stamp));
            topic.add(new Entry(place(), Effect.PUT, "a", source.get("a"), position(stamp), Set.of()));
            run.commit("a");
        }
        List<Marker> markers =
                List.of(MarkerCheckerTest.marker(0, 0, 0), MarkerCheckerTest.marker(Long.MAX_VALUE, 0, 2));
        new CopyTampering(new Audit.View(run.evidence(), markers, copies())).assertEachIsCaught();
    }

    Entry put(String key, int value) {
        source.put(key, Map.of("n", Integer.toString(value)));
        Entry entry = new Entry(place(), Effect.PUT, key, source.get(key), position(value), Set.of());
        topic.add(entry);
        return entry;
    }

    Place place() {
        return new Place("t", 0, 0, topic.size());
    }

    static String position(int number) {
        return "s/%032x/0".formatted(number);
    }

    Copies copies() {
        return new Copies(Map.of("t", source), topic, Set.of(), Set.of(), Set.of(), mayLandLate);
    }

    List<Line> lines() {
        return CopyChecker.check(copies()).stream().map(Violation::line).toList();
    }
}
