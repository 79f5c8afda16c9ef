package io.tailrace.pg.internal.types;

import static java.nio.charset.StandardCharsets.UTF_8;

/** Turns PostgreSQL's text for a value into a Java object that shares nothing with it. */
@FunctionalInterface
public interface ValueReader {
    /** The text as a string. */
    ValueReader TEXT = (text, from, to) -> new String(text, from, to - from, UTF_8);

    /** Reads the value in {@code text[from, to)}. */
    Object read(byte[] text, int from, int to);
}
