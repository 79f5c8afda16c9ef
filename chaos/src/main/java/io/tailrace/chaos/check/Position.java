package io.tailrace.chaos.check;

import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A {@code cdc.position} header.
 *
 * @param rank compares as text with that of another position in the stream
 */
record Position(String stream, String rank) {
    private static final Pattern HEADER = Pattern.compile("([^/]+)/([0-9a-f]{32})/(\\d{1,9})");

    static Optional<Position> parse(@Nullable String header) {
        Matcher parts = HEADER.matcher(Objects.toString(header));
        return parts.matches()
                ? Optional.of(new Position(
                        parts.group(1), parts.group(2) + "/%09d".formatted(Integer.parseInt(parts.group(3)))))
                : Optional.empty();
    }

    /** Whether this is above the highest rank of its stream within a scope, which it then becomes. */
    boolean advances(Map<String, String> highest, String scope) {
        String lineage = scope + " " + stream;
        if (rank.compareTo(highest.getOrDefault(lineage, "")) <= 0) {
            return false;
        }
        highest.put(lineage, rank);
        return true;
    }
}
