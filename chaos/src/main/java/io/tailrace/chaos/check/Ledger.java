package io.tailrace.chaos.check;

import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/** A workload's own account of what it did, and of the delivery mode at the time. Any thread may write to it. */
public final class Ledger {
    private final List<Change> committed = new ArrayList<>();
    private final List<Change> abandoned = new ArrayList<>();
    private final Map<String, Long> committedBy = new HashMap<>();
    private final NavigableMap<Long, Integer> roundByFirstStamp = new TreeMap<>();
    private final BitSet roundsThatMayRepeat = new BitSet();
    private boolean exactlyOnce;
    private int round = -1;
    private long nextStamp;

    public Ledger(boolean exactlyOnce) {
        this.exactlyOnce = exactlyOnce;
        beginRound();
    }

    /** Reserves this many stamps, each above all earlier ones, and returns the first. */
    public synchronized long stamps(int count) {
        nextStamp += count;
        return nextStamp - count;
    }

    public long stamp() {
        return stamps(1);
    }

    public synchronized void add(List<Change> changes, boolean didCommit) {
        (didCommit ? committed : abandoned).addAll(changes);
        if (didCommit) {
            long roundedUp = System.currentTimeMillis() + 1;
            changes.forEach(change -> committedBy.put(change.mark(), roundedUp));
        }
    }

    public synchronized int commits() {
        return committed.size();
    }

    /** To be called when capture has caught up. */
    public synchronized void beginRound() {
        roundByFirstStamp.put(stamp(), ++round);
        roundsThatMayRepeat.set(round, !exactlyOnce);
    }

    public synchronized boolean isExactlyOnce() {
        return exactlyOnce;
    }

    public synchronized boolean wasAlwaysExactlyOnce() {
        return roundsThatMayRepeat.isEmpty();
    }

    /** Notes that the mode is about to be switched, and returns whether the new one is exactly-once. */
    public synchronized boolean switchMode() {
        roundsThatMayRepeat.set(round);
        exactlyOnce = !exactlyOnce;
        return exactlyOnce;
    }

    public synchronized Evidence evidence(List<Delivery> deliveries) {
        Set<String> dueOnce =
                committed.stream().filter(this::isDueOnce).map(Change::mark).collect(toSet());
        return new Evidence(
                List.copyOf(committed), List.copyOf(abandoned), dueOnce, Map.copyOf(committedBy), deliveries);
    }

    /** A change from the end of one round is delivered in the next, so both must have been exactly-once throughout. */
    private boolean isDueOnce(Change change) {
        int written =
                roundByFirstStamp.headMap(change.stamp(), true).lastEntry().getValue();
        return !roundsThatMayRepeat.get(written) && !roundsThatMayRepeat.get(written + 1);
    }
}
