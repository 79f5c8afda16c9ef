package io.tailrace.pg.internal.types;

import java.util.List;

/** A type as the catalog describes it. */
public sealed interface PgType {
    /** A type that is known only by its text. */
    PgType OPAQUE = new Base("");

    /** A built-in type, or one from an extension that has a mapping. */
    record Base(String name) implements PgType {}

    /** An enum, with its labels in order. */
    record Enumeration(List<String> labels) implements PgType {}

    /** A domain, whose {@code modifier} is the length or precision that it gives its base type. */
    record Domain(PgType base, int modifier) implements PgType {}

    /** An array, whose text has {@code delimiter} between elements. */
    record Array(PgType element, char delimiter) implements PgType {}
}
