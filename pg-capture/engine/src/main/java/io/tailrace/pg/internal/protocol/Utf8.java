package io.tailrace.pg.internal.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** For a database whose encoding is SQL_ASCII, where nothing has checked that text is UTF-8. */
public final class Utf8 {
    private Utf8() {}

    /** Whether a cell has bytes that are not UTF-8. */
    public static boolean isMalformed(Tuple row, int column) {
        if (row.cell(column) != Tuple.Cell.TEXT) {
            return false;
        }
        int from = row.from(column);
        while (from < row.to(column) && row.bytes(column)[from] >= 0) {
            from++;
        }
        if (from == row.to(column)) {
            return false;
        }
        try {
            UTF_8.newDecoder().decode(ByteBuffer.wrap(row.bytes(column), from, row.to(column) - from));
            return false;
        } catch (CharacterCodingException e) {
            return true;
        }
    }

    /** The row with U+FFFD in place of such bytes. */
    public static @Nullable Tuple replacingMalformed(@Nullable Tuple row) {
        if (row == null || IntStream.range(0, row.size()).noneMatch(column -> isMalformed(row, column))) {
            return row;
        }
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        int[] bounds = new int[row.size() + 1];
        for (int column = 0; column < row.size(); column++) {
            bytes.writeBytes(row.text(column).getBytes(UTF_8));
            bounds[column + 1] = bytes.size();
        }
        Tuple copy = new Tuple(bytes.toByteArray(), row.size());
        for (int column = 0; column < row.size(); column++) {
            copy.setText(column, bounds[column], bounds[column + 1]);
            copy.set(column, row.cell(column));
        }
        return copy;
    }
}
