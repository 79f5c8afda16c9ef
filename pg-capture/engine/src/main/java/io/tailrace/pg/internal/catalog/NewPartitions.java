package io.tailrace.pg.internal.catalog;

import io.tailrace.pg.internal.connection.Sql;
import io.tailrace.pg.internal.protocol.Lsn;
import java.util.HashMap;
import java.util.Map;

/**
 * The partitions with rows that a read finds in a table, and that its {@link TableDefinition} lacks. If the read sent their
 * rows unnoted, they could be truncated or detached again with no sign that the topic has them.
 */
public final class NewPartitions {
    /** Measuring a file takes its lock, which CASE spares the known partitions. */
    private static final String FILES = """
            WITH RECURSIVE tree (oid) AS (SELECT ?::oid UNION SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = tree.oid)
            SELECT c.oid, relfilenode FROM tree JOIN pg_class c ON c.oid = tree.oid
            WHERE CASE WHEN relkind = 'r' AND c.oid <> ALL (?::oid[]) THEN pg_relation_size(c.oid) > 0 END
            """;

    private final KnownTables knownTables;
    private final long root;

    /** The file of each, by OID. */
    private final Map<Long, Long> files;

    private NewPartitions(KnownTables knownTables, long root, Map<Long, Long> files) {
        this.knownTables = knownTables;
        this.root = root;
        this.files = files;
    }

    /** Those that the reading transaction sees. */
    public static NewPartitions of(Sql sql, KnownTables knownTables, PublishedTable table) {
        TableDefinition definition = knownTables.definitionOf(table.oid());
        Map<Long, Long> files = new HashMap<>();
        if (table.partitioned() && definition.isFromCatalog()) {
            sql.query(
                            "list the partitions of [" + table.qualifiedName() + "]",
                            FILES,
                            row -> Map.entry(row.getLong(1), row.getLong(2)),
                            table.oid(),
                            Sql.array(definition.partitions().stream()
                                    .map(TableDefinition.Partition::oid)
                                    .toList()))
                    .forEach(file -> files.put(file.getKey(), file.getValue()));
        }
        return new NewPartitions(knownTables, table.oid(), files);
    }

    /** Whether the stream or a look at the catalog has by now noted each of them, with the rows that were read. */
    public boolean areNoted() {
        return files.entrySet().stream()
                .allMatch(file -> knownTables.definitionOf(root).partitions().stream()
                        .anyMatch(known -> known.oid() == file.getKey()
                                && (known.isOnlyStreamed() || known.fileNode() == file.getValue())));
    }

    /** Notes them, for a read that cannot wait for a look at the catalog. They were attached before {@code lsn}. */
    public void note(Lsn lsn) {
        files.forEach((oid, fileNode) ->
                knownTables.redefine(root, definition -> definition.withRowsOf(oid, fileNode, lsn.value() - 1)));
    }
}
