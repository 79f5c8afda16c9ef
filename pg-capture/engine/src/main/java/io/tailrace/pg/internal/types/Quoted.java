package io.tailrace.pg.internal.types;

import java.util.Arrays;

/** A string in double quotes with backslash escapes, as in an array or an hstore. */
final class Quoted {
    private Quoted() {}

    /** The place after the quote that closes the string at {@code from}. */
    static int end(byte[] text, int from, int to) {
        if (from >= to || text[from] != '"') {
            throw new IllegalArgumentException("a quoted string has no start");
        }
        for (int at = from + 1; at < to; at += text[at] == '\\' ? 2 : 1) {
            if (text[at] == '"') {
                return at + 1;
            }
        }
        throw new IllegalArgumentException("a quoted string has no end");
    }

    /** What the string in {@code text[from, end)} stands for. */
    static byte[] contents(byte[] text, int from, int end) {
        byte[] contents = new byte[end - from - 2];
        int length = 0;
        int at = from + 1;
        while (at < end - 1) {
            if (text[at] == '\\') {
                at++;
            }
            contents[length++] = text[at++];
        }
        return length == contents.length ? contents : Arrays.copyOf(contents, length);
    }
}
