package io.tailrace.pg.internal.catalog;

import io.tailrace.core.internal.Failure;
import io.tailrace.pg.internal.config.Key;
import io.tailrace.pg.internal.config.TopicNames;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Refuses tables whose different names lead to one topic, or to two that Kafka does not let exist together. */
final class TopicClashes {
    private TopicClashes() {}

    /** Does nothing without {@code topics}, since tables are then meant to share. */
    static void refuse(@Nullable TopicNames topics, List<PublishedTable> captured) {
        if (topics == null) {
            return;
        }
        Map<String, PublishedTable> byTopic = new HashMap<>();
        for (PublishedTable table : captured) {
            String topic = topics.of(table.schema(), table.name());
            PublishedTable other = byTopic.put(topic.replace('.', '_'), table);
            if (other != null) {
                String otherTopic = topics.of(other.schema(), other.name());
                throw Failure.fatal("tables [" + other.qualifiedName() + "] and [" + table.qualifiedName() + "] would "
                        + (topic.equals(otherTopic)
                                ? "share topic [" + topic + "], where equal keys replace each other"
                                : "need topics [" + otherTopic + "] and [" + topic
                                        + "], which Kafka takes for the same")
                        + "; exclude one, or set " + Key.TOPIC_STRATEGY
                        + " to io.debezium.schema.SchemaUnicodeTopicNamingStrategy");
            }
        }
    }

    /** Each {@code schema.table} by its topic, or none without {@code topics}. The schema is taken to end at the first dot. */
    static Map<String, String> byTopic(@Nullable TopicNames topics, List<String> names) {
        Map<String, String> byTopic = new HashMap<>();
        if (topics != null) {
            for (String name : names) {
                int dot = name.indexOf('.');
                byTopic.put(topics.of(name.substring(0, dot), name.substring(dot + 1)), name);
            }
        }
        return byTopic;
    }
}
