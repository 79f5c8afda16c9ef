package io.tailrace.chaos.check;

import io.tailrace.chaos.check.Violation.Line;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Holds the {@code resolved} events to the times at which the writers had their answers. */
public final class MarkerChecker {
    private MarkerChecker() {}

    /** The markers that vouch for a change which is not below their offsets, or not in Kafka at all. */
    public static List<Violation> check(Evidence evidence, List<Marker> markers) {
        Map<String, Delivery> originals = new HashMap<>();
        evidence.deliveries().stream()
                .filter(delivery -> delivery.kind() != Delivery.Kind.SNAPSHOT)
                .forEach(delivery -> originals.putIfAbsent(delivery.mark(), delivery));
        List<Map.Entry<String, Long>> commits = evidence.committedBy().entrySet().stream()
                .sorted(Map.Entry.comparingByValue())
                .toList();

        List<Violation> violations = new ArrayList<>();
        Map<String, Delivery> furthest = new HashMap<>();
        int next = 0;
        for (Marker marker :
                markers.stream().sorted(Comparator.comparingLong(Marker::ts)).toList()) {
            for (; next < commits.size() && commits.get(next).getValue() <= marker.ts(); next++) {
                Delivery due = originals.get(commits.get(next).getKey());
                if (due != null) {
                    furthest.merge(
                            due.part() + " " + due.place().log(),
                            due,
                            (a, b) -> a.place().offset() > b.place().offset() ? a : b);
                }
            }
            furthest.values().stream()
                    .filter(due -> fallsShortOf(marker, due))
                    .forEach(due -> violations.add(new Violation(
                            Line.NO_EARLY_MARKER,
                            marker + " is not above " + due + ", committed by "
                                    + evidence.committedBy().get(due.mark()))));
        }

        long complete = completeUpTo(markers);
        commits.stream()
                .filter(commit -> commit.getValue() <= complete && !originals.containsKey(commit.getKey()))
                .forEach(commit -> violations.add(new Violation(
                        Line.NO_EARLY_MARKER,
                        "the markers have reached " + complete + " without " + commit.getKey() + ", committed by "
                                + commit.getValue())));
        return violations;
    }

    private static boolean fallsShortOf(Marker marker, Delivery due) {
        String topic = due.place().topic();
        Marker.Ends ends = marker.ends().get(topic);
        return due.part() == marker.part()
                && !marker.outOfStep().contains(topic)
                && (ends == null || !ends.areAbove(due.place()));
    }

    /** Only its record tells a change's part and topic, so for one that has none, every part must vouch for every topic. */
    private static long completeUpTo(List<Marker> markers) {
        Map<Integer, Long> byPart = new HashMap<>();
        for (Marker marker : markers) {
            IntStream.range(0, marker.parts()).forEach(part -> byPart.putIfAbsent(part, Long.MIN_VALUE));
            if (marker.outOfStep().isEmpty()) {
                byPart.merge(marker.part(), marker.ts(), Math::max);
            }
        }
        return byPart.values().stream().min(Long::compare).orElse(Long.MIN_VALUE);
    }
}
