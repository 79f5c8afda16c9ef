package io.tailrace.chaos.rig;

import java.util.Random;

/** Seeded choices. */
public final class Dice {
    private Dice() {}

    @SafeVarargs
    public static <T> T oneOf(Random random, T... options) {
        return options[random.nextInt(options.length)];
    }

    /** Text that differs from one stamp to the next. It has a character beyond ASCII, and needs no quoting. */
    public static String text(long stamp, int length) {
        String unit = stamp + "é ";
        return unit.repeat(length / unit.length() + 1);
    }
}
