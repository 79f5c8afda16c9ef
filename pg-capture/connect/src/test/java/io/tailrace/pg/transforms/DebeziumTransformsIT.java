package io.tailrace.pg.transforms;

import static io.tailrace.pg.transforms.Samples.configured;
import static io.tailrace.pg.transforms.Samples.show;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.pg.connect.internal.pipeline.PluginPath;
import io.tailrace.testkit.MavenArtifacts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.transforms.Transformation;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Debezium's own transforms are the judge of ours: the same options and records must give the same output. */
@Tag("long")
class DebeziumTransformsIT {
    static final List<String> PAYLOADS = List.of(
            "{\"s\":\"x\",\"i\":1,\"l\":12345678901,\"d\":1.5,\"b\":true,\"n\":null,\"e\":[],\"o\":{\"p\":{}}}",
            "{\"a\":[{\"x\":1},null,{\"x\":2}],\"m\":[[1],[2,3]]}",
            "{\"a\":[1,\"x\"]}",
            "{\"a\":[1,2.5]}",
            "{\"a\":[null]}",
            "{\"big\":123456789012345678901234567890}",
            "[1]",
            "plain",
            " ");

    @TempDir
    static Path plugins;

    static ClassLoader debezium;

    @BeforeAll
    static void fetchDebezium() throws IOException {
        Files.createSymbolicLink(
                plugins.resolve("debezium"),
                MavenArtifacts.libraries(
                        "io.debezium:debezium-connect-plugins:3.7.1.Final",
                        "io.debezium:debezium-connector-common:3.7.1.Final"));
        debezium = PluginPath.of(List.of(plugins));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ExtractNewRecordState | ;
            ExtractNewRecordState | delete.tombstone.handling.mode=drop; add.headers=op
            ExtractNewRecordState | delete.tombstone.handling.mode=delete-to-tombstone; add.headers=op,table:T; add.fields=op
            ExtractNewRecordState | delete.tombstone.handling.mode=rewrite; add.fields=op,table,source.ts_ms,ts_ms,id,snapshot:S,nothing
            ExtractNewRecordState | delete.tombstone.handling.mode=rewrite-with-tombstone; add.headers=op,id,before.at; add.headers.prefix=x
            ExtractNewRecordState | route.by.field=aggregatetype; add.fields=op; add.fields.prefix=
            ExtractNewRecordState | delete.tombstone.handling.mode=rewrite; drop.fields.header.name=same; drop.fields.from.key=true
            ExtractNewRecordState | delete.tombstone.handling.mode=rewrite; drop.fields.header.name=same; drop.fields.from.key=true; drop.fields.keep.schema.compatible=false
            ByLogicalTableRouter | topic.regex=shop[.].*[.](.*); topic.replacement=all.$1
            ByLogicalTableRouter | topic.regex=shop.*; topic.replacement=1-a.2b; key.enforce.uniqueness=false; schema.name.adjustment.mode=avro
            ByLogicalTableRouter | topic.regex=shop.*; topic.replacement=all; key.field.name=shard; key.field.regex=shop.(.*).events; key.field.replacement=$1
            outbox.EventRouter | ;
            outbox.EventRouter | route.tombstone.on.empty.payload=true; table.field.event.timestamp=at; route.topic.regex=x(.*); route.topic.replacement=$1
            outbox.EventRouter | table.fields.additional.placement=at:envelope:when,aggregateid:header,id:partition,gone:header; table.field.additional.missing=ignore
            outbox.EventRouter | table.fields.additional.placement=at:envelope; table.field.event.schema.version=id
            outbox.EventRouter | table.expand.json.payload=true
            outbox.EventRouter | table.expand.json.payload=true; table.json.payload.null.behavior=optional_bytes; table.json.payload.empty.array.behavior=optional_string
            """)
    void theOutputIsDebeziums(String name, String options) throws ReflectiveOperationException {
        Transformation<SourceRecord> theirs = configured(make("io.debezium.transforms." + name), options);
        Transformation<SourceRecord> ours =
                configured(make("io.tailrace.pg.transforms." + name.replace("outbox.", "")), options);
        List<Supplier<SourceRecord>> records = new ArrayList<>(List.of(
                Samples::heartbeat,
                Samples::delete,
                Samples::tombstone,
                () -> Samples.change("u", Samples.row("a"), Samples.row("b")),
                () -> Samples.change("r", null, Samples.row(null))));
        PAYLOADS.forEach(payload -> records.add(() -> Samples.insert(payload)));
        if (!name.startsWith("outbox")) {
            records.add(() -> Samples.change("t", null, null));
        }
        for (Supplier<SourceRecord> record : records) {
            assertThat(show(ours.apply(record.get()), true)).isEqualTo(show(theirs.apply(record.get()), true));
        }
    }

    @SuppressWarnings("unchecked")
    static Transformation<SourceRecord> make(String name) throws ReflectiveOperationException {
        return (Transformation<SourceRecord>)
                debezium.loadClass(name).getConstructor().newInstance();
    }
}
