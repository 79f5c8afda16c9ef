package io.tailrace.pg.internal.protocol;

import java.io.ByteArrayOutputStream;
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
            bytes.write(source.bytes(), source.from(place), source.to(place) - source.from(place));
            ends[column] = bytes.size();
        }
        Tuple row = new Tuple(bytes.toByteArray(), places.length);
        for (int column = 0; column < places.length; column++) {
            row.setText(column, column == 0 ? 0 : ends[column - 1], ends[column]);
            row.set(column, cells[column]);
        }
        return row;
    }
}
