package io.tailrace.pg.internal.format;

import io.tailrace.core.format.Format;
import io.tailrace.core.format.OutboundRecord;
import io.tailrace.pg.internal.config.ConnectorConfig;
import io.tailrace.pg.internal.event.Event;
import io.tailrace.pg.internal.event.Notice;
import io.tailrace.pg.internal.event.RowChange;
import java.util.List;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** An event's records as bytes, in any format. */
final class RecordFormat implements Format<Event>, RowRecords.Maker<OutboundRecord> {
    private final ConnectorConfig config;
    private final Encoder encoder;
    private final RowRecords<OutboundRecord> rows;
    private final NoticeEncoder notices;

    RecordFormat(ConnectorConfig config, Encoder encoder) {
        this.config = config;
        this.encoder = encoder;
        this.notices = new NoticeEncoder(config);
        this.rows = new RowRecords<>(config, encoder.splitsKeyChanges(), this);
    }

    @Override
    public List<OutboundRecord> encode(Event event) {
        return event instanceof RowChange change ? rows.of(change) : List.of(notices.encode((Notice) event));
    }

    @Override
    public OutboundRecord record(String topic, RowChange change, @Nullable RowChange otherHalf) {
        List<Header> headers = otherHalf == null ? List.of() : encoder.headers(change, otherHalf);
        return new OutboundRecord(topic, null, encoder.key(change), encoder.value(change), headers);
    }

    @Override
    public OutboundRecord tombstone(OutboundRecord delete) {
        return new OutboundRecord(delete.topic(), null, delete.key(), null, delete.headers());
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
