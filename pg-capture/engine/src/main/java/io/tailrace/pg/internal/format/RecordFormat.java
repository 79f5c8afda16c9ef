package io.tailrace.pg.internal.format;

import io.tailrace.core.Operation;
import io.tailrace.core.format.Format;
import io.tailrace.core.format.OutboundRecord;
import io.tailrace.pg.internal.config.ConnectorConfig;
import io.tailrace.pg.internal.event.RowChange;
import io.tailrace.pg.internal.event.Table;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.header.Header;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;

/** What all formats share: which records a change makes, and the topic that they go to. */
final class RecordFormat implements Format<RowChange> {
    private static final Logger log = LogManager.getLogger(RecordFormat.class);

    private final ConnectorConfig config;
    private final Encoder encoder;
    private final PerTable<String> topics = new PerTable<>(this::claimTopic);
    private final Map<String, String> tablesByTopic = new HashMap<>();

    RecordFormat(ConnectorConfig config, Encoder encoder) {
        this.config = config;
        this.encoder = encoder;
    }

    private String claimTopic(Table table) {
        String topic = config.records().topicOf(table.schema(), table.name());
        String earlier = tablesByTopic.putIfAbsent(topic, table.qualifiedName());
        if (config.records().singleTopic() == null && earlier != null && !earlier.equals(table.qualifiedName())) {
            log.warn(
                    "[{}] tables [{}] and [{}] share topic [{}], where equal keys would replace each other; rename one",
                    config.name(),
                    earlier,
                    table.qualifiedName(),
                    topic);
        }
        return topic;
    }

    @Override
    public List<OutboundRecord> encode(RowChange change) {
        List<OutboundRecord> records = new ArrayList<>(3);
        if (encoder.splitsKeyChanges() && change.changesKey()) {
            RowChange delete = change.asDelete();
            RowChange insert = change.asInsert();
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
    public byte[] stubValue(RowChange change, int recordBytes) {
        return encoder.stub(change, recordBytes);
    }
}
