package io.tailrace.pg.internal.check;

import io.tailrace.pg.internal.catalog.KnownTables;
import io.tailrace.pg.internal.catalog.Preconditions;
import io.tailrace.pg.internal.catalog.Publication;
import io.tailrace.pg.internal.catalog.PublicationChange;
import io.tailrace.pg.internal.catalog.PublicationSetup;
import io.tailrace.pg.internal.catalog.PublishedTable;
import io.tailrace.pg.internal.catalog.ReplicaIdentitySetup;
import io.tailrace.pg.internal.catalog.Slot;
import io.tailrace.pg.internal.catalog.TableCatalog;
import io.tailrace.pg.internal.check.CheckFindings.Level;
import io.tailrace.pg.internal.config.CaptureConfig;
import io.tailrace.pg.internal.connection.Sql;
import io.tailrace.pg.internal.event.OutOfStepTable;
import io.tailrace.pg.spi.SnapshotPolicy.Occasion;
import java.util.List;
import java.util.Optional;

/** Checks the publication as a start would leave it, and what capture needs of its tables. */
final class TablesCheck {
    private static final String PUBLICATION = "publication";
    private static final String OUT_OF_STEP = "out of step";

    private final Sql sql;
    private final CaptureConfig config;
    private final KnownTables knownTables;
    private final CheckFindings findings;
    private final PublicationSetup setup;

    TablesCheck(Sql sql, CaptureConfig config, KnownTables knownTables, CheckFindings findings) {
        this.knownTables = knownTables;
        this.sql = sql;
        this.config = config;
        this.findings = findings;
        this.setup = new PublicationSetup(sql, config, findings.warnings(PUBLICATION));
    }

    /** Returns the tables that would be captured under their own names. */
    List<PublishedTable> run(boolean snapshotDue) {
        List<PublicationChange> changes = List.of();
        if (config.source().streams()) {
            Optional<List<String>> identities =
                    findings.attempt("identity", new ReplicaIdentitySetup(sql, config)::plan);
            identities
                    .orElse(List.of())
                    .forEach(statement -> findings.add(Level.OK, "identity", "a run would do: " + statement));
            changes = checkPublication();
            if (identities.filter(List::isEmpty).isPresent()) {
                checkIdentities(changes);
            }
            knownTables.outOfStep().all().stream()
                    .filter(OutOfStepTable::needsAcceptance)
                    .forEach(entry -> findings.add(Level.PROBLEM, OUT_OF_STEP, entry.message()));
        } else {
            findings.check(PUBLICATION, "a snapshot with no stream needs none", setup::verify);
        }
        List<PublishedTable> captured = setup.capturedAfter(changes);
        TableCatalog catalog = new TableCatalog(sql, config, knownTables);
        captured.forEach(table -> findings.attempt("columns", () -> catalog.describe(table)));
        catalog.unmatchedMaskWarnings().forEach(findings.warnings(PUBLICATION));
        if (snapshotDue) {
            checkReadable(captured, findings);
        } else if (config.readsWhileStreaming()
                || config.source().snapshotPolicy().shouldSnapshot(Occasion.GAP)) {
            checkReadable(
                    captured,
                    (level, subject, text) -> findings.add(
                            level == Level.OK ? level : Level.WARNING,
                            subject,
                            "for a later snapshot or a large value, " + text));
        }
        return new Publication(sql, config).withoutChildren(captured);
    }

    private void checkIdentities(List<PublicationChange> changes) {
        setup.missingIdentityAfter(changes)
                .ifPresentOrElse(
                        problem -> findings.add(Level.PROBLEM, "identity", problem),
                        () -> setup.insertsOnlyAfter(changes)
                                .ifPresentOrElse(
                                        findings.warnings("identity"),
                                        () -> findings.add(
                                                Level.OK,
                                                "identity",
                                                "no table lacks a replica identity that it needs")));
    }

    private List<PublicationChange> checkPublication() {
        Optional<List<PublicationChange>> plan = findings.attempt(
                PUBLICATION,
                () -> setup.plan(!Slot.hasOthers(sql, config.source().slot()), knownTables));
        plan.ifPresent(changes -> {
            for (PublicationChange change : changes) {
                findings.check(PUBLICATION, "a run would do: " + change.statement(), () -> change.checkRights(sql));
            }
            boolean covers = findings.check(
                    PUBLICATION,
                    "[" + config.source().publication() + "] " + (changes.isEmpty() ? "gives" : "would give") + " ["
                            + setup.capturedAfter(changes).size() + "] captured tables",
                    () -> setup.verifyAfter(changes));
            if (covers) {
                setup.outOfStepAfter(changes, knownTables)
                        .forEach(problem -> findings.add(Level.PROBLEM, OUT_OF_STEP, problem));
            }
        });
        return plan.orElse(List.of());
    }

    private void checkReadable(List<PublishedTable> captured, CheckFindings report) {
        List<PublishedTable> tables = captured.stream()
                .filter(new Publication(sql, config)::isInSnapshot)
                .toList();
        Preconditions preconditions = new Preconditions(sql, config);
        report.check("rights", "the role may read the tables", () -> preconditions.checkGrants(tables));
        report.check("row security", "no policy hides rows", () -> preconditions.checkRowSecurity(tables));
    }
}
