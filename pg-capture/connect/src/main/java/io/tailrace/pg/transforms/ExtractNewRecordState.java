package io.tailrace.pg.transforms;

import static java.util.Objects.requireNonNull;
import static org.apache.kafka.common.config.ConfigDef.Importance.LOW;
import static org.apache.kafka.common.config.ConfigDef.Importance.MEDIUM;
import static org.apache.kafka.common.config.ConfigDef.Type.BOOLEAN;
import static org.apache.kafka.common.config.ConfigDef.Type.LIST;
import static org.apache.kafka.common.config.ConfigDef.Type.STRING;

import io.tailrace.pg.internal.release.Release;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.components.Versioned;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.transforms.Transformation;
import org.jspecify.annotations.Nullable;

/**
 * Replaces a change's envelope with its row. A truncate, which has no row, is dropped. Records with no envelope, such as
 * heartbeats, pass unchanged.
 *
 * @param <R> a source's or a sink's records
 */
public final class ExtractNewRecordState<R extends ConnectRecord<R>> implements Transformation<R>, Versioned {
    private @Nullable Flattening flattening;

    @Override
    public ConfigDef config() {
        return new ConfigDef()
                .define(
                        DeleteHandling.MODE,
                        STRING,
                        "tombstone",
                        Options.oneOf(DeleteHandling.Mode.class),
                        MEDIUM,
                        "What becomes of a delete and its tombstone")
                .define(
                        DeleteHandling.OLD_MODE,
                        STRING,
                        "drop",
                        Options.oneOf(DeleteHandling.OldMode.class),
                        LOW,
                        "The older option for what becomes of a delete")
                .define(DeleteHandling.OLD_DROP, BOOLEAN, true, LOW, "The older option for dropping tombstones")
                .define(Flattening.FIELDS, LIST, "", MEDIUM, "Metadata to add to the row, each as [block.]field[:name]")
                .define(Flattening.FIELDS + ".prefix", STRING, "__", LOW, "The start of each added field's name")
                .define(
                        Flattening.HEADERS,
                        LIST,
                        "",
                        MEDIUM,
                        "Metadata to add as headers, each as [block.]field[:name]")
                .define(Flattening.HEADERS + ".prefix", STRING, "__", LOW, "The start of each added header's name")
                .define(Flattening.ROUTE, STRING, "", LOW, "A text column whose value becomes the topic")
                .define(Flattening.DROP_HEADER, STRING, null, LOW, "A header that lists the fields to drop")
                .define(Flattening.DROP_FROM_KEY, BOOLEAN, false, LOW, "Whether those are dropped from the key too")
                .define(Flattening.KEEP_REQUIRED, BOOLEAN, true, LOW, "Whether only optional fields are dropped")
                .define(
                        Flattening.USE_DEFAULTS,
                        BOOLEAN,
                        true,
                        LOW,
                        "Whether a rewritten row has its schema's defaults in place of nulls");
    }

    /** For Tailrace's command line: whether these options make of an insert or an update just its new row. */
    public static boolean leavesNewRowsAlone(Map<String, String> options) {
        return options.entrySet().stream()
                .allMatch(option -> DeleteHandling.concernsOnlyDeletes(option.getKey(), option.getValue()));
    }

    @Override
    public void configure(Map<String, ?> options) {
        flattening = new Flattening(new Options(config(), options));
    }

    @Override
    public @Nullable R apply(R record) {
        return requireNonNull(flattening, "it has not been configured").apply(record);
    }

    @Override
    public String version() {
        return Release.VERSION;
    }

    @Override
    public void close() {}
}
