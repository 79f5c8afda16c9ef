package io.tailrace.es.internal.document;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.core.Operation;
import io.tailrace.core.format.CdcHeaders;
import io.tailrace.core.format.CompactFormat;
import io.tailrace.core.format.Format;
import io.tailrace.core.format.OutboundRecord;
import io.tailrace.es.internal.settings.IndexOptions;
import java.io.IOException;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.header.Header;
import org.elasticsearch.xcontent.XContentType;

/** The compact format with the plugin's topic, key and {@code cdc.id} header. It serves one stream. */
public final class DocumentFormat implements Format<DocumentChange> {
    private final BooleanSupplier sendsStubs;
    private final Runnable onKeyOtherThanId;
    private int lastRecords;
    private long lastBytes;

    public DocumentFormat(BooleanSupplier sendsStubs, Runnable onKeyOtherThanId) {
        this.sendsStubs = sendsStubs;
        this.onKeyOtherThanId = onKeyOtherThanId;
    }

    /** Throws {@link UnreadableException} if the document cannot be parsed. */
    @Override
    public List<OutboundRecord> encode(DocumentChange change) {
        try {
            return recordsOf(change);
        } catch (IOException | RuntimeException e) {
            // History keeps no content type, and YAML without its "---" looks like nothing else, or like JSON.
            if (change.write().sourceType() == null && change.sourceType() == XContentType.JSON) {
                return encode(new DocumentChange(change.write(), XContentType.YAML, change.layout()));
            }
            throw new UnreadableException(change.write().id());
        }
    }

    private List<OutboundRecord> recordsOf(DocumentChange change) throws IOException {
        IndexOptions.Records options = change.layout().records();
        boolean delete = change.operation() == Operation.DELETE;
        String id = change.write().id();
        byte[] value = CompactFormat.value(change);
        String column =
                options.keyPath().isEmpty() || delete ? null : change.source().textAt(options.keyPath());
        if (column != null && !column.equals(id)) {
            onKeyOtherThanId.run();
        }
        String topic = change.layout().topic();
        byte[] key = (column == null ? id : column).getBytes(UTF_8);
        List<Header> headers = List.of(CdcHeaders.text("cdc.id", id));
        OutboundRecord record = new OutboundRecord(topic, null, key, value, headers);
        List<OutboundRecord> records = delete && options.tombstones()
                ? List.of(record, new OutboundRecord(topic, null, key, null, headers))
                : List.of(record);
        lastRecords = records.size();
        lastBytes = (long) lastRecords * key.length + value.length;
        return records;
    }

    /** How many records the last event made. */
    public int lastRecords() {
        return lastRecords;
    }

    /** The bytes of their keys and values. */
    public long lastBytes() {
        return lastBytes;
    }

    @Override
    public boolean sendsStubs() {
        return sendsStubs.getAsBoolean();
    }

    @Override
    public byte[] stubValue(DocumentChange change, int recordBytes) {
        byte[] stub = CompactFormat.stub(change, recordBytes);
        lastBytes = stub.length;
        return stub;
    }

    /** A source that does not parse. It leaves out the parser's message, which quotes the document. */
    public static final class UnreadableException extends RuntimeException {
        private static final long serialVersionUID = 1;

        private final String id;

        UnreadableException(String id) {
            super("a source cannot be read back");
            this.id = id;
        }

        public String id() {
            return id;
        }
    }
}
