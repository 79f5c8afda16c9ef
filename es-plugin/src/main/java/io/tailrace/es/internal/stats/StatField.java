package io.tailrace.es.internal.stats;

import java.util.Locale;

/** Everything that is reported of a shard, declared once for the JSON, the table and the metrics. */
public enum StatField {
    INDEX(Kind.TEXT, "The index"),
    SHARD(Kind.TEXT, "The shard's number"),
    NODE(Kind.TEXT, "The node that holds the primary"),
    STATE(Kind.TEXT, "What capture is doing"),
    TOPIC(Kind.TEXT, "Where its records go"),
    STREAM(Kind.TEXT, "The name of its stream in the records' headers"),
    PRIMARY_TERM(Kind.GAUGE, "The primary's term, which rises when another copy takes over"),
    CHECKPOINT(Kind.GAUGE, "The _seq_no up to which Kafka has acknowledged everything"),
    MAX_SEQ_NO(Kind.GAUGE, "The shard's highest _seq_no"),
    LAG_OPERATIONS(Kind.GAUGE, "Operations that Kafka has not acknowledged"),
    LAG_MILLIS(Kind.GAUGE, "How long the oldest of them has waited"),
    RETAINED_OPERATIONS(Kind.GAUGE, "Operations that the lease keeps in the history"),
    RETAINED_BYTES(Kind.GAUGE, "An estimate of the disk that the backlog's superseded documents take"),
    RECORDS_SENT(Kind.COUNTER, "Records sent from this node, repeats included"),
    BYTES_SENT(Kind.COUNTER, "Bytes of their keys and values, before compression"),
    BUFFER_BYTES(Kind.GAUGE, "The shard's use of the capture buffer"),
    BACKFILL_PERCENT(Kind.GAUGE, "How much of its range of _seq_no a running backfill has delivered"),
    BACKFILL_DOCUMENTS(Kind.COUNTER, "Documents that backfills have sent from this node"),
    OUT_OF_STEP(Kind.GAUGE, "1 if the topic may differ from the shard, and otherwise 0"),
    OUT_OF_STEP_ID(Kind.TEXT, "Names this occasion of that, for accepting it"),
    OUT_OF_STEP_REASON(Kind.TEXT, "Why it may, with the remedy"),
    ERROR(Kind.TEXT, "What holds capture up now, with its remedy"),
    LAST_ERROR(Kind.TEXT, "The last thing that held capture up, even if that is over"),
    LAST_ERROR_MILLIS(Kind.GAUGE, "When that was last seen, since the epoch");

    /** Text is not a metric. */
    public enum Kind {
        TEXT,
        GAUGE,
        COUNTER
    }

    private final Kind kind;
    private final String help;

    StatField(Kind kind, String help) {
        this.kind = kind;
        this.help = help;
    }

    public String key() {
        return name().toLowerCase(Locale.ROOT);
    }

    public Kind kind() {
        return kind;
    }

    public String help() {
        return help;
    }
}
