package io.tailrace.pg.internal.catalog;

import io.tailrace.pg.internal.config.CaptureConfig;
import io.tailrace.pg.internal.config.Key;
import io.tailrace.pg.internal.config.SourceConfig;
import io.tailrace.pg.internal.connection.Sql;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Finds the selected tables whose rows would not all arrive, for as long as the catalog stays as it is. */
final class PublicationCoverage {
    private final CaptureConfig config;
    private final Publication publication;
    private final Map<Long, UserTable> all;

    PublicationCoverage(CaptureConfig config, Publication publication, Map<Long, UserTable> all) {
        this.config = config;
        this.publication = publication;
        this.all = all;
    }

    /** The cause and the remedy, by the name of each such table. */
    Map<String, String> outOfStepCauses(List<PublishedTable> captured, WithheldTables withheld) {
        Map<String, String> causes = new TreeMap<>();
        if (expectsEverySelectedTable()) {
            List<UserTable> lacking = publication.lacking(all, captured);
            Set<Long> holders = UserTable.withAncestors(lacking);
            String cause =
                    "publication [" + config.source().publication() + "] lacks it, so its changes are not captured; ";
            PublicationPlan plan = new PublicationPlan(config, publication, all);
            Set<Long> listable = new HashSet<>();
            for (PublishedTable table : publication.wanted(all)) {
                if (holders.contains(table.oid()) && publication.captures(table)) {
                    listable.add(table.oid());
                    if (!withheld.isDetached(table)) {
                        causes.put(
                                table.qualifiedName(),
                                (withheld.has(table) ? withheld.explain(table) : cause)
                                        + (publication.hasFilteredParent(table)
                                                ? "add its parent's row filter to this, and "
                                                : "")
                                        + "have its owner run: "
                                        + plan.sqlToPublish(List.of(table)));
                    }
                }
            }
            lacking.stream()
                    .filter(found -> !found.isUnder(listable))
                    .forEach(found -> causes.put(found.table().qualifiedName(), cause + remedy(List.of(found))));
        }
        publication
                .namedButUnlogged()
                .forEach(table -> causes.put(
                        table.qualifiedName(),
                        "it is UNLOGGED, so its changes are not in the WAL; take it out of " + Key.TABLE_INCLUDE
                                + ", or have its owner run: ALTER TABLE " + table.sqlName() + " SET LOGGED;"));
        publication.children().values().stream()
                .filter(child -> !child.logged())
                .forEach(child -> causes.put(
                        child.qualifiedName(),
                        "it is UNLOGGED or foreign, so its changes are not in the WAL; make it a logged table, or add its parent to "
                                + Key.ACCEPTED));
        return causes;
    }

    /** The same for each table that is in the wrong one of Tailrace's two publications, as when the role may not move it. */
    Map<String, String> misplaced(Publication.Header header, List<Publication.Member> members) {
        Map<String, String> misplaced = new TreeMap<>();
        if (!header.isManaged() || header.allTables()) {
            return misplaced;
        }
        PublicationPlan plan = new PublicationPlan(config, publication, all);
        for (Publication.Member member : members) {
            PublishedTable table = member.table();
            if (member.forInserts() && !plan.lacksReplicaIdentity(table)) {
                misplaced.put(
                        table.qualifiedName(),
                        "it has a replica identity, but only its inserts are published; "
                                + (publication.hasColumnListOrRowFilter(table.oid())
                                        ? "add its column list and row filter to this, and "
                                        : "")
                                + "have its owner run: "
                                + plan.sqlToPublish(List.of(table)));
            } else if (!member.forInserts() && plan.lacksReplicaIdentity(table)) {
                misplaced.put(
                        table.qualifiedName(),
                        "PostgreSQL refuses its updates and deletes, since they are published and it, or a partition, has no replica identity; give it a primary key, or run: "
                                + plan.identity(table));
            }
        }
        return misplaced;
    }

    /** With no include list, a publication that is left as it is says by itself what is captured. */
    private boolean expectsEverySelectedTable() {
        return config.source().autocreate() != SourceConfig.Autocreate.NO_TABLES
                && (config.selection().hasIncludeList()
                        || publication
                                .find()
                                .filter(publication::followsSelection)
                                .isPresent());
    }

    /** What makes the changes of these tables arrive. */
    String remedy(List<UserTable> lacking) {
        String publish = "have its owner run: "
                + new PublicationPlan(config, publication, all)
                        .sqlToPublish(lacking.stream().map(UserTable::table).toList());
        if (lacking.stream().allMatch(found -> found.ancestors().isEmpty())) {
            return publish;
        }
        return "a partition's changes carry its own name, or its root's after ALTER PUBLICATION "
                + Sql.identifier(config.source().publication())
                + " SET (publish_via_partition_root = true) on PostgreSQL 13 or later, and the include list must"
                + " match that name; if they are not published at all, " + publish;
    }
}
