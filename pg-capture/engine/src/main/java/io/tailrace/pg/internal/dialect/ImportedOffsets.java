package io.tailrace.pg.internal.dialect;

import io.tailrace.pg.internal.offset.StoredOffset;
import io.tailrace.pg.internal.protocol.Lsn;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Recognises the offsets that the replaced tools leave behind. */
public final class ImportedOffsets {
    /** A position as PostgreSQL writes it, a number, or a JSON object. */
    private static final Pattern FOREIGN_FILE = Pattern.compile("(?s)\\p{XDigit}+/\\p{XDigit}+|\\d+|\\{.*}");

    private static final Pattern DEBEZIUM_LSN =
            Pattern.compile("\\blsn(?:_proc|_commit)?\"?\\s*[:=]\\s*(\\d{1,18})\\b");

    private static final Pattern SNAPSHOT_NAMES =
            Pattern.compile("incremental_snapshot_collections(?:=|\"\\s*:\\s*\")([^\\[\"}\\s]+)");
    private static final Pattern SNAPSHOT_TABLE = Pattern.compile(
            "incremental_snapshot_collections_id\":\"(.+?)\"(?:,\"incremental_snapshot_collections_additional_condition\":(\"[^\"]|\"\"[^,}])|[,}])");

    private ImportedOffsets() {}

    /** The offset in a file's text, if another tool wrote it. */
    public static Optional<StoredOffset> inFile(String text) {
        return FOREIGN_FILE.matcher(text).matches() ? Optional.of(parse(text)) : Optional.empty();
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

    /** Debezium's fields may be JSON, at any depth, or a map's text. */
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
