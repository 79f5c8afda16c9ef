package io.tailrace.pg.internal.event;

import com.fasterxml.jackson.core.SerializableString;
import io.tailrace.pg.internal.types.ColumnType;
import org.jspecify.annotations.Nullable;

/**
 * A column of a {@link Table}.
 *
 * @param index its place in a tuple
 * @param jsonName its name, encoded once
 * @param notNull whether the catalog says NOT NULL today, which an older change need not respect
 * @param defaultText the text of its default, if it is NOT NULL and that is a constant
 */
public record Column(
        int index,
        SerializableString jsonName,
        ColumnType type,
        boolean notNull,
        @Nullable String defaultText) {

    public String name() {
        return jsonName.getValue();
    }
}
