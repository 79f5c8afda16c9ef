package io.tailrace.pg.internal.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One row's cells, as ranges of the messages that carried them. Snapshot and stream both give this. */
public final class Tuple {
    /** What a cell holds. */
    public enum Cell {
        /** PostgreSQL's text for the value, in UTF-8. */
        TEXT,
        /** SQL NULL. */
        NULL,
        /** A value stored out of line (TOAST) that the update did not touch, and so did not log. */
        UNCHANGED,
        /** A column of an old row that is not part of the replica identity. */
        ABSENT
    }

    private final byte[] bytes;
    private final Cell[] cells;
    private final int[] bounds;

    /** Each cell's message, if some came in another one. */
    private byte @Nullable [][] messages;

    Tuple(byte[] bytes, int size) {
        this.bytes = bytes;
        this.cells = new Cell[size];
        this.bounds = new int[2 * size];
    }

    /** A row in which every cell is {@link Cell#UNCHANGED}. */
    public static Tuple unchanged(int size) {
        Tuple tuple = new Tuple(new byte[0], size);
        Arrays.fill(tuple.cells, Cell.UNCHANGED);
        return tuple;
    }

    void set(int column, Cell cell) {
        cells[column] = cell;
    }

    void setText(int column, int from, int to) {
        cells[column] = Cell.TEXT;
        bounds[2 * column] = from;
        bounds[2 * column + 1] = to;
    }

    /** Makes a cell that of another row, whose message it shares. */
    void share(int column, Tuple source, int place) {
        if (messages == null) {
            messages = new byte[size()][];
            Arrays.fill(messages, bytes);
        }
        messages[column] = source.bytes(place);
        setText(column, source.from(place), source.to(place));
        set(column, source.cell(place));
    }

    Tuple copy() {
        Tuple copy = new Tuple(bytes, size());
        System.arraycopy(bounds, 0, copy.bounds, 0, bounds.length);
        System.arraycopy(cells, 0, copy.cells, 0, cells.length);
        copy.messages = messages == null ? null : messages.clone();
        return copy;
    }

    public int size() {
        return cells.length;
    }

    public Cell cell(int column) {
        return cells[column];
    }

    /** Whether the cell has a value, if only NULL. */
    public boolean isKnown(int column) {
        return cells[column] == Cell.TEXT || cells[column] == Cell.NULL;
    }

    public boolean hasUnchanged() {
        for (Cell cell : cells) {
            if (cell == Cell.UNCHANGED) {
                return true;
            }
        }
        return false;
    }

    /** A cell's message, which {@link #from} and {@link #to} index. It is shared, not copied. */
    public byte[] bytes(int column) {
        return messages == null ? bytes : messages[column];
    }

    /** The length of all the messages that it keeps in memory. */
    public long heldBytes() {
        return messages == null
                ? bytes.length
                : Stream.concat(Stream.of(bytes), Stream.of(messages))
                        .distinct()
                        .mapToLong(message -> message.length)
                        .sum();
    }

    public int from(int column) {
        return bounds[2 * column];
    }

    public int to(int column) {
        return bounds[2 * column + 1];
    }

    /** A copy of a {@link Cell#TEXT} cell. */
    public String text(int column) {
        return new String(bytes(column), from(column), to(column) - from(column), UTF_8);
    }

    /** This row with each null as {@link Cell#ABSENT}. */
    public Tuple withNullsAbsent() {
        Tuple copy = copy();
        Arrays.setAll(copy.cells, column -> cells[column] == Cell.NULL ? Cell.ABSENT : cells[column]);
        return copy;
    }

    /** Whether this old row has only an unchanged identity, which the server sends when that is stored out of line. */
    public boolean onlyRepeatsKeyOf(Tuple newRow) {
        return Arrays.asList(cells).contains(Cell.ABSENT)
                && IntStream.range(0, size()).noneMatch(column -> differs(newRow, column));
    }

    /** Whether both rows have a value for the column, and the values differ. */
    public boolean differs(Tuple other, int column) {
        return isKnown(column)
                && other.isKnown(column)
                && (cell(column) != other.cell(column)
                        || !Arrays.equals(
                                bytes(column),
                                from(column),
                                to(column),
                                other.bytes(column),
                                other.from(column),
                                other.to(column)));
    }
}
