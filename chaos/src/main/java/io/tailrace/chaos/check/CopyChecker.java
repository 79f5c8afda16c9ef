package io.tailrace.chaos.check;

import static java.util.stream.Collectors.groupingBy;

import io.tailrace.chaos.check.Violation.Line;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Applies each topic by key, and holds the result to the source's own rows. It needs no ledger, and so checks that too. */
public final class CopyChecker {
    private CopyChecker() {}

    /** Each topic equals its source or is out of step, nothing private is in it, and no report lacks a cause. */
    public static List<Violation> check(Copies copies) {
        List<Violation> violations = new ArrayList<>();
        differences(copies, true).forEach(detail -> violations.add(new Violation(Line.EQUALS_SOURCE, detail)));
        for (Entry entry : copies.entries()) {
            if (entry.traits().contains(Entry.Trait.LEAKS)) {
                violations.add(new Violation(Line.NOTHING_PRIVATE, entry + " has a private value"));
            }
        }
        for (String topic : copies.reported()) {
            if (!copies.causes().contains(topic)) {
                violations.add(new Violation(Line.NO_FALSE_ALARM, topic + " was reported out of step with no cause"));
            }
        }
        return violations;
    }

    /** When the markers have passed the last write or migration, only a large value may still be on its way. */
    public static List<Violation> checkAtMarker(Copies copies) {
        return differences(copies, false).stream()
                .map(detail -> new Violation(Line.NO_EARLY_MARKER, "after a marker, " + detail))
                .toList();
    }

    private static List<String> differences(Copies copies, boolean partialToo) {
        Map<String, List<Entry>> byTopic = copies.entries().stream()
                .collect(groupingBy(entry -> entry.place().topic()));
        List<String> differences = new ArrayList<>();
        copies.rows().forEach((topic, rows) -> {
            if (copies.outOfStep().contains(topic)) {
                return;
            }
            List<Entry> entries = byTopic.getOrDefault(topic, List.of());
            List<String> found = copies.mayLandLate() ? List.of() : compare(apply(entries), rows, partialToo);
            found.forEach(detail -> differences.add(topic + " has " + detail));
            if (found.isEmpty()) {
                compare(apply(withoutOld(entries, copies.mayLandLate())), rows, partialToo)
                        .forEach(detail -> differences.add(topic + " without its repeats has " + detail));
            }
        });
        return differences;
    }

    /** The last entry of each key that has a row. */
    private static Map<String, Entry> apply(List<Entry> entries) {
        Map<String, Entry> copy = new HashMap<>();
        for (Entry entry : entries) {
            switch (entry.effect()) {
                case PUT -> copy.put(entry.key(), entry);
                case REMOVE -> copy.remove(entry.key());
                case TRUNCATE ->
                    copy.values()
                            .removeIf(row ->
                                    row.place().partition() == entry.place().partition());
            }
        }
        return copy;
    }

    /** Drops repeats by the manual's rule, and if asked, a snapshot's records that are older than their key's last. */
    private static List<Entry> withoutOld(List<Entry> entries, boolean snapshotsToo) {
        Map<String, String> highestInPartition = new HashMap<>();
        Map<String, Map<String, String>> highestOfKey = new HashMap<>();
        List<Entry> kept = new ArrayList<>();
        for (Entry entry : entries) {
            Position position = Position.parse(entry.position()).orElse(null);
            boolean keep = true;
            if (entry.effect() == Entry.Effect.REMOVE && entry.traits().contains(Entry.Trait.SNAPSHOT)) {
                // A repair's delete ranks below its document, which may live on under another key and return to this
                // one.
                highestOfKey.remove(entry.key());
            } else if (position != null) {
                boolean newest =
                        position.advances(highestOfKey.computeIfAbsent(entry.key(), key -> new HashMap<>()), "");
                keep = entry.traits().contains(Entry.Trait.SNAPSHOT)
                        ? newest || !snapshotsToo
                        : position.advances(highestInPartition, entry.place().log());
            }
            if (keep) {
                kept.add(entry);
            }
        }
        return kept;
    }

    private static List<String> compare(
            Map<String, Entry> copy, Map<String, Map<String, String>> rows, boolean partialToo) {
        Set<String> keys = new TreeSet<>(copy.keySet());
        keys.addAll(rows.keySet());
        List<String> differences = new ArrayList<>();
        for (String key : keys) {
            Entry entry = copy.get(key);
            Map<String, String> row = rows.get(key);
            if (entry == null) {
                differences.add("no row for " + key + ", which in the source is " + row);
            } else if (row == null) {
                differences.add("a row that the source lacks, from " + entry);
            } else if (!agree(entry.fields(), row)
                    && (partialToo || !entry.traits().contains(Entry.Trait.PARTIAL))) {
                differences.add("a stale row, from " + entry + ", which in the source is " + row);
            }
        }
        return differences;
    }

    /** A column that a record lacks is NULL, and one that the table no longer has does not count. */
    private static boolean agree(Map<String, String> fields, Map<String, String> row) {
        return row.entrySet().stream()
                .allMatch(column -> column.getValue().equals(fields.getOrDefault(column.getKey(), "null")));
    }
}
