package io.tailrace.pg.connect.internal.source;

import io.tailrace.core.Position;
import io.tailrace.pg.internal.failure.Failure;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What has gone beyond an offset's position: the first {@code sent} of the {@code count} records of a change, or the
 * record that begins a transaction, which shares the position before it.
 */
record SplitChange(Position position, int sent, int count) {
    private static final Pattern TEXT = Pattern.compile("(\\p{XDigit}{16})(\\p{XDigit}{16})/(\\d{1,9})/(\\d{1,9})");

    static SplitChange parse(String text) {
        Matcher parts = TEXT.matcher(text);
        if (!parts.matches() || Integer.parseInt(parts.group(3)) > Integer.parseInt(parts.group(4))) {
            throw Failure.fatal("the offset's [split] is [" + text + "], which is damaged; remove that field");
        }
        return new SplitChange(
                new Position(
                        HexFormat.fromHexDigitsToLong(parts.group(1)), HexFormat.fromHexDigitsToLong(parts.group(2))),
                Integer.parseInt(parts.group(3)),
                Integer.parseInt(parts.group(4)));
    }

    /** Whether an offset at {@code reached} does not yet say as much. */
    boolean addsTo(Position reached) {
        return position.isAfter(reached) || (position.equals(reached) && position.ordinal() == 0);
    }

    @Override
    public String toString() {
        return position + "/" + sent + "/" + count;
    }
}
