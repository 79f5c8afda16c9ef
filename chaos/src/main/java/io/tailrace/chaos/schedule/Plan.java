package io.tailrace.chaos.schedule;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;

/** All that decides a run's schedule. The same plan gives the same one, and more rounds only add to it. */
public record Plan(long seed, int rounds, Set<Subject> sources, Mode mode) {
    /** About what a round takes on an idle machine, with its recovery. */
    public static final Duration ROUND = Duration.ofSeconds(30);

    /** A round's faults all begin within this. */
    private static final int SPREAD_MILLIS = 20_000;

    /** Each round's steps, in the order of their starts. They are dealt from a deck, so that no kind stays away. */
    public List<List<Step>> schedule() {
        Random random = new Random(seed);
        List<Fault> deck = new ArrayList<>();
        List<List<Step>> schedule = new ArrayList<>();
        for (int round = 0; round < rounds; round++) {
            List<Fault> faults = new ArrayList<>();
            while (faults.size() < 6 + 10 * sources.size()) {
                if (deck.isEmpty()) {
                    kinds().forEach(fault -> deck.addAll(Collections.nCopies(fault.cards(), fault)));
                    Collections.shuffle(deck, random);
                }
                faults.add(deck.remove(deck.size() - 1));
            }
            // An odd number of switches, and then two rounds in which the new mode is held to its word.
            if (mode == Mode.SWITCHING && round % 3 == 1) {
                kinds().filter(Fault::switchesMode).forEach(fault -> faults.addAll(Collections.nCopies(3, fault)));
                Collections.shuffle(faults, random);
            }
            schedule.add(timed(faults, random));
        }
        return schedule;
    }

    private Stream<Fault> kinds() {
        return Stream.of(Fault.values())
                // Only exactly-once lets another machine take over with no offset file.
                .filter(fault -> fault != Fault.DEPOSE_CAPTURE || mode == Mode.EXACTLY_ONCE)
                .filter(fault -> fault.party().subject() == Subject.KAFKA
                        || sources.contains(fault.party().subject()));
    }

    private static List<Step> timed(List<Fault> faults, Random random) {
        int slotMillis = SPREAD_MILLIS / faults.size();
        List<Step> steps = new ArrayList<>();
        for (Fault fault : faults) {
            int startMillis = steps.size() * slotMillis + random.nextInt(slotMillis);
            int holdMillis = random.nextInt(fault.longestMillis() + 1);
            steps.add(
                    new Step(Duration.ofMillis(startMillis), fault, Duration.ofMillis(holdMillis), random.nextLong()));
        }
        return steps;
    }
}
