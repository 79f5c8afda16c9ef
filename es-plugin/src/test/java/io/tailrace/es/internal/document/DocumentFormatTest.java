package io.tailrace.es.internal.document;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import com.sun.management.ThreadMXBean;
import io.tailrace.core.Operation;
import io.tailrace.es.internal.log.ShardOperation;
import io.tailrace.es.internal.mapping.SourceStorage;
import io.tailrace.es.internal.settings.IndexOptions;
import io.tailrace.testkit.Json;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import org.elasticsearch.common.bytes.BytesArray;
import org.elasticsearch.common.bytes.BytesReference;
import org.elasticsearch.common.settings.Settings;
import org.elasticsearch.xcontent.XContentBuilder;
import org.elasticsearch.xcontent.XContentType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class DocumentFormatTest {
    private static final int LIMIT_BYTES = 10_000;
    private static final int LARGE_BYTES = 20 << 20;

    @Test
    void leavesOutTheEmbeddingsThatElasticsearchAddsToAWrite() {
        BytesArray source = new BytesArray("{\"text\":\"a\",\"_inference_fields\":{\"text\":[0.1]}}");
        assertThat(contentOf(source, new SourceStorage(true, false, false, false, true), ""))
                .isEqualTo("{\"text\":\"a\"}");
    }

    @ParameterizedTest
    @EnumSource(names = {"JSON", "SMILE", "CBOR"})
    void aLargeValueIsSkippedOrGivenUpWithoutBeingCopied(XContentType type) throws IOException {
        BytesReference source = new BytesArray(BytesReference.bytes(XContentBuilder.builder(type.xContent())
                        .startObject()
                        .field("large", "x".repeat(LARGE_BYTES))
                        .field("small", 1)
                        .endObject())
                .toBytesRef());
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = threads.getCurrentThreadAllocatedBytes();
        assertThatExceptionOfType(TooLargeException.class)
                .isThrownBy(() -> contentOf(source, SourceStorage.AS_SENT, ""))
                .satisfies(refusal -> assertThat(refusal.bytes()).isEqualTo(source.length()));
        assertThat(contentOf(source, SourceStorage.AS_SENT, "large")).isEqualTo("{\"small\":1}");
        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(LARGE_BYTES / 2);
    }

    @Test
    void manySmallValuesAreGivenUpTooButWhiteSpaceAndEscapesDoNotCount() {
        assertThatExceptionOfType(TooLargeException.class)
                .isThrownBy(() -> contentOf(
                        new BytesArray("{\"a\":[" + "null,".repeat(LIMIT_BYTES) + "1]}"), SourceStorage.AS_SENT, ""));
        BytesArray padded = new BytesArray("{\"a\":" + " ".repeat(1_000_000) + "\"" + "\\u0078".repeat(9000) + "\"}");
        assertThat(contentOf(padded, SourceStorage.AS_SENT, "")).isEqualTo("{\"a\":\"" + "x".repeat(9000) + "\"}");
    }

    @ParameterizedTest
    @CsvSource({
        "compact, /op, 1",
        "compact, /content/a, 7",
        "debezium, /op, r",
        "debezium, /after/a, 7",
        "debezium, /source/snapshot, false",
        "document, /a, 7"
    })
    void aWriteThatMayBeAnInsertOrAnUpdateHasItsDocumentAndIsNoBackfill(String format, String path, String value) {
        IndexOptions options = IndexOptions.of(
                Settings.builder().put("index.cdc.format", format).build());
        RecordLayout layout = new RecordLayout(
                new RecordLayout.Inputs("books", "books", options.records(), SourceStorage.AS_SENT, LIMIT_BYTES));
        ShardOperation.Body body =
                new ShardOperation.Body(new BytesArray("{\"a\":7}").toBytesRef(), null, ShardOperation.Form.STORED);
        ShardOperation write = new ShardOperation(0, 1, ShardOperation.Kind.INDEX, "1", null, 5, null, body, 0);
        DocumentChange change = new DocumentChange(
                Operation.READ, DocumentChange.positionOf(0), write, null, layout.keyOf(write), layout);

        var record = new DocumentFormat(new StreamId("c", "books", 0, "h"))
                .encode(change)
                .get(0);
        assertThat(Json.parse(new String(record.value(), UTF_8)).at(path).asText())
                .isEqualTo(value);
        assertThat(record.headers())
                .map(header -> header.key() + "=" + new String(header.value(), UTF_8))
                .contains("cdc.op=r", "cdc.replayed=true")
                .noneMatch(header -> header.startsWith("cdc.seq_no"));
    }

    private static String contentOf(BytesReference source, SourceStorage storage, String excluded) {
        IndexOptions options = IndexOptions.of(
                Settings.builder().put("index.cdc.exclude.columns", excluded).build());
        RecordLayout layout =
                new RecordLayout(new RecordLayout.Inputs("books", "books", options.records(), storage, LIMIT_BYTES));
        ShardOperation.Body body = new ShardOperation.Body(source.toBytesRef(), null, ShardOperation.Form.SENT);
        ShardOperation write = new ShardOperation(0, 1, ShardOperation.Kind.INDEX, "1", null, 1, false, body, 0);
        DocumentChange change = new DocumentChange(
                Operation.INSERT, DocumentChange.positionOf(0), write, null, layout.keyOf(write), layout);
        return Json.parse(new String(
                        new DocumentFormat(new StreamId("c", "books", 0, "h"))
                                .encode(change)
                                .get(0)
                                .value(),
                        UTF_8))
                .get("content")
                .toString();
    }
}
