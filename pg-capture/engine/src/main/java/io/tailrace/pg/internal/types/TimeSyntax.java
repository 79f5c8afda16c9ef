package io.tailrace.pg.internal.types;

/** The shapes that {@link TimeText} reads. A day that its month lacks is left to the calendar. */
final class TimeSyntax {
    static final Syntax DATE =
            (text, from, to) -> isEra(text, dateEnd(text, from, to), to) || isInfinite(text, from, to);
    static final Syntax TIME = (text, from, to) -> timeEnd(text, from, to) == to;
    static final Syntax TIMESTAMP = timestamp("");

    /** Another offset would mean that the session is not in UTC. */
    static final Syntax TIMESTAMP_WITH_ZONE = timestamp("+00");

    private static final Syntax OFFSET = Syntax.matching("[-+]\\d\\d(:\\d\\d){0,2}");

    static final Syntax TIME_WITH_ZONE = (text, from, to) -> {
        int end = timeEnd(text, from, to);
        return end <= to && OFFSET.fits(text, end, to);
    };

    /** Past the end of any text, so that nothing more is found there. */
    private static final int NOWHERE = Integer.MAX_VALUE - 16;

    private TimeSyntax() {}

    private static Syntax timestamp(String offset) {
        return (text, from, to) -> {
            int space = dateEnd(text, from, to);
            if (space >= to || text[space] != ' ') {
                return isInfinite(text, from, to);
            }
            int end = timeEnd(text, space + 1, to);
            return Ascii.startsWith(text, end, to, offset)
                    && isEra(text, end + offset.length(), to)
                    && isPair(text, space, to, ' ', 0, 23);
        };
    }

    static boolean isInfinite(byte[] text, int from, int to) {
        return Ascii.is(text, from, to, "infinity") || Ascii.is(text, from, to, "-infinity");
    }

    private static boolean isEra(byte[] text, int from, int to) {
        return from == to || Ascii.is(text, from, to, " BC");
    }

    private static int dateEnd(byte[] text, int from, int to) {
        int dash = Ascii.digitsEnd(text, from, to);
        boolean year = dash - from == 4
                ? !Ascii.startsWith(text, from, to, "0000")
                : dash - from > 4 && dash - from <= 7 && text[from] != '0';
        return year && isPair(text, dash, to, '-', 1, 12) && isPair(text, dash + 3, to, '-', 1, 31)
                ? dash + 6
                : NOWHERE;
    }

    private static int timeEnd(byte[] text, int from, int to) {
        int point = from + "13:14:15".length();
        if (Ascii.startsWith(text, from, to, "24:00:00")) {
            return point;
        }
        if (!isTwoDigits(text, from, to, 0, 23)
                || !isPair(text, from + 2, to, ':', 0, 59)
                || !isPair(text, from + 5, to, ':', 0, 59)) {
            return NOWHERE;
        }
        if (point == to || text[point] != '.') {
            return point;
        }
        int end = Ascii.digitsEnd(text, point + 1, to);
        return end > point + 1 && end <= point + 7 ? end : NOWHERE;
    }

    /** Whether a separator and two digits are at {@code at}. */
    private static boolean isPair(byte[] text, int at, int to, char separator, int min, int max) {
        return isTwoDigits(text, at + 1, to, min, max) && text[at] == separator;
    }

    private static boolean isTwoDigits(byte[] text, int at, int to, int min, int max) {
        if (at + 2 > to || !Ascii.isDigit(text[at]) || !Ascii.isDigit(text[at + 1])) {
            return false;
        }
        int value = (text[at] - '0') * 10 + text[at + 1] - '0';
        return value >= min && value <= max;
    }
}
