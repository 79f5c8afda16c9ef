package io.tailrace.pg.internal.catalog;

import static java.util.stream.Collectors.partitioningBy;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What is remembered of a captured table in order to notice a migration that changes its rows with nothing in the WAL.
 *
 * @param columns its columns
 * @param lastNumber the highest number that a column of it has had
 * @param otherNames the other columns that its topic has. Each has the LSN of the commit at which the
 *     stream first showed it, or 0 once it is known to be gone.
 * @param otherTypes the types and labels that the stream has sent, and that {@code columns} may lack. Each has the LSN of the
 *     commit at which the stream first showed it.
 * @param partitions the table itself, and then its partitions at any depth
 * @param truncate the last TRUNCATE of the whole table that was streamed, until a comparison has allowed for it
 */
record TableDefinition(
        List<Column> columns,
        int lastNumber,
        Map<String, Long> otherNames,
        Map<SentType, Long> otherTypes,
        List<Partition> partitions,
        Truncate truncate) {
    static final TableDefinition UNKNOWN =
            new TableDefinition(List.of(), 0, Map.of(), Map.of(), List.of(), Truncate.NONE);

    /**
     * A column.
     *
     * @param number its {@code attnum}
     * @param encoding a hash of what decides how its values are written, or 0 if they are not sent
     * @param typeAndLabels see {@link TypeHashes#withLabels}
     * @param version the {@code xmin} of its row in the catalog
     * @param lastLabel the OID of the newest label of its enum, or 0
     * @param labelsHash a hash of the labels up to that one
     */
    record Column(
            int number, String name, int encoding, int typeAndLabels, long version, long lastLabel, int labelsHash) {
        boolean isSent() {
            return encoding != 0;
        }
    }

    /**
     * A table or a partition.
     *
     * @param fileNode its {@code relfilenode}, which a TRUNCATE or a rewrite replaces. It is 0 if it has no storage.
     * @param attachment the {@code xmin} of the row that makes it a partition
     * @param hasSentRows whether the topic may have rows of it
     * @param streamedAt if only the stream or a snapshot has shown it so far, the LSN of that commit, and otherwise 0
     */
    record Partition(long oid, long fileNode, long attachment, boolean hasSentRows, long streamedAt) {
        static final long UNKNOWN_ATTACHMENT = -1;

        boolean isOnlyStreamed() {
            return streamedAt != 0;
        }

        Partition withSentRows(boolean sent) {
            return new Partition(oid, fileNode, attachment, sent, streamedAt);
        }
    }

    /** A column, and the hash of a type or of an enum's label that it was sent with. */
    record SentType(String column, int hash) {}

    record Truncate(long xid, long commitLsn) {
        static final Truncate NONE = new Truncate(0, 0);
    }

    /** False while it has only what the stream has shown of a new table. */
    boolean isFromCatalog() {
        return !partitions.stream().allMatch(Partition::isOnlyStreamed);
    }

    /** This definition with one {@link #summaryOf summary} in place of the columns outside the key. */
    TableDefinition summarized(List<String> key) {
        if (summary().isPresent() || !isFromCatalog()) {
            return this;
        }
        Map<Boolean, List<Column>> inKey =
                columns.stream().collect(partitioningBy(column -> key.contains(column.name)));
        List<Column> kept = new ArrayList<>(inKey.getOrDefault(true, List.of()));
        kept.add(summaryOf(inKey.getOrDefault(false, List.of())));
        return new TableDefinition(kept, lastNumber, otherNames, otherTypes, partitions, truncate);
    }

    /** A column with the number 0, which shows only whether any of these columns has changed. */
    static Column summaryOf(List<Column> some) {
        int hash = some.stream()
                .map(column ->
                        Objects.hash(column.number, column.name, column.encoding, column.version, column.labelsHash))
                .toList()
                .hashCode();
        return new Column(0, "", hash, 0, 0, 0, 0);
    }

    boolean hasColumn(int number, String name) {
        return columns.stream().anyMatch(column -> column.number == number && column.name.equals(name));
    }

    /** Whether the column of this number is known to have been dropped. */
    boolean hasLostColumn(int number) {
        return number <= lastNumber
                && summary().isEmpty()
                && columns.stream().noneMatch(column -> column.number == number);
    }

    Optional<Column> summary() {
        return columns.stream().filter(column -> column.number == 0).findFirst();
    }

    /** Notes that the topic gets rows of this partition. The file and the LSN count only if it is not yet known. */
    TableDefinition withRowsOf(long oid, long fileNode, long commitLsn) {
        Stream<Partition> all = partitions.stream().anyMatch(partition -> partition.oid == oid)
                ? partitions.stream().map(partition -> partition.oid == oid ? partition.withSentRows(true) : partition)
                : Stream.concat(partitions.stream(), Stream.of(new Partition(oid, fileNode, 0, true, commitLsn)));
        return new TableDefinition(columns, lastNumber, otherNames, otherTypes, all.toList(), truncate);
    }

    /** For an upgraded cluster, which keeps its files and columns, but in which every partition was attached anew. */
    TableDefinition withUnknownAttachments() {
        List<Partition> upgraded = partitions.stream()
                .map(was -> new Partition(
                        was.oid, was.fileNode, Partition.UNKNOWN_ATTACHMENT, was.hasSentRows, was.streamedAt))
                .toList();
        return new TableDefinition(columns, lastNumber, otherNames, otherTypes, upgraded, Truncate.NONE);
    }

    /** Notes that the stream has rows with these columns. */
    TableDefinition withColumns(List<String> names, long commitLsn) {
        Map<String, Long> others = new HashMap<>(otherNames);
        names.stream()
                .filter(name -> summary().isEmpty() && columns.stream().noneMatch(column -> column.name.equals(name)))
                .forEach(name -> others.putIfAbsent(name, commitLsn));
        return new TableDefinition(columns, lastNumber, others, otherTypes, partitions, truncate);
    }

    /** Notes that the stream has sent a type or a label, unless its column is known with just these {@code typeAndLabels}. */
    TableDefinition with(SentType sent, int typeAndLabels, long commitLsn) {
        if (summary().isPresent()
                || otherTypes.containsKey(sent)
                || columns.stream()
                        .anyMatch(column -> column.typeAndLabels == typeAndLabels && column.name.equals(sent.column))) {
            return this;
        }
        Map<SentType, Long> others = new HashMap<>(otherTypes);
        others.put(sent, commitLsn);
        return new TableDefinition(columns, lastNumber, otherNames, others, partitions, truncate);
    }

    /** Notes that the stream has a TRUNCATE of the whole table, after which the topic has no partition's rows. */
    TableDefinition with(Truncate last) {
        return new TableDefinition(
                columns,
                lastNumber,
                otherNames,
                otherTypes,
                partitions.stream()
                        .map(partition -> partition.withSentRows(false))
                        .toList(),
                last);
    }
}
