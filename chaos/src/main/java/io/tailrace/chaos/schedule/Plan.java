package io.tailrace.chaos.schedule;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;

/**
 * All that decides a run's schedule. The same plan gives the same one, and more rounds only add to it.
 *
 * @param small whether it has one broker and one node, shorter rounds and only overlapping faults
 */
public record Plan(long seed, int rounds, Set<Subject> sources, Mode mode, Host host, boolean small) {
    /** About what a round's overlapping faults take on an idle machine, with their recovery. */
    public static final Duration ROUND = Duration.ofSeconds(30);

    /** A round's overlapping faults all begin within this. */
    private static final int SPREAD_MILLIS = 20_000;

    private static final int SMALL_SPREAD_MILLIS = 8_000;
    private static final int SMALL_FAULTS = 16;

    /** How a source delivers. A standby needs exactly-once, and Connect's workers keep the mode that they start with. */
    public Mode modeOf(Subject source) {
        if (source != Subject.POSTGRES || host == Host.COMMAND_LINE) {
            return mode;
        }
        return host == Host.STANDBY || mode == Mode.EXACTLY_ONCE ? Mode.EXACTLY_ONCE : Mode.AT_LEAST_ONCE;
    }

    /** Each round's steps, in the order of their starts. They are dealt from decks, so that no kind stays away. */
    public List<List<Step>> schedule() {
        Random random = new Random(seed);
        Deck overlapping = new Deck(kinds(Phase.OVERLAPPING).toList());
        List<Deck> closing = sources.stream()
                .sorted()
                .map(source -> new Deck(kinds(Phase.CLOSING)
                        .filter(fault -> fault.party().subject() == source)
                        .toList()))
                .toList();
        List<List<Step>> schedule = new ArrayList<>();
        for (int round = 0; round < rounds; round++) {
            List<Fault> faults = new ArrayList<>();
            while (faults.size() < (small ? SMALL_FAULTS : 6 + 10 * sources.size())) {
                faults.add(overlapping.deal(random));
            }
            // An odd number of switches, and then two rounds in which the new mode is held to its word.
            if (round % 3 == 1) {
                kinds(Phase.OVERLAPPING)
                        .filter(Fault::switchesMode)
                        .forEach(fault -> faults.addAll(Collections.nCopies(3, fault)));
                Collections.shuffle(faults, random);
            }
            List<Step> steps = new ArrayList<>();
            if (round == 0 && !small) {
                kinds(Phase.OPENING).forEach(fault -> steps.add(step(0, fault, random)));
            }
            int spreadMillis = small ? SMALL_SPREAD_MILLIS : SPREAD_MILLIS;
            int slotMillis = spreadMillis / faults.size();
            for (int slot = 0; slot < faults.size(); slot++) {
                steps.add(step(slot * slotMillis + random.nextInt(slotMillis), faults.get(slot), random));
            }
            if (!small) {
                closing.forEach(deck -> steps.add(step(spreadMillis, deck.deal(random), random)));
            }
            schedule.add(steps);
        }
        return schedule;
    }

    private Stream<Fault> kinds(Phase phase) {
        return Stream.of(Fault.values())
                .filter(fault -> fault.phase() == phase && fits(fault))
                .filter(fault -> fault.party().subject() == Subject.KAFKA
                        || sources.contains(fault.party().subject()));
    }

    private boolean fits(Fault fault) {
        return switch (fault) {
            // Only exactly-once fences a process that has been replaced.
            case DEPOSE_CAPTURE -> modeOf(Subject.POSTGRES) == Mode.EXACTLY_ONCE;
            case SWITCH_CAPTURE_MODE, SWITCH_PLUGIN_MODE -> modeOf(fault.party().subject()) == Mode.SWITCHING;
            case FILL_STATE_DISK -> host == Host.COMMAND_LINE;
            case DEPOSE_PRIMARY, RELOCATE_PRIMARY -> !small;
            default -> true;
        };
    }

    private static Step step(int startMillis, Fault fault, Random random) {
        int holdMillis = random.nextInt(fault.longestMillis() + 1);
        return new Step(Duration.ofMillis(startMillis), fault, Duration.ofMillis(holdMillis), random.nextLong());
    }

    /** It is shuffled anew whenever it has been dealt out. */
    private static final class Deck {
        private final List<Fault> kinds;
        private final List<Fault> cards = new ArrayList<>();

        Deck(List<Fault> kinds) {
            this.kinds = kinds;
        }

        Fault deal(Random random) {
            if (cards.isEmpty()) {
                kinds.forEach(fault -> cards.addAll(Collections.nCopies(fault.cards(), fault)));
                Collections.shuffle(cards, random);
            }
            return cards.remove(cards.size() - 1);
        }
    }
}
