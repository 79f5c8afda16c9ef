package io.tailrace.pg.cli.verify;

import io.tailrace.pg.cli.verify.Entry.Effect;
import io.tailrace.pg.cli.verify.Findings.Outcome;
import io.tailrace.pg.internal.config.Key;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One key's row, which comes first, and what its records add up to. Its size does not depend on their number. */
final class KeyState {
    private final Subject subject;
    private Entry.@Nullable Row row;
    private Entry.@Nullable Change last;

    /** The cells that a consumer has, with unchanged values filled in. Null if it has no row. */
    private long @Nullable [] held;

    /** The best outcome at any earlier point where the cut may lie. */
    private Outcome best = Outcome.STALE;

    private boolean changedLater;

    /** Whether {@link #held} is made of updates alone, with no insert or snapshot's row before them. */
    private boolean onlyUpdated;

    /** Whether a record was read after a later one, from another partition. */
    private boolean reordered;

    KeyState(Subject subject) {
        this.subject = subject;
    }

    void add(Entry entry) {
        if (entry instanceof Entry.Change change) {
            apply(change);
            return;
        }
        if (row != null) {
            subject.refuse("several rows have one key, so a topic cannot hold them all; choose unique columns in "
                    + Key.KEY_COLUMNS);
        }
        row = (Entry.Row) entry;
    }

    private void apply(Entry.Change change) {
        changedLater |= change.side() != Cut.Side.BEFORE && change.stamp().stream() != Stamp.NO_STREAM;
        if (change.side() == Cut.Side.AFTER || subject.isTruncatedAfter(change.stamp())) {
            return;
        }
        if (last != null && change.stamp().precedes(last.stamp())) {
            reordered = true;
            return;
        }
        if (change.side() == Cut.Side.EITHER) {
            best = Collections.min(List.of(best, outcome()));
        }
        onlyUpdated = change.effect() == Effect.UPDATE && (held == null || onlyUpdated);
        held = change.effect() == Effect.DELETE ? null : fill(change);
        last = change;
    }

    private long[] fill(Entry.Change change) {
        Effect effect = change.effect();
        // Partitions are read side by side, so what came from another may not be the key's last value.
        long[] earlier = effect == Effect.UPDATE
                        && last != null
                        && last.stamp().partition() == change.stamp().partition()
                ? held
                : null;
        long[] cells = change.cells().clone();
        for (int place = 0; place < cells.length; place++) {
            if (effect == Effect.STUB || effect == Effect.ANY_STUB) {
                cells[place] = Digests.UNKNOWN;
            } else if (effect != Effect.SET && subject.isPlaceholder(place, cells[place])) {
                cells[place] = earlier == null ? Digests.UNKNOWN : earlier[place];
            } else if (cells[place] == Digests.ABSENT) {
                // The column is younger than the record.
                cells[place] = Digests.NULL;
            }
        }
        return cells;
    }

    private Outcome outcome() {
        if (held == null || last == null) {
            return row == null ? Outcome.EQUAL : Outcome.MISSING;
        }
        if (row == null) {
            return last.effect() == Effect.ANY_STUB ? Outcome.PARTIAL : Outcome.EXTRA;
        }
        Outcome outcome = last.effect() == Effect.STUB ? Outcome.PARTIAL : Outcome.EQUAL;
        for (int place = 0; place < held.length; place++) {
            long wanted = row.cells()[place];
            // A value may really be what a placeholder looks like.
            if (wanted != held[place] && wanted != last.cells()[place]) {
                if (held[place] != Digests.UNKNOWN || lacksInsert()) {
                    return Outcome.STALE;
                }
                outcome = Outcome.PARTIAL;
            }
        }
        return outcome;
    }

    /** Whether the record with the row's TOAST values was never sent, as opposed to compacted away. */
    private boolean lacksInsert() {
        return onlyUpdated && !reordered && !subject.allowsSuperseded();
    }

    /** Adds the key to its table's findings. */
    void judge(String key) {
        Outcome outcome = outcome();
        if (!best.isDifference() && best.compareTo(outcome) < 0) {
            outcome = best;
        }
        if (outcome.isDifference() && changedLater && subject.allowsSuperseded()) {
            outcome = Outcome.SUPERSEDED;
        }
        subject.findings().add(outcome, key, row == null ? null : row.literals());
    }
}
