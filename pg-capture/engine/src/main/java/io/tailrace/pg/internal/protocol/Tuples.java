package io.tailrace.pg.internal.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.ByteArrayOutputStream;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Makes a row of the cells of others. */
public final class Tuples {
    private Tuples() {}

    /**
     * A row as a change leaves it.
     *
     * @param earlier the row before, in the result's layout, which has the values that the change did not send
     * @param places for each cell of the result, its place in {@code change}
     * @return null if neither has some value
     */
    public static @Nullable Tuple updated(@Nullable Tuple earlier, Tuple change, int[] places) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        Tuple.Cell[] cells = new Tuple.Cell[places.length];
        int[] ends = new int[places.length];
        for (int column = 0; column < places.length; column++) {
            boolean sent = change.isKnown(places[column]);
            Tuple source = sent ? change : earlier;
            if (source == null) {
                return null;
            }
            int place = sent ? places[column] : column;
            cells[column] = source.cell(place);
            bytes.write(source.bytes(place), source.from(place), source.to(place) - source.from(place));
            ends[column] = bytes.size();
        }
        Tuple row = new Tuple(bytes.toByteArray(), places.length);
        for (int column = 0; column < places.length; column++) {
            row.setText(column, column == 0 ? 0 : ends[column - 1], ends[column]);
            row.set(column, cells[column]);
        }
        return row;
    }

    /**
     * A row with values in the place of its unchanged cells.
     *
     * @param places for each cell of the row, its place in {@code values}, or -1 if it is to stay as it is
     */
    public static Tuple filled(Tuple row, Tuple values, int[] places) {
        Tuple result = row.copy();
        for (int column = 0; column < row.size(); column++) {
            if (places[column] >= 0 && row.cell(column) == Tuple.Cell.UNCHANGED) {
                result.share(column, values, places[column]);
            }
        }
        return result;
    }

    /** A row with these texts or nulls, by their places. Every other cell is {@code rest}, which must not be text. */
    public static Tuple of(int width, Tuple.Cell rest, Map<Integer, @Nullable String> values) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        int[] ends = new int[width];
        for (int column = 0; column < width; column++) {
            bytes.writeBytes(requireNonNullElse(values.get(column), "").getBytes(UTF_8));
            ends[column] = bytes.size();
        }
        Tuple row = new Tuple(bytes.toByteArray(), width);
        for (int column = 0; column < width; column++) {
            if (values.get(column) != null) {
                row.setText(column, column == 0 ? 0 : ends[column - 1], ends[column]);
            } else {
                row.set(column, values.containsKey(column) ? Tuple.Cell.NULL : rest);
            }
        }
        return row;
    }
}
