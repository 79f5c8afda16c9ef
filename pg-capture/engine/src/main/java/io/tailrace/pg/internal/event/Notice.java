package io.tailrace.pg.internal.event;

import io.tailrace.core.Operation;
import io.tailrace.core.Row;
import org.jspecify.annotations.Nullable;

/** An event that is not about a row. */
public non-sealed interface Notice extends Event {
    @Override
    default Operation operation() {
        return Operation.INSERT;
    }

    @Override
    default @Nullable Row key() {
        return null;
    }

    @Override
    default @Nullable Row before() {
        return null;
    }

    @Override
    default @Nullable Row after() {
        return null;
    }
}
