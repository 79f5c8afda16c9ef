package io.tailrace.pg.internal.catalog;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.internal.Failure;
import io.tailrace.pg.internal.config.Key;
import io.tailrace.pg.internal.config.MaskRules;
import io.tailrace.pg.internal.event.Column;
import io.tailrace.pg.internal.types.ColumnType;
import io.tailrace.pg.internal.types.Mask;
import io.tailrace.pg.internal.types.PgType;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Puts a table's masks on its columns, where every format, snapshot and handler meets them. */
final class MaskedColumns {
    private static final Set<String> TEXT = Set.of("text", "varchar", "bpchar", "char", "name", "citext");
    private static final Set<String> DOCUMENTS = Set.of("json", "jsonb", "xml");

    /** What a type modifier adds to the length of a {@code varchar} or {@code char}. */
    private static final int HEADER_BYTES = 4;

    private final MaskRules rules;
    private final String table;
    private final Map<String, Set<String>> names;
    private final Function<Column, PgType.Domain> types;
    private final Consumer<String> warnings;

    /** {@code names} has what rules know each column by. {@code types} gives a column's type with its modifier, which is all that a domain is. */
    MaskedColumns(
            MaskRules rules,
            String table,
            Map<String, Set<String>> names,
            Function<Column, PgType.Domain> types,
            Consumer<String> warnings) {
        this.rules = rules;
        this.table = table;
        this.names = names;
        this.types = types;
        this.warnings = warnings;
    }

    /** The column as rows show it. */
    Column inRow(Column column) {
        MaskRules.Rule rule = ruleOf(column);
        if (rule == null) {
            return column;
        }
        PgType.Domain type = innermost(types.apply(column));
        int length = type.modifier() < HEADER_BYTES ? Integer.MAX_VALUE : type.modifier() - HEADER_BYTES;
        if (!(rule.mask() instanceof Mask.Truncation truncation)) {
            return hidden(column, rule, length);
        }
        String name = nameOf(type);
        if (name.equals("bytea")) {
            return column.masked(truncation.ofBytes(column.type()), truncation.textOfBytes(), false);
        }
        if (isText(type) || DOCUMENTS.contains(name)) {
            return length <= truncation.length() ? column : masked(column, truncation, length);
        }
        if (rule.patterns().stream()
                .anyMatch(pattern ->
                        requireNonNull(names.get(column.name())).stream().anyMatch(pattern::namesColumn))) {
            throw Failure.fatal(subject(column, rule)
                    + ", which is neither text nor bytea and cannot be cut short; leave it out with "
                    + Key.COLUMN_EXCLUDE + ", or narrow the pattern to send it as it is");
        }
        warnings.accept(subject(column, rule) + ", which is neither text nor bytea, and so is sent whole");
        return column;
    }

    /** The column as keys show it. Keys that became equal would replace each other's rows, so none is cut short. */
    Column inKey(Column column) {
        MaskRules.Rule rule = ruleOf(column);
        if (rule == null || rule.mask() instanceof Mask.Truncation) {
            return column;
        }
        if (rule.mask() instanceof Mask.Asterisks) {
            throw Failure.fatal(subject(column, rule) + ", which is in the table's key, so keys would either show it or"
                    + " be equal; hash it with [column.mask.hash.v2.*], or choose another key with " + Key.KEY_COLUMNS);
        }
        return hidden(column, rule, Integer.MAX_VALUE);
    }

    private MaskRules.@Nullable Rule ruleOf(Column column) {
        return rules.of(requireNonNull(names.get(column.name()))).orElse(null);
    }

    private Column hidden(Column column, MaskRules.Rule rule, int length) {
        if (!isText(innermost(types.apply(column)))) {
            throw Failure.fatal(subject(column, rule) + ", which is not text and cannot be masked; leave it out with "
                    + Key.COLUMN_EXCLUDE + ", or narrow the pattern to send it as it is");
        }
        return masked(column, rule.mask(), length);
    }

    private static Column masked(Column column, Mask mask, int length) {
        ColumnType type = mask.ofText(column.type(), length);
        return column.masked(type, type.plain(), mask instanceof Mask.Asterisks);
    }

    private String subject(Column column, MaskRules.Rule rule) {
        return "[" + rule.key() + "] matches column [" + table + '.' + column.name() + "]";
    }

    private static PgType.Domain innermost(PgType.Domain type) {
        return type.base() instanceof PgType.Domain inner ? innermost(inner) : type;
    }

    private static boolean isText(PgType.Domain type) {
        return type.base() instanceof PgType.Enumeration || TEXT.contains(nameOf(type));
    }

    private static String nameOf(PgType.Domain type) {
        return type.base() instanceof PgType.Base base ? base.name() : "";
    }
}
