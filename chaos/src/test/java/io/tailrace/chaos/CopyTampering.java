package io.tailrace.chaos;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.chaos.check.Copies;
import io.tailrace.chaos.check.CopyChecker;
import io.tailrace.chaos.check.Entry;
import io.tailrace.chaos.check.Entry.Effect;
import io.tailrace.chaos.check.Marker;
import io.tailrace.chaos.check.MarkerChecker;
import io.tailrace.chaos.check.Violation;
import io.tailrace.chaos.check.Violation.Line;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Spoils the topics and the events of a run that kept the promise, one way at a time, and expects the checkers to say which. */
final class CopyTampering {
    private final Audit.View sound;
    private final Copies copies;

    /** The last record of a key that has a row, and an earlier one with other values. */
    private final Entry last;

    private final Entry earlier;

    CopyTampering(Audit.View sound) {
        this.sound = sound;
        copies = sound.copies();
        List<Entry> history = copies.entries().stream()
                .filter(entry -> copies.rows()
                        .getOrDefault(entry.place().topic(), Map.of())
                        .containsKey(entry.key()))
                .filter(entry -> entry.effect() == Effect.PUT && !entry.traits().contains(Entry.Trait.SNAPSHOT))
                .collect(groupingBy(Entry::key))
                .values()
                .stream()
                .filter(entries -> entries.stream()
                                .map(entry -> entry.fields()
                                        .getOrDefault("stamp", entry.fields().get("document")))
                                .distinct()
                                .count()
                        > 1)
                .findFirst()
                .orElseThrow();
        earlier = history.get(0);
        last = history.get(history.size() - 1);
    }

    void assertEachIsCaught() {
        assertThat(sound.violations()).isEmpty();
        String topic = last.place().topic();
        Entry stale =
                new Entry(last.place(), Effect.PUT, last.key(), earlier.fields(), null, Set.of(Entry.Trait.SNAPSHOT));
        Entry extra = new Entry(last.place(), Effect.PUT, "no such key", last.fields(), null, Set.of());

        assertThat(after(entries -> entries.removeIf(entry -> entry.key().equals(last.key()))))
                .as("a missing row")
                .containsExactly(Line.EQUALS_SOURCE);
        assertThat(after(entries -> entries.add(stale))).as("a stale row").containsExactly(Line.EQUALS_SOURCE);
        assertThat(after(entries -> entries.add(extra))).as("an extra row").containsExactly(Line.EQUALS_SOURCE);
        assertThat(after(entries -> entries.add(earlier)))
                .as("an old record that lands last")
                .isEqualTo(copies.mayLandLate() ? Set.of() : Set.of(Line.EQUALS_SOURCE));
        assertThat(after(entries -> entries.add(new Entry(
                        last.place(), Effect.REMOVE, "no such key", Map.of(), null, Set.of(Entry.Trait.LEAKS)))))
                .as("a private value")
                .containsExactly(Line.NOTHING_PRIVATE);

        List<Entry> wrong =
                Stream.concat(copies.entries().stream(), Stream.of(extra)).toList();
        assertThat(lines(wrong, Set.of(topic), Set.of(topic)))
                .as("a difference that was reported")
                .isEmpty();
        assertThat(lines(wrong, Set.of("other"), Set.of("other")))
                .as("a report of another topic")
                .containsExactly(Line.EQUALS_SOURCE);
        assertThat(lines(copies.entries(), Set.of(topic), Set.of("other")))
                .as("a report with no cause")
                .containsExactly(Line.NO_FALSE_ALARM);

        assertEarlyMarkersAreCaught();
    }

    private void assertEarlyMarkersAreCaught() {
        Marker first = sound.markers().get(0);
        Marker newest = sound.markers().stream()
                .filter(marker -> marker.part() == first.part())
                .max(Comparator.comparingLong(Marker::ts))
                .orElseThrow();
        assertThat(linesWith(newest)).isEmpty();
        assertThat(linesWith(new Marker(newest.ts(), first.part(), first.parts(), first.ends(), Set.of())))
                .as("a marker with the offsets of an earlier one")
                .containsExactly(Line.NO_EARLY_MARKER);
    }

    private Set<Line> linesWith(Marker marker) {
        return MarkerChecker.check(sound.evidence(), List.of(marker)).stream()
                .map(Violation::line)
                .collect(toSet());
    }

    private Set<Line> after(Consumer<List<Entry>> spoil) {
        List<Entry> entries = new ArrayList<>(copies.entries());
        spoil.accept(entries);
        return lines(entries, Set.of(), Set.of());
    }

    private Set<Line> lines(List<Entry> entries, Set<String> reported, Set<String> causes) {
        return CopyChecker.check(new Copies(copies.rows(), entries, reported, reported, causes, copies.mayLandLate()))
                .stream()
                .map(Violation::line)
                .collect(toSet());
    }
}
