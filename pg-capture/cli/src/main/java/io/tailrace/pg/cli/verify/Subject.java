package io.tailrace.pg.cli.verify;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.tailrace.core.format.OutboundRecord;
import io.tailrace.pg.internal.catalog.PublishedTable;
import io.tailrace.pg.internal.config.ConnectorConfig;
import io.tailrace.pg.internal.config.RecordConfig;
import io.tailrace.pg.internal.event.Column;
import io.tailrace.pg.internal.event.Table;
import io.tailrace.pg.internal.format.Formats;
import io.tailrace.pg.internal.protocol.Tuple;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** One table under verification: how its records become keys and digests, and what has been found. */
final class Subject {
    private final int number;
    private final PublishedTable published;
    private final Table table;
    private final String topic;
    private final Map<String, Integer> places = new HashMap<>();
    private final boolean[] large;
    private final List<String> keyFields = new ArrayList<>();

    /** The field that a topic naming strategy adds to each key, if it does. */
    private final Map<String, String> tag = new HashMap<>();

    private final Findings findings = new Findings();

    /** What each column holds for an unchanged TOAST value, in a format that has placeholders. */
    private final long[] placeholders;

    private @Nullable String refusal;
    private @Nullable Stamp truncated;
    private boolean allowsSuperseded;

    /** {@code largeColumns} are those that PostgreSQL may store out of line. */
    Subject(int number, PublishedTable published, Table table, ConnectorConfig config, Set<String> largeColumns) {
        RecordConfig records = config.records();
        this.number = number;
        this.published = published;
        this.table = table;
        this.topic = records.topicOf(table.schema(), table.name());
        this.large = new boolean[table.columns().size()];
        for (Column column : table.columns()) {
            large[places.size()] = largeColumns.contains(column.name());
            places.put(records.fieldNames().ofField(column.name()), places.size());
        }
        OutboundRecord unchanged = TableScan.encode(Formats.of(config, ""), table, Tuple.unchanged(table.width()));
        this.placeholders = cells(Envelope.parse(records.format(), requireNonNull(unchanged.value())));
        table.key().forEach(column -> keyFields.add(records.fieldNames().ofField(column.name())));
        if (unchanged.key() != null) {
            tag.putAll(RecordKey.parse(records, unchanged.key()).columns());
            keyFields.forEach(tag::remove);
        }
    }

    static List<Subject> judged(List<Subject> subjects) {
        return subjects.stream().filter(subject -> subject.refusal == null).toList();
    }

    int number() {
        return number;
    }

    PublishedTable published() {
        return published;
    }

    Table table() {
        return table;
    }

    String topic() {
        return topic;
    }

    Findings findings() {
        return findings;
    }

    /** One spelling of a key, such as <code>{"id":7}</code>. */
    String spell(RecordKey key) {
        StringJoiner text = new StringJoiner(",", "{", "}");
        for (String field : keyFields) {
            String value = key.columns().get(field);
            if (value == null || key.columns().size() != keyFields.size() + tag.size()) {
                throw new JsonText.Unreadable("is keyed by other columns than the table is today");
            }
            text.add(JsonText.quote(field) + ':' + value);
        }
        return text.toString();
    }

    Map<String, String> tag() {
        return tag;
    }

    /** A digest for each of today's columns. One that the record lacks is {@link Digests#ABSENT}. */
    long[] cells(Envelope envelope) {
        long[] cells = new long[large.length];
        Arrays.fill(cells, Digests.ABSENT);
        for (Envelope.Field field : envelope.row()) {
            Integer place = places.get(field.name());
            if (place != null) {
                cells[place] = field.digest();
            }
        }
        return cells;
    }

    /** Whether a cell is what the format sends, or leaves out, for an unchanged TOAST value. */
    boolean isPlaceholder(int place, long cell) {
        return large[place] && cell == placeholders[place];
    }

    /** Gives up on this table. The first reason stands. */
    void refuse(String why) {
        refusal = requireNonNullElse(refusal, why);
    }

    Optional<String> refusal() {
        return Optional.ofNullable(refusal);
    }

    void truncate(Stamp stamp) {
        if (!isTruncatedAfter(stamp)) {
            truncated = stamp;
        }
    }

    boolean isTruncatedAfter(Stamp stamp) {
        return truncated != null && stamp.precedes(truncated);
    }

    /** Its topic may have a key's later state in place of the one at the cut. */
    void allowSuperseded() {
        allowsSuperseded = true;
    }

    boolean allowsSuperseded() {
        return allowsSuperseded;
    }
}
