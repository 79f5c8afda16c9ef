package io.tailrace.core.internal;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** The two searches that every byte of a row's text passes through, eight bytes at a step. */
public final class ByteSearch {
    private static final VarHandle WORDS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final long ONES = 0x0101010101010101L;

    private ByteSearch() {}

    /** The first place of a tab or a backslash, or {@code to} if there is none. */
    public static int tabOrBackslash(byte[] text, int from, int to) {
        int at = from;
        for (; at + Long.BYTES <= to; at += Long.BYTES) {
            long word = (long) WORDS.get(text, at);
            long found = equalTo('\t', word) | equalTo('\\', word);
            if (found != 0) {
                return at + Long.numberOfTrailingZeros(found) / Byte.SIZE;
            }
        }
        while (at < to && text[at] != '\t' && text[at] != '\\') {
            at++;
        }
        return at;
    }

    /** The same for a quote, a backslash or a control character, which a JSON string must escape. */
    public static int jsonEscape(byte[] text, int from, int to) {
        int at = from;
        for (; at + Long.BYTES <= to; at += Long.BYTES) {
            long word = (long) WORDS.get(text, at);
            // Flipping one bit swaps the quote with the space, which puts it next to the control characters.
            long found = below(' ' + 1, word ^ (ONES * ('"' ^ ' '))) | equalTo('\\', word);
            if (found != 0) {
                return at + Long.numberOfTrailingZeros(found) / Byte.SIZE;
            }
        }
        while (at < to && text[at] != '"' && text[at] != '\\' && Byte.toUnsignedInt(text[at]) >= ' ') {
            at++;
        }
        return at;
    }

    private static long equalTo(int ascii, long word) {
        return below(1, word ^ (ONES * ascii));
    }

    /** Zero if no byte is below {@code ascii}. Otherwise its lowest bit that is set lies in the first such byte. */
    private static long below(int ascii, long word) {
        return (word - ONES * ascii) & ~word & (ONES << 7);
    }
}
