package io.tailrace.chaos.schedule;

import java.time.Duration;
import java.util.Random;

/**
 * One fault in a round.
 *
 * @param start when it begins, from the round's start, or later if its party has not yet recovered from the last one
 * @param hold how long the trouble lasts before it is undone
 * @param choices seeds all that is left to choose: which broker, which shard, which setting
 */
public record Step(Duration start, Fault fault, Duration hold, long choices) {
    public Random dice() {
        return new Random(choices);
    }

    @Override
    public String toString() {
        return "at %5d ms  %-24s hold %4d ms  choices %016x"
                .formatted(start.toMillis(), fault.label(), hold.toMillis(), choices);
    }
}
