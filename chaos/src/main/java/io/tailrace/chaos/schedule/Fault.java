package io.tailrace.chaos.schedule;

import java.util.Locale;

/** Every kind of fault. docs/how-it-works/fault-suite.md describes them. */
public enum Fault {
    KILL_BROKER(Party.BROKERS, 2, 5000),
    PAUSE_BROKER(Party.BROKERS, 2, 6000),
    CUT_KAFKA(Party.KAFKA_NETWORK, 5, 0),
    STALL_KAFKA(Party.KAFKA_NETWORK, 3, 4500),
    LOSE_KAFKA_REPLIES(Party.KAFKA_NETWORK, 5, 1500),
    KAFKA_OUTAGE(Party.KAFKA_NETWORK, 2, 2500),

    KILL_CAPTURE(Party.CAPTURE, 3, 1000),
    PAUSE_CAPTURE(Party.CAPTURE, 2, 6000),
    DEPOSE_CAPTURE(Party.CAPTURE, 2, 3000),
    FILL_STATE_DISK(Party.CAPTURE, 2, 2000),
    CHANGE_CAPTURE_SETTINGS(Party.CAPTURE, 2, 0),
    SWITCH_CAPTURE_MODE(Party.CAPTURE, 0, 0),
    OVERSIZE_ROW(Party.CAPTURE, 1, 0),
    KILL_POSTGRES(Party.SERVERS, 2, 1500),
    PAUSE_POSTGRES(Party.SERVERS, 3, 5000),
    FAIL_OVER_POSTGRES(Party.SERVERS, 2, 1500),
    CUT_POSTGRES(Party.POSTGRES_NETWORK, 4, 0),
    STALL_POSTGRES(Party.POSTGRES_NETWORK, 2, 6000),
    ALTER_TABLE(Party.TABLES, 4, 0),
    REWRITE_TABLE(Party.TABLES, 4, 0),
    RENAME_TABLE(Party.TABLES, 1, 0),
    TRUNCATE_TABLE(Party.TABLES, 1, 0),
    ATTACH_PARTITION(Party.TABLES, 2, 0),
    TRUNCATE_PARTITION(Party.TABLES, 1, 0),
    DETACH_PARTITION(Party.TABLES, 1, 0),
    INCREMENTAL_SNAPSHOT(Party.TABLES, 2, 0),
    KILL_FIRST_SNAPSHOT(Party.CAPTURE, Phase.OPENING, 1000),
    KILL_SNAPSHOT(Party.CAPTURE, Phase.CLOSING, 1000),
    RECREATE_TABLE_TOPIC(Party.CAPTURE, Phase.CLOSING, 2000),
    RESTORE_POSTGRES(Party.SERVERS, Phase.CLOSING, 2000),

    KILL_NODE(Party.NODES, 2, 1000),
    PAUSE_NODE(Party.NODES, 3, 3000),
    DEPOSE_PRIMARY(Party.NODES, 2, 1500),
    RELOCATE_PRIMARY(Party.SHARDS, 3, 0),
    MERGE_HISTORY(Party.SHARDS, 2, 0),
    CHANGE_MAPPING(Party.SHARDS, 3, 0),
    CHANGE_PLUGIN_SETTINGS(Party.PLUGIN, 4, 2000),
    SWITCH_PLUGIN_MODE(Party.PLUGIN, 0, 0),
    BACKFILL(Party.PLUGIN, 1, 0),
    OVERSIZE_DOCUMENT(Party.PLUGIN, 1, 0),
    CHANGE_KEY_COLUMN(Party.PLUGIN, Phase.CLOSING, 2000),
    RECREATE_INDEX_TOPIC(Party.PLUGIN, Phase.CLOSING, 2000),
    RESTORE_INDEX(Party.SHARDS, Phase.CLOSING, 2000);

    private final Party party;
    private final Phase phase;
    private final int cards;
    private final int longestMillis;

    Fault(Party party, int cards, int longestMillis) {
        this(party, Phase.OVERLAPPING, cards, longestMillis);
    }

    Fault(Party party, Phase phase, int longestMillis) {
        this(party, phase, 1, longestMillis);
    }

    Fault(Party party, Phase phase, int cards, int longestMillis) {
        this.party = party;
        this.phase = phase;
        this.cards = cards;
        this.longestMillis = longestMillis;
    }

    public Party party() {
        return party;
    }

    public Phase phase() {
        return phase;
    }

    /** How often it is in its deck. A switch of mode is not, since it has rounds of its own. */
    int cards() {
        return cards;
    }

    boolean switchesMode() {
        return cards == 0;
    }

    int longestMillis() {
        return longestMillis;
    }

    public String label() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
