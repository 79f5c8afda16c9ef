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
import org.elasticsearch.xcontent.XContentType;

/** The compact format with the plugin's topic, key and {@code cdc.id} header. */
public final class DocumentFormat implements Format<DocumentChange> {
    private final BooleanSupplier sendsStubs;
    private final Runnable onKeyOtherThanId;

    public DocumentFormat(BooleanSupplier sendsStubs, Runnable onKeyOtherThanId) {
        this.sendsStubs = sendsStubs;
        this.onKeyOtherThanId = onKeyOtherThanId;
    }

    /** Throws {@link UnreadableException} if the document cannot be parsed. */
    @Override
    public List<OutboundRecord> encode(DocumentChange change) {
        try {
            return List.of(recordOf(change));
        } catch (IOException | RuntimeException e) {
            // History keeps no content type, and YAML without its "---" looks like nothing else, or like JSON.
            if (change.write().sourceType() == null && change.sourceType() == XContentType.JSON) {
                return encode(new DocumentChange(change.write(), XContentType.YAML, change.layout()));
            }
            throw new UnreadableException(e);
        }
    }

    private OutboundRecord recordOf(DocumentChange change) throws IOException {
        IndexOptions options = change.layout().options();
        String id = change.write().id();
        byte[] value = CompactFormat.value(change);
        String key = options.keyPath().isEmpty() || change.operation() == Operation.DELETE
                ? null
                : change.source().textAt(options.keyPath());
        if (key != null && !key.equals(id)) {
            onKeyOtherThanId.run();
        }
        byte[] keyBytes = (key == null ? id : key).getBytes(UTF_8);
        return new OutboundRecord(options.topic(), null, keyBytes, value, List.of(CdcHeaders.text("cdc.id", id)));
    }

    @Override
    public boolean sendsStubs() {
        return sendsStubs.getAsBoolean();
    }

    @Override
    public byte[] stubValue(DocumentChange change, int recordBytes) {
        return CompactFormat.stub(change, recordBytes);
    }

    /** A source that does not parse. It leaves out the parser's message, which quotes the document. */
    public static final class UnreadableException extends RuntimeException {
        private static final long serialVersionUID = 1;

        UnreadableException(Exception cause) {
            super("its source cannot be read back (" + cause.getClass().getSimpleName() + ")");
        }
    }
}
