package io.tailrace.pg.internal.config;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the records look like, and which topics they go to.
 *
 * @param singleTopic the topic for all tables, or null where each has its own
 * @param databaseLabel what the {@code rootl} format calls the database
 * @param placeholder what the {@code debezium} format sends for an unchanged TOAST value
 * @param stubs whether a record that is too large is replaced by a stub
 */
public record RecordConfig(
        FormatName format,
        String topicPrefix,
        String topicDelimiter,
        @Nullable String singleTopic,
        boolean tombstones,
        boolean keySchemas,
        boolean valueSchemas,
        String databaseLabel,
        String placeholder,
        boolean stubs) {

    private static final String JSON_CONVERTER = "org.apache.kafka.connect.json.JsonConverter";
    private static final String TOPIC = "[a-zA-Z0-9._-]{1,249}";
    private static final String TOPIC_RULE = "at most 249 letters, digits, dots, underscores and hyphens";

    /** {@code format}. */
    public enum FormatName {
        DEBEZIUM,
        COMPACT,
        BINLOG,
        ROOTL
    }

    private enum Oversize {
        STOP,
        STUB
    }

    static RecordConfig of(Settings settings) {
        FormatName format = settings.choice(Key.FORMAT, FormatName.class);
        for (Key mode : List.of(Key.DECIMALS, Key.TIMES, Key.BINARIES, Key.INTERVALS, Key.PLACEHOLDER)) {
            if (format != FormatName.DEBEZIUM && !settings.text(mode).equalsIgnoreCase(mode.defaultValue())) {
                throw settings.invalid(mode, "left out, since it applies only to the debezium format");
            }
        }
        return new RecordConfig(
                format,
                settings.text(Key.TOPIC_PREFIX, TOPIC, TOPIC_RULE),
                settings.text(Key.TOPIC_DELIMITER, TOPIC, TOPIC_RULE),
                settings.has(Key.TOPIC_NAME) ? settings.text(Key.TOPIC_NAME, TOPIC, TOPIC_RULE) : null,
                // Only the consumers of Debezium's format expect tombstones.
                settings.has(Key.TOMBSTONES) ? settings.flag(Key.TOMBSTONES) : format == FormatName.DEBEZIUM,
                schemas(settings, format, Key.KEY_CONVERTER, Key.KEY_SCHEMAS),
                schemas(settings, format, Key.VALUE_CONVERTER, Key.VALUE_SCHEMAS),
                settings.text(settings.has(Key.DATABASE_LABEL) ? Key.DATABASE_LABEL : Key.DBNAME),
                settings.text(Key.PLACEHOLDER, "(?s)(?!hex:).+", "text; the hex: form is not supported"),
                settings.choice(Key.OVERSIZE, Oversize.class) == Oversize.STUB);
    }

    /** The topic of a table's records. */
    public String topicOf(String schema, String table) {
        return singleTopic != null ? singleTopic : ownTopicOf(schema, table);
    }

    /** The topic that a table has to itself. A character that Kafka does not allow there becomes an underscore. */
    public String ownTopicOf(String schema, String table) {
        return String.join(topicDelimiter, topicPrefix, schema, table).replaceAll("[^a-zA-Z0-9._-]", "_");
    }

    private static boolean schemas(Settings settings, FormatName format, Key converter, Key enable) {
        if (settings.has(converter) && !settings.text(converter).equals(JSON_CONVERTER)) {
            throw settings.invalid(converter, "[" + JSON_CONVERTER + "], the only converter that is supported");
        }
        if (format != FormatName.DEBEZIUM && settings.flag(enable)) {
            throw settings.invalid(enable, "false, since only the debezium format has schemas");
        }
        return settings.has(enable) ? settings.flag(enable) : settings.has(converter);
    }
}
