package io.tailrace.chaos.postgres;

import java.util.Locale;

/** The tables of which the ledger has an account. They have the same columns to begin with. */
enum Table {
    /** The default replica identity, under which an unchanged TOAST value is not sent. */
    PLAIN,
    /** {@code REPLICA IDENTITY FULL}. */
    WHOLE;

    String topic() {
        return topicOf(toString());
    }

    static String topicOf(String table) {
        return Servers.DATABASE + ".public." + table;
    }

    String key(long id) {
        return topic() + "/" + id;
    }

    /** A long {@code body} is stored out of line, and a long {@code note} is compressed. */
    String definition() {
        return """
                CREATE TABLE %1$s (id bigint PRIMARY KEY, stamp bigint NOT NULL, note text, body text);
                ALTER TABLE %1$s ALTER body SET STORAGE EXTERNAL, REPLICA IDENTITY %2$s""".formatted(this, this == WHOLE ? "FULL" : "DEFAULT");
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
