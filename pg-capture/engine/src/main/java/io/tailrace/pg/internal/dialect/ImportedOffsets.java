package io.tailrace.pg.internal.dialect;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.tailrace.core.internal.TextFiles;
import io.tailrace.pg.internal.offset.StoredOffset;
import io.tailrace.pg.internal.protocol.Lsn;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Recognises the offsets that the replaced tools leave behind. */
public final class ImportedOffsets {
    /** A position as PostgreSQL writes it, or a number. */
    private static final Pattern POSITION = Pattern.compile("\\p{XDigit}+/\\p{XDigit}+|\\d+");

    private static final Pattern DEBEZIUM_LSN = Pattern.compile("\\blsn(?:_proc|_commit)?=(\\d{1,18})[,}]");

    private static final Pattern SNAPSHOT_NAMES = Pattern.compile("incremental_snapshot_collections=([^\\[\"}\\s]+)");
    private static final Pattern SNAPSHOT_TABLE = Pattern.compile(
            "incremental_snapshot_collections_id\":\"(.+?)\"(?:,\"incremental_snapshot_collections_additional_condition\":(\"[^\"]|\"\"[^,}])|[,}])");

    private ImportedOffsets() {}

    /**
     * The offset in a file's text, if another tool wrote it. It is none if Debezium has stored nothing or has not
     * finished its snapshot, since the topics then lack rows.
     *
     * @throws IllegalArgumentException if it is not valid JSON, or is an error that was saved in place of an offset
     */
    public static Optional<StoredOffset> inFile(String text) {
        if (!text.startsWith("{")) {
            return POSITION.matcher(text).matches() ? Optional.of(parse(text)) : Optional.empty();
        }
        List<Map<String, String>> objects = objectsIn(text);
        Map<String, String> outermost = objects.get(objects.size() - 1);
        if (outermost.containsKey("error_code")) {
            throw new IllegalArgumentException("it has an error from Kafka Connect in place of an offset");
        }
        boolean lacksRows = (objects.size() == 1 && outermost.containsKey("offsets"))
                || objects.stream().map(DebeziumOffset::new).anyMatch(DebeziumOffset::isInSnapshot);
        return Optional.of(lacksRows ? new StoredOffset.None() : parse(objects.toString()));
    }

    /** Each object, in the order in which they end. A field has its value's text, or the bracket that opens it. */
    private static List<Map<String, String>> objectsIn(String json) {
        List<Map<String, String>> objects = new ArrayList<>();
        Deque<Map<String, String>> open = new ArrayDeque<>();
        try (JsonParser in = TextFiles.JSON.createParser(json)) {
            for (JsonToken token = in.nextToken(); token != null; token = in.nextToken()) {
                if ((token.isScalarValue() || token.isStructStart()) && in.currentName() != null) {
                    open.element().put(in.currentName(), in.getText());
                }
                if (token == JsonToken.START_OBJECT) {
                    open.push(new LinkedHashMap<>());
                } else if (token == JsonToken.END_OBJECT) {
                    objects.add(open.pop());
                }
            }
        } catch (IOException e) {
            throw new IllegalArgumentException("it is not valid JSON", e);
        }
        return objects;
    }

    /**
     * If this is Debezium's offset, why the slot may not be the one that Debezium read. That slot may rightly be ahead of
     * the offset, but then it has been read, as the server's statistics show from version 14 on. A slot that was made anew
     * starts after the offset.
     */
    public static Optional<String> gap(
            StoredOffset stored, String slot, @Nullable Lsn slotStart, BooleanSupplier slotWasRead) {
        Lsn position = stored instanceof StoredOffset.Imported imported ? imported.lsn() : null;
        if (position == null || slotStart == null || !slotStart.isAfter(position) || slotWasRead.getAsBoolean()) {
            return Optional.empty();
        }
        return Optional.of(
                "slot [" + slot + "] starts at [" + slotStart + "], after Debezium's offset [" + position
                        + "], and nothing shows that Debezium has read it, so it may have been made anew (if you know that it was not, delete that offset and start once with [snapshot.mode] no_data)");
    }

    /** Debezium's fields are given as the text of maps. */
    static StoredOffset.Imported parse(String fields) {
        return new StoredOffset.Imported(
                DEBEZIUM_LSN
                        .matcher(fields)
                        .results()
                        .map(match -> Long.valueOf(match.group(1)))
                        .max(Long::compare)
                        .map(Lsn::new)
                        .orElse(null),
                unfinishedSnapshots(fields));
    }

    /** Debezium 2 and later list the tables as JSON within a string, and earlier releases only their names. */
    private static Map<String, Boolean> unfinishedSnapshots(String fields) {
        String text = fields.replace("\\", "");
        Map<String, Boolean> filtered = new HashMap<>();
        SNAPSHOT_NAMES
                .matcher(text)
                .results()
                .flatMap(match -> Stream.of(match.group(1).split(",", -1)))
                .filter(table -> !table.isEmpty())
                .forEach(table -> filtered.put(table, false));
        SNAPSHOT_TABLE
                .matcher(text)
                .results()
                .forEach(match ->
                        filtered.merge(match.group(1).replace("\"", ""), match.group(2) != null, Boolean::logicalOr));
        return filtered;
    }
}
