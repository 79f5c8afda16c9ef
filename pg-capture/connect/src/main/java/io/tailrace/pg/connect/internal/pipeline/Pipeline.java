package io.tailrace.pg.connect.internal.pipeline;

import io.tailrace.core.Event;
import io.tailrace.core.event.MetadataEvent;
import io.tailrace.core.format.Format;
import io.tailrace.core.format.OutboundRecord;
import io.tailrace.core.internal.Failure;
import io.tailrace.core.internal.format.CachingFormat;
import io.tailrace.pg.connect.internal.records.SourceRecords;
import io.tailrace.pg.internal.config.FormatConfig;
import io.tailrace.pg.internal.config.RecordConfig;
import io.tailrace.pg.internal.event.RowChange;
import io.tailrace.pg.internal.format.Formats;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.internals.Topic;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;

/**
 * A connector's transforms and converters, as a format. The sink adds {@code cdc.position} afterwards, so no transform
 * can lose it. Metadata events pass neither, since the events topic has one shape whatever the rows have.
 */
public final class Pipeline implements AutoCloseable {
    private static final Logger log = LogManager.getLogger(Pipeline.class);

    private final FormatConfig config;
    private final TransformChain chain;
    private final Converters converters;

    /** Whether the engine can write most records by itself, and so spare them Kafka Connect's data model. */
    private final boolean onlyFlattens;

    /** What a converter's bytes are. */
    public enum Content {
        JSON,
        TEXT,
        BYTES
    }

    /**
     * Starts the plug-ins, whose classes come from {@code classes}.
     *
     * @throws Failure with the key and the remedy, if the settings have any problem, such as a plug-in that cannot start
     */
    public Pipeline(FormatConfig config, PipelineSettings settings, ClassLoader classes) {

        this.config = config;
        this.onlyFlattens = settings.onlyFlattens()
                && config.records().format() == RecordConfig.FormatName.DEBEZIUM
                && !config.records().valueSchemas();
        this.chain = new TransformChain(settings.own(), classes, settings.problems());
        try {
            settings.problems()
                    .attempt(PipelineKeys.TRANSFORMS, () -> EnvelopeCheck.warnings(settings.own()))
                    .orElse(List.of())
                    .forEach(warning -> log.warn("[{}] {}", config.name(), warning));
            this.converters =
                    new Converters(settings, config.records().format() != RecordConfig.FormatName.DEBEZIUM, classes);
        } catch (RuntimeException e) {
            chain.close();
            throw e;
        }
    }

    /** A format for one thread, which runs the transforms once for each event however often it is asked. */
    public Format<Event> format(String stream) {
        SourceRecords records = new SourceRecords(config, stream);
        Format<Event> direct = Formats.of(config, stream);
        Format<Event> newRows = onlyFlattens ? Formats.ofNewRows(config) : null;
        Map<String, String> partition = Map.of("server", config.records().topicPrefix());
        return new CachingFormat(new Format<>() {
            @Override
            public List<OutboundRecord> encode(Event event) {
                if (newRows != null
                        && event instanceof RowChange change
                        && change.newRow() != null
                        && change.oldRow() == null) {
                    return newRows.encode(event);
                }
                return event instanceof MetadataEvent
                        ? direct.encode(event)
                        : run(event, records.of(event, partition, (number, count) -> Map.of()));
            }

            @Override
            public boolean sendsStubs() {
                return direct.sendsStubs();
            }

            /** No converter sees it: a registry would refuse a stub's schema, or keep it as the topic's latest. */
            @Override
            public byte[] stubValue(Event event, int recordBytes) {
                return direct.stubValue(event, recordBytes);
            }
        });
    }

    /** Plug-ins expect one thread at a time, as a worker's task is. */
    private synchronized List<OutboundRecord> run(Event event, List<SourceRecord> records) {
        List<OutboundRecord> converted = new ArrayList<>(records.size());
        try {
            for (SourceRecord record : records) {
                SourceRecord transformed = chain.apply(record.kafkaPartition() == null ? record : unpinned(record));
                if (transformed != null) {
                    converted.add(converters.convert(checkTopic(event, transformed)));
                }
            }
        } catch (Plugin.Failed e) {
            throw PluginFailures.of(e, event);
        }
        return converted;
    }

    /**
     * Clears the record's partition, since a transform may yet give a keyless record a key. If none does, the sink
     * chooses partition 0 itself.
     */
    private static SourceRecord unpinned(SourceRecord record) {
        return record.newRecord(
                record.topic(), null, record.keySchema(), record.key(), record.valueSchema(), record.value(), null);
    }

    /** The name is left out of the message, since it may be a column's value. */
    private static SourceRecord checkTopic(Event event, SourceRecord record) {
        String topic = record.topic();
        if (topic == null || !Topic.isValid(topic)) {
            throw Failure.fatal("the transforms route " + PluginFailures.describe(event)
                    + " to a topic whose name is not 1 to 249 letters, digits, dots, underscores and hyphens; correct"
                    + " the routing, and capture goes on from there");
        }
        return record;
    }

    public Content keyContent() {
        return converters.keyContent();
    }

    public Content valueContent() {
        return converters.valueContent();
    }

    @Override
    public synchronized void close() {
        chain.close();
        converters.close();
    }
}
