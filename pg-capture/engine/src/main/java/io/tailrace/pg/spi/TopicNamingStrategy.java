package io.tailrace.pg.spi;

import java.util.Map;

/**
 * Names each table's topic. Give the class's name in {@code topic.naming.strategy}; it needs a public constructor with no
 * parameters. Several threads may call it at once.
 */
public interface TopicNamingStrategy {
    /**
     * Runs once, before anything else.
     *
     * @param settings {@code topic.prefix}, {@code topic.delimiter}, and the connector's settings whose keys start with
     *     {@code topic.naming.strategy.}
     */
    default void configure(Map<String, String> settings) {}

    /** The table's topic, which must be the same at every call. A character that Kafka does not allow becomes {@code _}. */
    String topicOf(String schema, String table);
}
