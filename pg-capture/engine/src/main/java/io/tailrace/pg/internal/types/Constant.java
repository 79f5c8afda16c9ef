package io.tailrace.pg.internal.types;

import java.io.IOException;

/** Writes one fixed JSON value. */
@FunctionalInterface
public interface Constant {
    void write(ValueOutput out) throws IOException;
}
