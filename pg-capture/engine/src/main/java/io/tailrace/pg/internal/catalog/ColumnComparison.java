package io.tailrace.pg.internal.catalog;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** The part of a {@link Migration} that finds the columns whose values in the topic may be out of date. */
final class ColumnComparison {
    private final TableDefinition before;
    private final CatalogTable now;
    private final Migration.Context context;
    private final List<TableDefinition.Column> earlier;
    private final boolean summaryDiffers;

    /** {@code inKey} says that the topic may have rows under keys that the table no longer has. */
    record Change(String cause, boolean inKey) {}

    ColumnComparison(TableDefinition before, CatalogTable now, Migration.Context context) {
        this.before = before;
        this.now = now;
        this.context = context;
        Optional<TableDefinition.Column> summary = before.summary();
        List<TableDefinition.Column> summarized = now.columns().stream()
                .filter(column -> summary.isPresent() && column.number() <= before.lastNumber())
                .filter(column -> before.columns().stream().noneMatch(was -> was.number() == column.number()))
                .map(CatalogTable.Column::remembered)
                .toList();
        this.summaryDiffers = summary.isPresent() && !summary.get().equals(TableDefinition.summaryOf(summarized));
        this.earlier = Stream.concat(before.columns().stream().filter(was -> was.number() > 0), summarized.stream())
                .toList();
    }

    /** Whether ALTER TABLE has touched any column, which it does when it rewrites the table for that column's sake. */
    boolean isAnyAltered() {
        return summaryDiffers || now.columns().stream().anyMatch(this::isAltered);
    }

    /**
     * What has changed, if the table has rows.
     *
     * @param hasNewFile whether anything has given the table or a partition a new file
     * @param rewritten whether that seems to have been ALTER TABLE
     * @param rewriters the transactions that gave it or a partition a new file, and put rows in that
     */
    List<Change> changes(boolean hasNewFile, boolean rewritten, Set<Long> rewriters) {
        List<Change> changes = new ArrayList<>();
        if (summaryDiffers) {
            changes.add(new Change("its columns were altered while the connector was stopped", false));
        }
        List<String> vanished = vanishedNames();
        if (!vanished.isEmpty() && now.columns().stream().anyMatch(column -> column.isSent() && isAltered(column))) {
            changes.add(new Change("columns " + vanished + " may have been renamed", false));
        }
        for (CatalogTable.Column column : now.columns()) {
            if (column.isSent()) {
                Optional<TableDefinition.Column> was = earlier(column.number());
                (was.isPresent() ? changeOf(was.get(), column, rewritten) : changeOfNew(column, hasNewFile))
                        .or(() -> hasLostSentType(column)
                                ? Optional.of("was sent with a type or a label that it no longer has")
                                : Optional.empty())
                        .ifPresent(what -> changes.add(new Change(
                                "column [" + column.name() + "] " + what, isInEarlierKeys(column, rewriters))));
            }
        }
        return changes;
    }

    /** Whether the topic may have keys with other values of this column, or of one whose place it has taken. */
    private boolean isInEarlierKeys(CatalogTable.Column column, Set<Long> rewriters) {
        // The stream may already have shown the key under its new names.
        boolean inKey = context.key().contains(column.name());
        return earlier(column.number())
                .map(was -> inKey || context.key().contains(was.name()))
                .orElseGet(() -> inKey
                        && (mayReplaceAnother(column)
                                || hasLostSentType(column)
                                || rewriters.contains(column.version())));
    }

    /** Whether the stream has had a change whose key had another type or label than at the earlier reading. */
    boolean wasSentWithOtherKeyType() {
        return sentTypes().anyMatch(sent -> context.key().contains(sent.column()));
    }

    private boolean hasLostSentType(CatalogTable.Column column) {
        return sentTypes().anyMatch(sent -> sent.column().equals(column.name()) && !column.has(sent.hash()));
    }

