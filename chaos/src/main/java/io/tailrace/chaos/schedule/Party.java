package io.tailrace.chaos.schedule;

/** A part of a system. It suffers one fault at a time, and the faults of different parties overlap. */
public enum Party {
    BROKERS(Subject.KAFKA),
    KAFKA_NETWORK(Subject.KAFKA),
    CAPTURE(Subject.POSTGRES),
    SERVERS(Subject.POSTGRES),
    POSTGRES_NETWORK(Subject.POSTGRES),
    TABLES(Subject.POSTGRES),
    NODES(Subject.ELASTICSEARCH),
    SHARDS(Subject.ELASTICSEARCH),
    PLUGIN(Subject.ELASTICSEARCH);

    private final Subject subject;

    Party(Subject subject) {
        this.subject = subject;
    }

    public Subject subject() {
        return subject;
    }
}
