package io.tailrace.pg.internal.catalog;

import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * A captured table as the catalog had it at one moment, to be compared with its {@link TableDefinition}.
 *
 * @param partitions the table itself, and then its partitions, each after the one that it belongs to
 */
record CatalogTable(List<Column> columns, List<Partition> partitions) {
    /**
     * A column, with the fields of {@link TableDefinition.Column}.
     *
     * @param typeHash see {@link TypeHashes#ofType}
     * @param labels the labels of its enum by OID
     * @param fillsOldRows whether rows that are older than the column read its default
     * @param hasAlteredComposite whether a composite type in it has been altered since the last reading
     */
    record Column(
            int number,
            String name,
            int encoding,
            int typeHash,
            long version,
            SortedMap<Long, String> labels,
            boolean fillsOldRows,
            boolean hasAlteredComposite) {
        boolean isSent() {
            return encoding != 0;
        }

        int hashOfLabelsUpTo(long lastLabel) {
            return List.copyOf(labels.headMap(lastLabel + 1).values()).hashCode();
        }

        /** Whether this is the hash of its type, or of one of its labels. */
        boolean has(int hash) {
            return hash == typeHash || labels.values().stream().anyMatch(label -> TypeHashes.ofLabel(label) == hash);
        }

        TableDefinition.Column remembered() {
            long lastLabel = labels.isEmpty() ? 0 : labels.lastKey();
            return new TableDefinition.Column(
                    number,
                    name,
                    encoding,
                    TypeHashes.withLabels(typeHash, labels.values()),
                    version,
                    lastLabel,
                    hashOfLabelsUpTo(lastLabel));
        }
    }

    /**
     * A table or a partition, with the fields of {@link TableDefinition.Partition}.
     *
     * @param parent the OID of the table that it is a partition of, or 0 for the captured table
     * @param lastColumn the highest number that a column of it has had
     * @param version the {@code xmin} of its row in the catalog
     * @param creation the transaction that created it
     * @param logged false for an unlogged or a foreign table
     * @param attached whether it may have been a table of its own before it became a partition
     * @param hasPages whether the server's last count found it not to be empty
     * @param emptiedByDeletes whether that count was 0, and the statistics show a delete for every insert
     */
    record Partition(
            PublishedTable table,
            long parent,
            int lastColumn,
            long fileNode,
            long attachment,
            long version,
            long creation,
            boolean logged,
            boolean attached,
            boolean hasPages,
            boolean emptiedByDeletes) {
        long oid() {
            return table.oid();
        }

        boolean hasStorage() {
            return fileNode != 0;
        }

        TableDefinition.Partition remembered(boolean hasSentRows) {
            return new TableDefinition.Partition(oid(), fileNode, attachment, hasSentRows || hasPages, 0);
        }
    }

    Partition root() {
        return partitions.get(0);
    }

    String name() {
        return root().table.qualifiedName();
    }

    /** The definition of a table that is seen for the first time. */
    TableDefinition firstDefinition(Predicate<Partition> hasRows) {
        return new TableDefinition(
                columns.stream().map(Column::remembered).toList(),
                root().lastColumn,
                Map.of(),
                Map.of(),
                partitions.stream()
                        .map(partition -> partition.remembered(hasRows.test(partition)))
                        .toList(),
                TableDefinition.Truncate.NONE);
    }

    /** The definition that it would have had when it was created, with what the stream has shown of it since. */
    TableDefinition definitionAtCreation(TableDefinition streamed) {
        long oid = root().oid();
        return new TableDefinition(
                columns.stream()
                        .filter(this::isOriginal)
                        .map(Column::remembered)
                        .toList(),
                columns.stream()
                        .filter(this::isOriginal)
                        .mapToInt(Column::number)
                        .max()
                        .orElse(0),
                streamed.otherNames(),
                streamed.otherTypes(),
                Stream.concat(
                                Stream.of(
                                        new TableDefinition.Partition(oid, root().hasStorage() ? oid : 0, 0, true, 0)),
                                streamed.partitions().stream())
                        .toList(),
                streamed.truncate());
    }

    /** Whether a column is as it was when the table was created. */
    boolean isOriginal(Column column) {
        return column.version == root().creation && !column.fillsOldRows && !column.hasAlteredComposite;
    }

    /** The tables that could be read, by OID, and what held when they were. */
    record Reading(Map<Long, CatalogTable> tables, long oldestRunningXid, long walEnd) {}
}
