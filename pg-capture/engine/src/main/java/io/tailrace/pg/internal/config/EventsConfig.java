package io.tailrace.pg.internal.config;

import static java.util.stream.Collectors.toSet;

import io.tailrace.core.internal.Failure;
import java.time.Duration;
import java.util.List;
import java.util.Set;

/** The records that are not about rows: heartbeats, the boundaries of transactions, logical decoding messages, and
 * metadata events. */
public final class EventsConfig {

    private final Duration heartbeatInterval;
    private final String heartbeatQuery;
    private final String heartbeatTopic;
    private final boolean transactions;
    private final String transactionTopic;
    private final Messages messages;
    private final Selection.Filter prefixes;
    private final String messageTopic;
    private final String metadataTopic;
    private final boolean ddlRecords;
    private final String notificationTopic;
    private final boolean logsNotifications;
    private final RecordConfig records;

    /** What the settings say of logical decoding messages. */
    public enum Messages {
        /** A list selects them, so the server must be able to send them. */
        ASKED_FOR,
        /** Nothing, so all are sent if the server can. */
        IMPLIED,
        /** All are excluded. */
        DECLINED
    }

    EventsConfig(Settings settings, RecordConfig records) {
        this.records = records;
        String prefix = records.topicPrefix();
        String delimiter = settings.text(Key.TOPIC_DELIMITER);
        boolean debezium = records.format() == RecordConfig.FormatName.DEBEZIUM;
        heartbeatInterval = Duration.ofMillis(settings.number(Key.HEARTBEAT_INTERVAL));
        heartbeatQuery = settings.text(Key.HEARTBEAT_QUERY);
        heartbeatTopic = settings.has(Key.HEARTBEAT_TOPIC)
                ? settings.text(Key.HEARTBEAT_TOPIC)
                : settings.text(settings.has(Key.HEARTBEAT_PREFIX) ? Key.HEARTBEAT_PREFIX : Key.OLD_HEARTBEAT_PREFIX)
                        + delimiter
                        + prefix;
        transactions = settings.flag(Key.TRANSACTIONS);
        transactionTopic = prefix + delimiter + settings.text(Key.TRANSACTION_TOPIC);
        prefixes = Selection.Filter.of(settings, Key.MESSAGE_INCLUDE, Key.MESSAGE_EXCLUDE);
        messageTopic = prefix + ".message";
        if (settings.text(Key.MESSAGE_EXCLUDE).equals(".*")) {
            messages = Messages.DECLINED;
        } else if (settings.has(Key.MESSAGE_INCLUDE) || settings.has(Key.MESSAGE_EXCLUDE)) {
            messages = Messages.ASKED_FOR;
        } else if (debezium) {
            messages = Messages.IMPLIED;
        } else {
            messages = Messages.DECLINED;
        }

        List<String> channels = settings.words(Key.NOTIFICATION_CHANNELS);
        logsNotifications = channels.contains("log");
        notificationTopic = channels.contains("sink") ? settings.text(Key.NOTIFICATION_TOPIC) : "";
        if (channels.contains("sink") && notificationTopic.isEmpty()) {
            settings.reject(Key.NOTIFICATION_TOPIC, "set, since " + Key.NOTIFICATION_CHANNELS + " has sink");
        }
        metadataTopic = settings.text(Key.EVENTS_TOPIC);
        ddlRecords = metadataTopic.equals(records.singleTopic());
        if (ddlRecords && records.format() != RecordConfig.FormatName.BINLOG) {
            settings.reject(
                    Key.EVENTS_TOPIC,
                    "another topic than " + Key.TOPIC_NAME
                            + ", since only the binlog format has records for schema changes");
        }
        if (transactions && !debezium) {
            settings.reject(Key.TRANSACTIONS, "false, since only the debezium format has a place for it");
        }
        if (!heartbeatQuery.isEmpty() && settings.flag(Key.PASSIVE)) {
            settings.conflict(
                    Key.HEARTBEAT_QUERY,
                    Key.PASSIVE,
                    Key.HEARTBEAT_QUERY + " could change the source, which " + Key.PASSIVE
                            + " forbids; remove it, since an idle slot advances without it");
        }
        if (!heartbeatQuery.isEmpty() && heartbeatInterval.isZero()) {
            settings.conflict(
                    Key.HEARTBEAT_QUERY,
                    Key.HEARTBEAT_INTERVAL,
                    Key.HEARTBEAT_QUERY + " would never run; set " + Key.HEARTBEAT_INTERVAL + " too");
        }
    }

    /** Refuses the settings that ask for records which an embedding application's handler cannot be given. */
    public void checkForHandler() {
        if (!notificationTopic.isEmpty()) {
            throw Failure.fatal(
                    Key.NOTIFICATION_CHANNELS + " has sink, but a handler has no topics; remove it, and call onEvent");
        }
        if (transactions || messages == Messages.ASKED_FOR) {
            throw Failure.fatal(
                    (transactions ? Key.TRANSACTIONS : "[message.prefix.*]")
                            + " works on the command line and on Kafka Connect, but a handler is not given such records; remove it");
        }
    }

    /** Zero for no heartbeats. */
    public Duration heartbeatInterval() {
        return heartbeatInterval;
    }

    /** Empty for none. */
    public String heartbeatQuery() {
        return heartbeatQuery;
    }

    public String heartbeatTopic() {
        return heartbeatTopic;
    }

    /** Whether transaction metadata is provided. */
    public boolean transactions() {
        return transactions;
    }

    public String transactionTopic() {
        return transactionTopic;
    }

    public Messages messages() {
        return messages;
    }

    /** Whether the messages with this prefix become records. */
    public boolean sendsMessage(String prefix) {
        return sendsMessages() && prefixes.passes(prefix);
    }

    private boolean sendsMessages() {
        return messages == Messages.ASKED_FOR || messages == Messages.IMPLIED;
    }

    /** Whether any of these records may go to the topic. */
    public boolean usesTopic(String topic) {
        return (!heartbeatInterval.isZero() && topic.equals(heartbeatTopic))
                || (transactions && topic.equals(transactionTopic))
                || (sendsMessages() && topic.equals(messageTopic))
                || topic.equals(notificationTopic)
                || (!ddlRecords && topic.equals(metadataTopic));
    }

    /** The topic of Debezium's notifications, or empty if none are sent. */
    public String notificationTopic() {
        return notificationTopic;
    }

    public boolean logsNotifications() {
        return logsNotifications;
    }

    /** What Debezium calls the connector in its records. */
    public String topicPrefix() {
        return records.topicPrefix();
    }

    public String messageTopic() {
        return messageTopic;
    }

    /** The topic of the metadata events, or empty if none are sent. */
    public String metadataTopic() {
        return metadataTopic;
    }

    /** The topics of these tables' rows. Each name is {@code schema.table}. */
    public Set<String> dataTopicsOf(List<String> tables) {
        return tables.stream()
                .map(name -> name.split("\\.", 2))
                .map(name -> records.topicOf(name[0], name[1]))
                .collect(toSet());
    }

    /** Whether the metadata topic is the tables' own topic, which takes only schema changes, as records of the {@code binlog} format. */
    public boolean sendsDdlRecords() {
        return ddlRecords;
    }
}
