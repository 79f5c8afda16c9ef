package io.tailrace.pg.internal.format;

import io.tailrace.core.Operation;
import io.tailrace.core.format.CompactFormat;
import io.tailrace.pg.internal.config.ConnectorConfig;
import io.tailrace.pg.internal.event.RowChange;
import io.tailrace.pg.internal.event.Table;
import org.jspecify.annotations.Nullable;

/** The format that the Elasticsearch plugin also writes. It has no old row, so a change of key must be split. */
final class CompactEncoder implements Encoder {
    private final RowKeys keys;

    CompactEncoder(ConnectorConfig config) {
        keys = new RowKeys(config.records());
    }

    @Override
    public byte @Nullable [] key(RowChange change) {
        return keys.of(change);
    }

    @Override
    public byte[] value(RowChange change) {
        return CompactFormat.value(change.operation() == Operation.DELETE ? identified(change) : change);
    }

    /** A delete's content is its key. Where it has none, only the old row says what was deleted. */
    private static RowChange identified(RowChange delete) {
        if (delete.hasWholeKey()) {
            return delete;
        }
        Table table = delete.table();
        return new RowChange(
                delete.operation(),
                new Table(
                        table.oid(),
                        table.schema(),
                        table.name(),
                        table.qualifiedName(),
                        table.width(),
                        table.columns(),
                        table.columns()),
                delete.oldRow(),
                null,
                delete.transaction(),
                delete.lsn(),
                delete.position(),
                delete.snapshot());
    }

    @Override
    public byte[] stub(RowChange change, int recordBytes) {
        return CompactFormat.stub(change, recordBytes);
    }

    @Override
    public boolean splitsKeyChanges() {
        return true;
    }
}