    /** Those of {@link TableDefinition#otherTypes} that were sent before the later reading. */
    private Stream<TableDefinition.SentType> sentTypes() {
        return before.otherTypes().entrySet().stream()
                .filter(other -> other.getValue() < context.walEnd())
                .map(Map.Entry::getKey);
    }

    private Optional<String> changeOf(TableDefinition.Column was, CatalogTable.Column column, boolean rewritten) {
        if (!was.isSent()) {
            return Optional.of("was left out until now");
        } else if (!was.name().equals(column.name())) {
            return Optional.of("was renamed");
        } else if (was.encoding() != column.encoding()) {
            return Optional.of("has another type or mask");
        } else if (was.labelsHash() != column.hashOfLabelsUpTo(was.lastLabel())) {
            return Optional.of("has an enum in which a label was renamed");
        }
        return rewritten && isAltered(column) ? Optional.of("was rewritten") : Optional.empty();
    }

    private Optional<String> changeOfNew(CatalogTable.Column column, boolean hasNewFile) {
        // Any rewrite, even VACUUM FULL, stores a default in the old rows and removes the sign of it.
        if (column.fillsOldRows() || hasNewFile) {
            return Optional.of("was added with values");
        }
        if (column.hasAlteredComposite() && before.otherNames().containsKey(column.name())) {
            return Optional.of("has a composite type that was altered");
        }
        return mayReplaceAnother(column) ? Optional.of("may have taken the name of an earlier one") : Optional.empty();
    }

    /** Whether a new column has, or had for a time, a name under which the topic has another column's values. */
    private boolean mayReplaceAnother(CatalogTable.Column column) {
        List<String> dropped = earlier.stream()
                .filter(was ->
                        was.isSent() && now.columns().stream().noneMatch(other -> other.number() == was.number()))
                .map(TableDefinition.Column::name)
                .toList();
        // Adding a column updates the table's own row in the catalog, and renaming one does not.
        if (dropped.contains(column.name())
                || (!dropped.isEmpty() && column.version() != now.root().version())) {
            return true;
        }
        Long streamedAt = before.otherNames().get(column.name());
        // A number that neither reading has belongs to a column that came and went in between.
        long added = now.columns().stream()
                .filter(other -> other.number() > before.lastNumber() && other.number() <= column.number())
                .count();
        return streamedAt != null && (streamedAt == 0 || column.number() > before.lastNumber() + added);
    }

    /** The names under which the stream has sent values, and which neither reading of the catalog has. */
    private List<String> vanishedNames() {
        return before.otherNames().entrySet().stream()
                .filter(other -> other.getValue() > 0 && other.getValue() < context.walEnd())
                .map(Map.Entry::getKey)
                .filter(name ->
                        now.columns().stream().noneMatch(column -> column.name().equals(name)))
                .toList();
    }

    private boolean isAltered(CatalogTable.Column column) {
        return earlier(column.number())
                .filter(was -> was.version() == column.version())
                .isEmpty();
    }

    private Optional<TableDefinition.Column> earlier(int number) {
        return earlier.stream().filter(column -> column.number() == number).findFirst();
    }

    /** The next {@link TableDefinition#otherNames}. A table that is read again is left with only its present columns. */
    Map<String, Long> nextOtherNames(boolean readAgain) {
        Map<String, Long> others = new HashMap<>();
        if (!readAgain) {
            earlier.stream().filter(was -> was.isSent()).forEach(was -> others.put(was.name(), 0L));
            before.otherNames().keySet().forEach(name -> others.put(name, 0L));
        }
        before.otherNames().forEach((name, streamedAt) -> {
            if (streamedAt >= context.walEnd()) {
                others.put(name, streamedAt);
            }
        });
        now.columns().forEach(column -> others.remove(column.name()));
        return others;
    }

    /** The next {@link TableDefinition#otherTypes}, which are those that the next reading must judge. */
    Map<TableDefinition.SentType, Long> nextOtherTypes() {
        Map<TableDefinition.SentType, Long> others = new HashMap<>(before.otherTypes());
        sentTypes().forEach(others::remove);
        return others;
    }
}
