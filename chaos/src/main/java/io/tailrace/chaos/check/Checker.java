package io.tailrace.chaos.check;

import io.tailrace.chaos.check.Violation.Line;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Holds the topics to the ledger. It knows a change by its mark, which the workload chose, so that positions are among
 * what it checks and not what it trusts.
 */
public final class Checker {
    private final Evidence evidence;
    private final Map<String, Change> committed = new HashMap<>();
    private final Map<String, Change> abandoned = new HashMap<>();
    private final Map<String, Delivery> originals = new HashMap<>();
    private final Map<String, Change> latestByKey = new HashMap<>();
    private final Map<String, String> partitionByKey = new HashMap<>();
    private final Map<String, String> highestByStream = new HashMap<>();
    private final List<Violation> violations = new ArrayList<>();

    private Checker(Evidence evidence) {
        this.evidence = evidence;
        evidence.committed().forEach(change -> committed.put(change.mark(), change));
        evidence.abandoned().forEach(change -> abandoned.put(change.mark(), change));
    }

    /** Every breach that shows in topics which capture says are complete. */
    public static List<Violation> check(Evidence evidence) {
        Checker checker = new Checker(evidence);
        evidence.deliveries().forEach(checker::accept);
        checker.checkNothingIsMissing();
        return checker.violations;
    }

    /** The changes that arrived though they come after a gap, which ends at this stamp. */
    public static List<Violation> checkStoppedAtGap(Evidence evidence, long gapEnd) {
        Map<String, Change> committed = new Checker(evidence).committed;
        return evidence.deliveries().stream()
                .filter(delivery -> committed.containsKey(delivery.mark())
                        && committed.get(delivery.mark()).stamp() > gapEnd)
                .map(delivery -> new Violation(Line.STOPS_AND_SAYS_WHY, "capture went past a gap to " + delivery))
                .toList();
    }

    private void accept(Delivery delivery) {
        Change change = committed.get(delivery.mark());
        if (change == null || !change.key().equals(delivery.key())) {
            String why = abandoned.containsKey(delivery.mark()) ? " did not commit" : " is no change that was made";
            report(Line.NOTHING_UNCOMMITTED, delivery + why);
            return;
        }
        Place place = delivery.place();
        String partition = partitionByKey.putIfAbsent(place.generation() + " " + delivery.key(), place.log());
        if (partition != null && !partition.equals(place.log())) {
            report(Line.IN_ORDER, delivery + " is apart from its key's other records, in " + partition);
        }
        if (delivery.kind() == Delivery.Kind.SNAPSHOT) {
            return;
        }
        Delivery original = originals.putIfAbsent(delivery.mark(), delivery);
        if (original == null) {
            acceptOriginal(delivery, change);
        } else {
            acceptRepeat(delivery, original);
        }
    }

    private void acceptOriginal(Delivery delivery, Change change) {
        if (!delivery.content().equals(change.content())) {
            report(Line.NOTHING_LOST, delivery + " differs from " + change);
        }
        Change before = latestByKey.put(change.key(), change);
        if (before != null && before.stamp() > change.stamp()) {
            report(Line.IN_ORDER, delivery + " first arrives after the later " + before);
        }
        checkItIsKept(delivery);
    }

    /** A consumer drops a record at or below the highest position of its stream in its partition. */
    private void checkItIsKept(Delivery original) {
        Optional<Position> position = Position.parse(original.position());
        if (position.isEmpty()) {
            report(Line.REPEATS_CAN_BE_DROPPED, original + " has no valid position");
        } else if (!position.get().advances(highestByStream, original.place().log())) {
            report(Line.REPEATS_CAN_BE_DROPPED, original + " is new, but would be dropped as a repeat");
        }
    }

    private void acceptRepeat(Delivery repeat, Delivery original) {
        if (!repeat.saysTheSameAs(original)) {
            report(Line.REPEATS_CAN_BE_DROPPED, repeat + " differs from its original " + original);
        }
        if (evidence.dueOnce().contains(repeat.mark())) {
            report(Line.EXACTLY_ONCE, repeat + " is a repeat");
        }
    }

    private void checkNothingIsMissing() {
        for (Change change : evidence.committed()) {
            if (!originals.containsKey(change.mark())) {
                report(Line.NOTHING_LOST, change + " never arrived");
            }
        }
    }

    private void report(Line line, String detail) {
        violations.add(new Violation(line, detail));
    }
}
