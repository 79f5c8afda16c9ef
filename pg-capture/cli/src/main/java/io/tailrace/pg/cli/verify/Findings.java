package io.tailrace.pg.cli.verify;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** How one table's keys compare. It counts them all, and keeps some of those that differ. */
final class Findings {
    /** How many keys of a kind are listed, and how many in all are repaired one by one. */
    static final int MAX_KEYS = 1000;

    /** From the best to the worst. */
    enum Outcome {
        EQUAL,
        /** Equal as far as the topic has values: it holds a stub, or a placeholder with no value before it. */
        PARTIAL,
        /** The key has changed since the cut, and the topic may have only its later state. */
        SUPERSEDED,
        MISSING,
        STALE,
        EXTRA;

        boolean isDifference() {
            return compareTo(MISSING) >= 0;
        }
    }

    private final Map<Outcome, Long> counts = new EnumMap<>(Outcome.class);
    private final Map<Outcome, List<String>> keys = new EnumMap<>(Outcome.class);
    private final List<List<String>> repairs = new ArrayList<>();
    private long rows;

    /** {@code literals} are the key's values in SQL, or null if the table has no such row. */
    void add(Outcome outcome, String key, @Nullable List<String> literals) {
        rows += literals == null ? 0 : 1;
        if (counts.merge(outcome, 1L, Long::sum) <= MAX_KEYS && outcome.isDifference()) {
            keys.computeIfAbsent(outcome, unused -> new ArrayList<>()).add(key);
            if (literals != null) {
                repairs.add(literals);
            }
        }
    }

    long rows() {
        return rows;
    }

    long count(Outcome outcome) {
        return counts.getOrDefault(outcome, 0L);
    }

    /** Short ones first, which puts numbers in order. */
    List<String> keys(Outcome outcome) {
        return keys.getOrDefault(outcome, List.of()).stream()
                .sorted(Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder()))
                .toList();
    }

    /** The keys that are missing or stale, in SQL. They are all there only if they are at most {@link #MAX_KEYS}. */
    List<List<String>> repairs() {
        return repairs;
    }
}
