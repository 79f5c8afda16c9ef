package io.tailrace.bench.measure;

/**
 * One line of the report: a figure of Tailrace's, divided by a reference from the same round.
 *
 * @param against names the reference
 * @param target the ratio to reach, or NaN if there is none
 * @param higherIsBetter whether the target is a floor
 */
public record Measure(String name, String unit, String against, double target, boolean higherIsBetter) {
    public static Measure atLeast(double target, String name, String unit, String against) {
        return new Measure(name, unit, against, target, true);
    }

    public static Measure atMost(double target, String name, String unit, String against) {
        return new Measure(name, unit, against, target, false);
    }

    boolean isMetBy(double ratio) {
        return higherIsBetter ? ratio >= target : ratio <= target;
    }
}
