package io.tailrace.pg.internal.catalog;

import java.util.Collection;
import java.util.Objects;
import java.util.Set;

/** Hashes by which a column's type in the stream is compared with its type in the catalog. They are stored. */
final class TypeHashes {
    private static final long TEXT = 25;
    private static final long VARCHAR = 1043;
    private static final long NUMERIC = 1700;

    private TypeHashes() {}

    /** A longer limit on text, or more digits before the decimal point, changes no value and so no hash. */
    static int ofType(long oid, int modifier) {
        if (oid == TEXT || oid == VARCHAR) {
            return Objects.hash(TEXT, 0);
        }
        return Objects.hash(oid, oid == NUMERIC && modifier >= 0 ? modifier & 0xffff : modifier);
    }

    static int ofLabel(String label) {
        return label.hashCode();
    }

    /** For a type with all the labels of its enum, in any order. */
    static int withLabels(int typeHash, Collection<String> labels) {
        return Objects.hash(typeHash, Set.copyOf(labels).stream().sorted().toList());
    }
}
