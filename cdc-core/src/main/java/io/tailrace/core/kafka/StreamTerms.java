package io.tailrace.core.kafka;

import io.tailrace.core.ChangeEvent;
import io.tailrace.core.Position;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * How a {@link TransactionalPool} keeps one stream.
 *
 * @param key names the stored position. Of all that open a stream under one key, only the latest can commit.
 * @param floor a stored position at or before this one tells the source nothing, and causes no rewind
 * @param note gives {@link StoredPosition#note} for a position. It runs on the pool's thread and must not block.
 * @param opensGroup whether an event, and all after it until the next mark, should become visible together. They do if
 *     their records fit in {@link TransactionalPool#groupLimitBytes}.
 * @param <E> the source's event type
 */
public record StreamTerms<E extends ChangeEvent>(
        String key, Position floor, Function<Position, String> note, Predicate<? super E> opensGroup) {

    /** A stream that needs only its position in order to resume, and whose events stand alone. */
    public static <E extends ChangeEvent> StreamTerms<E> of(String key) {
        return new StreamTerms<>(key, Position.ZERO, position -> "", event -> false);
    }
}
