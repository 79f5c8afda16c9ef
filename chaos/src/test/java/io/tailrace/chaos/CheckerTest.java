package io.tailrace.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.chaos.check.Change;
import io.tailrace.chaos.check.Checker;
import io.tailrace.chaos.check.Delivery;
import io.tailrace.chaos.check.Delivery.Kind;
import io.tailrace.chaos.check.Evidence;
import io.tailrace.chaos.check.Ledger;
import io.tailrace.chaos.check.Place;
import io.tailrace.chaos.check.Violation;
import io.tailrace.chaos.check.Violation.Line;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CheckerTest {
    final List<Delivery> topic = new ArrayList<>();
    Ledger ledger = new Ledger(true);

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void eachWayOfSpoilingATopicIsCaught(boolean exactlyOnce) {
        ledger = new Ledger(exactlyOnce);
        List.of("a", "b", "a", "a", "b").forEach(this::commit);
        ledger.add(List.of(new Change("a", ledger.stamp(), "undone", "")), false);
        assertThat(evidence().dueOnce()).hasSize(exactlyOnce ? 5 : 0);
        new Tampering(evidence()).assertEachIsCaught();
    }

    @Test
    void aKeyKeepsToItsPartitionUntilTheTopicIsCreatedAgain() {
        commit("a");
        Delivery moved = commit("a");
        topic.set(1, Tampering.in(moved, new Place("t", 0, 1, 0)));
        assertThat(lines()).containsExactly(Line.IN_ORDER);
        topic.set(1, Tampering.in(moved, new Place("t", 1, 1, 0)));
        assertThat(lines()).isEmpty();
    }

    @Test
    void aChangeIsDueOnceUnlessItsRoundOrTheNextMayRepeat() {
        ledger = new Ledger(false);
        List<String> marks = new ArrayList<>();
        for (int round = 0; round < 6; round++) {
            if (round == 1 || round == 5) {
                ledger.switchMode();
            }
            marks.add(commit("a").mark());
            ledger.beginRound();
        }
        assertThat(evidence().dueOnce()).containsExactlyInAnyOrder(marks.get(2), marks.get(3));
    }

    @Test
    void nothingFromPastAGapMayArrive() {
        commit("a");
        long gapEnd = ledger.stamp();
        assertThat(Checker.checkStoppedAtGap(evidence(), gapEnd)).isEmpty();
        commit("a");
        assertThat(Checker.checkStoppedAtGap(evidence(), gapEnd))
                .map(Violation::line)
                .containsExactly(Line.STOPS_AND_SAYS_WHY);
    }

    Delivery commit(String key) {
        long stamp = ledger.stamp();
        Change change = new Change(key, stamp, "#" + stamp, "content " + stamp);
        ledger.add(List.of(change), true);
        Delivery delivery = new Delivery(
                new Place("t", 0, 0, topic.size()),
                0,
                Kind.WRITE,
                key,
                change.mark(),
                change.content(),
                "s/%032x/0".formatted(stamp));
        topic.add(delivery);
        return delivery;
    }

    Evidence evidence() {
        return ledger.evidence(topic);
    }

    List<Line> lines() {
        return Checker.check(evidence()).stream().map(Violation::line).toList();
    }
}
