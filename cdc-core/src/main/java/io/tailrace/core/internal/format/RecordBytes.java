package io.tailrace.core.internal.format;

import com.fasterxml.jackson.core.io.CharTypes;
import io.tailrace.core.internal.ByteSearch;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.HexFormat;

/** The bytes of one record at a time, in an array that is used again. It belongs to one thread. */
final class RecordBytes extends OutputStream {
    private static final int FIRST_BYTES = 4096;
    private static final int MAX_KEPT_BYTES = 65536;
    /** For each ASCII character, the letter of its escape, or a negative number if it is escaped by its code. */
    private static final int[] ESCAPES = CharTypes.get7BitOutputEscapes();

    private static final HexFormat HEX = HexFormat.of().withUpperCase();

    private byte[] bytes = new byte[FIRST_BYTES];
    private int size;

    @Override
    public void write(int value) {
        reserve(1);
        bytes[size++] = (byte) value;
    }

    @Override
    public void write(byte[] source, int offset, int length) {
        reserve(length);
        System.arraycopy(source, offset, bytes, size, length);
        size += length;
    }

    /** Writes UTF-8 as the inside of a JSON string. The result is Jackson's, which looks at one byte at a time. */
    void writeEscaped(byte[] text, int from, int to) {
        reserve(to - from);
        for (int start = from; start < to; ) {
            int end = ByteSearch.jsonEscape(text, start, to);
            write(text, start, end - start);
            if (end < to) {
                writeEscape(text[end]);
            }
            start = end + 1;
        }
    }

    private void writeEscape(byte character) {
        write('\\');
        if (ESCAPES[character] > 0) {
            write(ESCAPES[character]);
        } else {
            write('u');
            write('0');
            write('0');
            write(HEX.toHighHexDigit(character));
            write(HEX.toLowHexDigit(character));
        }
    }

    private void reserve(int more) {
        if (more > bytes.length - size) {
            int needed = Math.addExact(size, more);
            bytes = Arrays.copyOf(bytes, Math.max(needed, needed + needed / 4));
        }
    }

    byte[] toByteArray() {
        return Arrays.copyOf(bytes, size);
    }

    void reset() {
        size = 0;
        if (bytes.length > MAX_KEPT_BYTES) {
            bytes = new byte[FIRST_BYTES];
        }
    }
}
