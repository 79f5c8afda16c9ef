package io.tailrace.chaos.schedule;

/** What runs PostgreSQL's capture. */
public enum Host {
    COMMAND_LINE,
    /** Two processes with {@code --standby}. */
    STANDBY,
    /** Two workers of Kafka Connect. */
    CONNECT
}
