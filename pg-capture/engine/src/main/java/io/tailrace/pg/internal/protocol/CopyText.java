package io.tailrace.pg.internal.protocol;

import io.tailrace.core.internal.ByteSearch;
import io.tailrace.core.internal.Failure;

/** The rows that {@code COPY ... TO STDOUT} writes in its text format. */
public final class CopyText {
    private CopyText() {}

    /**
     * Splits one line, with its line feed, into cells. Escapes are undone in place, so the tuple takes over the array.
     *
     * @throws Failure if it is not a line of that many columns
     */
    public static Tuple decode(byte[] line, int columns) {
        int end = line.length - 1;
        if (end < 0 || line[end] != '\n') {
            throw malformed("it has no line feed");
        }
        Tuple tuple = new Tuple(line, columns);
        int next = 0;
        for (int column = 0; column < columns; column++) {
            if (next > end) {
                throw malformed("it has [" + column + "] columns and not [" + columns + "]");
            }
            next = cell(line, next, end, tuple, column) + 1;
        }
        if (columns == 0 ? end > 0 : next <= end) {
            throw malformed("it has more than [" + columns + "] columns");
        }
        return tuple;
    }

    /** Reads the cell at {@code from}, and returns where it ends. */
    private static int cell(byte[] line, int from, int end, Tuple tuple, int column) {
        if (from + 2 <= end
                && line[from] == '\\'
                && line[from + 1] == 'N'
                && (from + 2 == end || line[from + 2] == '\t')) {
            tuple.set(column, Tuple.Cell.NULL);
            return from + 2;
        }
        int read = ByteSearch.tabOrBackslash(line, from, end);
        int write = read;
        while (read < end && line[read] != '\t') {
            byte next = line[read++];
            line[write++] = next == '\\' ? unescape(line[read++]) : next;
        }
        tuple.setText(column, from, write);
        return read;
    }

    private static byte unescape(byte letter) {
        return switch (letter) {
            case '\\' -> '\\';
            case 'b' -> '\b';
            case 'f' -> '\f';
            case 'n' -> '\n';
            case 'r' -> '\r';
            case 't' -> '\t';
            case 'v' -> 0x0B;
            default -> throw malformed("it has an unknown escape");
        };
    }

    private static Failure malformed(String why) {
        return Failure.fatal("a row of the snapshot is not valid COPY text: " + why
                + "; check that nothing between here and PostgreSQL alters the stream");
    }
}
