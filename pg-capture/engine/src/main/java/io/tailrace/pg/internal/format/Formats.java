package io.tailrace.pg.internal.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.core.Event;
import io.tailrace.core.format.Format;
import io.tailrace.pg.internal.config.FormatConfig;
import io.tailrace.pg.internal.config.RecordConfig;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Chooses a connector's format. */
public final class Formats {

    private Formats() {}

    /** A format for one thread. {@code stream} is the name in the {@code cdc.position} header. */
    public static Format<Event> of(FormatConfig config, String stream) {
        RowEncoder encoder = switch (config.records().format()) {
            case DEBEZIUM -> new DebeziumEncoder(config, false);
            case COMPACT -> new CompactEncoder(config);
            case BINLOG -> new BinlogEncoder(config);
            case ROOTL -> new RootlEncoder(config, stream);
        };
        return new RecordFormat(config, encoder);
    }

    /** The {@code debezium} format with a change's new row in place of its envelope. It is only for changes that have one. */
    public static Format<Event> ofNewRows(FormatConfig config) {
        return new RecordFormat(config, new DebeziumEncoder(config, true));
    }

    /** The records of {@link #of} in a host's data model: structs in the {@code debezium} format, and JSON strings in the others. */
    public static <S, V> Function<Event, List<DataRecord<V>>> asData(
            FormatConfig config, String stream, DataModel<S, V> model) {
        if (config.records().format() == RecordConfig.FormatName.DEBEZIUM) {
            return new DataFormat<>(config, model)::encode;
        }
        Format<Event> format = of(config, stream);
        Function<byte[], V> text = utf8 -> model.text(new String(utf8, UTF_8), true);
        return event -> format.encode(event).stream()
                .map(record -> new DataRecord<>(
                        record.topic(),
                        record.key() == null ? null : text.apply(record.key()),
                        record.value() == null ? null : text.apply(record.value()),
                        record.headers().stream()
                                .map(header -> Map.entry(header.key(), text.apply(header.value())))
                                .toList()))
                .toList();
    }
}
