package io.tailrace.pg.internal.catalog;

import io.tailrace.pg.internal.event.Table;
import io.tailrace.pg.internal.protocol.Message;

/**
 * A table as the stream has described it, with what its changes must be checked against.
 *
 * @param deferrableKey whether two rows may have one key until their transaction ends
 * @param mayHideTooMuch whether a column is hidden only because it cannot yet be told from one that must be
 */
public record StreamedTable(
        Message.Relation relation,
        Table table,
        ReplicaIdentities replicaIdentities,
        EnumLabels enumLabels,
        boolean deferrableKey,
        boolean mayHideTooMuch) {}
