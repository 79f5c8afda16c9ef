package io.tailrace.pg.internal.format;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.Operation;
import io.tailrace.core.format.Format;
import io.tailrace.core.format.OutboundRecord;
import io.tailrace.pg.internal.config.ConnectorConfig;
import io.tailrace.pg.internal.config.RecordConfig;
import io.tailrace.pg.internal.event.Event;
import io.tailrace.pg.internal.event.Notice;
import io.tailrace.pg.internal.event.RowChange;
import io.tailrace.pg.internal.event.Table;
import io.tailrace.pg.internal.protocol.Tuple;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.header.Header;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;

/** What all formats share: which records a change makes, and the topic that they go to. */
final class RecordFormat implements Format<Event> {
    private static final Logger log = LogManager.getLogger(RecordFormat.class);

    private final ConnectorConfig config;
    private final Encoder encoder;
    private final NoticeEncoder notices;
    private final PerTable<String> topics = new PerTable<>(this::claimTopic);
    private final Map<String, String> tablesByTopic = new HashMap<>();
    private final Set<String> warnedOfUnchanged = new HashSet<>();

    RecordFormat(ConnectorConfig config, Encoder encoder) {
        this.config = config;
        this.encoder = encoder;
        this.notices = new NoticeEncoder(config);
    }

    private String claimTopic(Table table) {
        String topic = config.records().topicOf(table.schema(), table.name());
        String earlier = tablesByTopic.putIfAbsent(topic, table.qualifiedName());
        // The other formats are made for one topic, and their keys name the table.
        boolean expected =
                config.records().singleTopic() != null && config.records().format() != RecordConfig.FormatName.DEBEZIUM;
        if (!expected && earlier != null && !earlier.equals(table.qualifiedName())) {
            log.warn(
                    "[{}] tables [{}] and [{}] share topic [{}], where equal keys would replace each other; give each its own",
                    config.name(),
                    earlier,
                    table.qualifiedName(),
                    topic);
        }
        return topic;
    }

    @Override
    public List<OutboundRecord> encode(Event event) {
        if (!(event instanceof RowChange change)) {
            return List.of(notices.encode((Notice) event));
        }
        List<OutboundRecord> records = new ArrayList<>(3);
        if (encoder.splitsKeyChanges() && change.changesKey()) {
            RowChange delete = change.asDelete();
            RowChange insert = change.asInsert();
            warnOfUnchangedValues(insert);
            if (!config.selection().skips(Operation.DELETE)) {
                add(delete, encoder.headers(delete, insert), records);
            }
            if (!config.selection().skips(Operation.INSERT)) {
                add(insert, encoder.headers(insert, delete), records);
            }
        } else {
            add(change, List.of(), records);
        }
        return records;
    }

    /** Under its new key the row has no earlier record that a consumer could take such a value from. */
    private void warnOfUnchangedValues(RowChange insert) {
        Tuple row = requireNonNull(insert.newRow());
        if (insert.table().columns().stream().anyMatch(column -> row.cell(column.index()) == Tuple.Cell.UNCHANGED)
                && warnedOfUnchanged.add(insert.origin())) {
            log.warn(
                    "[{}] a row of [{}] changed its key, and PostgreSQL did not send its large unchanged values, so the new"
                            + " key's record lacks them; to have them, set the table's REPLICA IDENTITY to FULL",
                    config.name(),
                    insert.origin());
        }
    }

    private void add(RowChange change, List<Header> headers, List<OutboundRecord> records) {

        String topic = topics.get(change.table());
        byte[] key = encoder.key(change);
        records.add(new OutboundRecord(topic, null, key, encoder.value(change), headers));
        if (change.operation() == Operation.DELETE && config.records().tombstones() && change.hasWholeKey()) {
            records.add(new OutboundRecord(topic, null, key, null, headers));
        }
    }

    @Override
    public boolean sendsStubs() {
        return config.records().stubs();
    }

    @Override
    public byte[] stubValue(Event event, int recordBytes) {
        return event instanceof RowChange change ? encoder.stub(change, recordBytes) : notices.stub(recordBytes);
    }
}
