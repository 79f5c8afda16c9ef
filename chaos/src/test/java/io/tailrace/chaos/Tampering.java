package io.tailrace.chaos;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.chaos.check.Change;
import io.tailrace.chaos.check.Checker;
import io.tailrace.chaos.check.Delivery;
import io.tailrace.chaos.check.Delivery.Kind;
import io.tailrace.chaos.check.Evidence;
import io.tailrace.chaos.check.Place;
import io.tailrace.chaos.check.Violation;
import io.tailrace.chaos.check.Violation.Line;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** Spoils the records of a run that kept the promise, one way at a time, and expects the checker to say which. */
final class Tampering {
    private final Evidence sound;

    /** Two writes of one key, each of which arrived once, and which are not that key's last. */
    private final Delivery first;

    private final Delivery second;

    Tampering(Evidence sound) {
        this.sound = sound;
        List<Delivery> pair = sound.deliveries().stream()
                .map(Delivery::key)
                .distinct()
                .map(this::soleWritesOf)
                .filter(writes -> writes.size() >= 3)
                .findFirst()
                .orElseThrow();
        first = pair.get(0);
        second = pair.get(1);
    }

    private List<Delivery> soleWritesOf(String key) {
        List<Delivery> writes = sound.deliveries().stream()
                .filter(delivery -> delivery.key().equals(key) && delivery.kind() == Kind.WRITE)
                .toList();
        List<String> marks = writes.stream().map(Delivery::mark).toList();
        return writes.stream()
                .filter(write ->
                        write.place().generation() == writes.get(0).place().generation())
                .filter(write -> Collections.frequency(marks, write.mark()) == 1)
                .toList();
    }

    void assertEachIsCaught() {
        assertThat(after(records -> {})).isEmpty();

        assertThat(after(records -> records.remove(first)))
                .as("a dropped record")
                .containsExactly(Line.NOTHING_LOST);

        assertThat(after(records -> Collections.swap(records, records.indexOf(first), records.indexOf(second))))
                .as("a swapped pair")
                .contains(Line.IN_ORDER);
        assertThat(after(records -> {
                    records.set(records.indexOf(first), at(second, first.position()));
                    records.set(records.lastIndexOf(second), at(first, second.position()));
                }))
                .as("a swapped pair whose positions still rise")
                .containsExactly(Line.IN_ORDER);

        assertThat(after(records -> records.set(records.indexOf(first), saying(first, "something else"))))
                .as("an altered record")
                .containsExactly(Line.NOTHING_LOST);
        assertThat(after(records -> records.set(records.indexOf(second), at(second, first.position()))))
                .as("two changes at one position")
                .containsExactly(Line.REPEATS_CAN_BE_DROPPED);
        assertThat(after(records -> records.set(records.indexOf(first), at(first, null))))
                .as("no position")
                .containsExactly(Line.REPEATS_CAN_BE_DROPPED);

        assertThat(after(records -> records.add(first)))
                .as("a repeat")
                .isEqualTo(sound.dueOnce().contains(first.mark()) ? Set.of(Line.EXACTLY_ONCE) : Set.of());
        assertThat(after(records -> records.add(at(first, second.position()))))
                .as("a repeat with another position")
                .contains(Line.REPEATS_CAN_BE_DROPPED);
        assertThat(after(records -> records.add(saying(first, "something else"))))
                .as("a repeat with other content")
                .contains(Line.REPEATS_CAN_BE_DROPPED);

        Change undone = sound.abandoned().get(0);
        for (Kind kind : Kind.values()) {
            Delivery leak = new Delivery(
                    first.place(), first.part(), kind, undone.key(), undone.mark(), undone.content(), first.position());
            assertThat(after(records -> records.add(leak)))
                    .as("a write that did not commit")
                    .containsExactly(Line.NOTHING_UNCOMMITTED);
        }
    }

    private Set<Line> after(Consumer<List<Delivery>> spoil) {
        List<Delivery> records = new ArrayList<>(sound.deliveries());
        spoil.accept(records);
        Evidence spoilt =
                new Evidence(sound.committed(), sound.abandoned(), sound.dueOnce(), sound.committedBy(), records);
        return Checker.check(spoilt).stream().map(Violation::line).collect(toSet());
    }

    private static Delivery at(Delivery record, String position) {
        return new Delivery(
                record.place(), record.part(), record.kind(), record.key(), record.mark(), record.content(), position);
    }

    static Delivery in(Delivery record, Place place) {
        return new Delivery(
                place, record.part(), record.kind(), record.key(), record.mark(), record.content(), record.position());
    }

    private static Delivery saying(Delivery record, String content) {
        return new Delivery(
                record.place(), record.part(), record.kind(), record.key(), record.mark(), content, record.position());
    }
}
