package io.tailrace.pg.internal.types;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

/** Small readers for the ASCII in which PostgreSQL prints numbers and times. */
final class Ascii {
    private Ascii() {}

    static String string(byte[] text, int from, int to) {
        return new String(text, from, to - from, ISO_8859_1);
    }

    static boolean isDigit(byte character) {
        return character >= '0' && character <= '9';
    }

    /** Where the digits at {@code from}, if any, end. */
    static int digitsEnd(byte[] text, int from, int to) {
        int at = from;
        while (at < to && isDigit(text[at])) {
            at++;
        }
        return at;
    }

    static boolean is(byte[] text, int from, int to, String word) {
        return to - from == word.length() && startsWith(text, from, to, word);
    }

    static boolean startsWith(byte[] text, int from, int to, String word) {
        if (to - from < word.length()) {
            return false;
        }
        for (int i = 0; i < word.length(); i++) {
            if (text[from + i] != word.charAt(i)) {
                return false;
            }
        }
        return true;
    }

    /** The first place of {@code wanted}, or {@code to} if there is none. */
    static int indexOf(byte[] text, int from, int to, char wanted) {
        int at = from;
        while (at < to && text[at] != wanted) {
            at++;
        }
        return at;
    }

    /** A whole number with an optional sign. */
    static long parseLong(byte[] text, int from, int to) {
        int first = from < to && (text[from] == '-' || text[from] == '+') ? from + 1 : from;
        if (first >= to) {
            throw new IllegalArgumentException("a number has no digits");
        }
        // Counting down reaches Long.MIN_VALUE.
        long negated = 0;
        for (int at = first; at < to; at++) {
            negated = Math.subtractExact(Math.multiplyExact(negated, 10), digit(text[at]));
        }
        return text[from] == '-' ? negated : Math.negateExact(negated);
    }

    static int parseInt(byte[] text, int from, int to) {
        return Math.toIntExact(parseLong(text, from, to));
    }

    static int digit(byte character) {
        if (!isDigit(character)) {
            throw new IllegalArgumentException("a number has a character that is not a digit");
        }
        return character - '0';
    }
}
