package io.tailrace.pg.internal.offset;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import io.tailrace.core.Position;
import io.tailrace.core.internal.Failure;
import io.tailrace.pg.internal.protocol.Lsn;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The stored form of an {@link Offset}, the same in every store: a flat map of texts. */
public final class OffsetFields {
    /** Version 1 had no state but {@code incremental}, and no {@code last.commit}, {@code obstacle} or, in a file, {@code checksum}. */
    public static final String VERSION = "2";

    private static final JsonFactory JSON = new JsonFactory();

    private OffsetFields() {}

    public static Map<String, String> of(Offset offset) {
        Map<String, String> fields = new LinkedHashMap<>();
        fields.put("version", VERSION);
        fields.put("system.id", offset.systemId());
        fields.put("timeline", Long.toString(offset.timeline()));
        fields.put("slot", offset.slot());
        fields.put("publication", offset.publication());
        fields.put("stream", offset.stream());
        fields.put("lsn", offset.lsn().toString());
        fields.put("ordinal", Long.toUnsignedString(offset.position().ordinal()));
        fields.put("snapshot", offset.snapshotPending() ? "pending" : "done");
        for (Offset.State part : Offset.State.values()) {
            if (!offset.get(part).isEmpty()) {
                fields.put(part.field, offset.get(part));
            }
        }
        if (!offset.obstacle().isEmpty()) {
            fields.put("obstacle", offset.obstacle());
        }
        if (offset.lastCommit() != null) {
            fields.put("last.commit", offset.lastCommit().toString());
        }
        return fields;
    }

    /** Reads what {@link #of} wrote. {@code holder} names the place in messages, as in "the offset file [x]". */
    public static Offset parse(Map<?, ?> fields, String holder) {
        try {
            if (!List.of("1", VERSION).contains(field(fields, "version"))) {
                throw Failure.fatal(holder + " has version [" + field(fields, "version")
                        + "], and this release reads only up to [" + VERSION + "]; run the release that wrote it");
            }
            String snapshot = field(fields, "snapshot");
            if (!snapshot.matches("pending|done")) {
                throw new IllegalArgumentException("[snapshot] is neither pending nor done");
            }
            return new Offset(
                    field(fields, "system.id"),
                    Long.parseLong(digits(fields, "timeline")),
                    field(fields, "slot"),
                    field(fields, "publication"),
                    field(fields, "stream"),
                    new Position(
                            Lsn.parse(field(fields, "lsn")).value(), Long.parseUnsignedLong(digits(fields, "ordinal"))),
                    snapshot.equals("pending"),
                    Stream.of(Offset.State.values())
                            .filter(part -> fields.containsKey(part.field)
                                    && !field(fields, part.field).isEmpty())
                            .collect(Collectors.toUnmodifiableMap(part -> part, part -> field(fields, part.field))),
                    fields.containsKey("last.commit") ? LastCommit.parse(field(fields, "last.commit")) : null,
                    fields.containsKey("obstacle") ? field(fields, "obstacle") : "");
        } catch (IllegalArgumentException e) {
            throw damaged(holder, e);
        }
    }

    public static String toJson(Offset offset) {
        StringWriter text = new StringWriter();
        try (JsonGenerator json = JSON.createGenerator(text)) {
            json.writeStartObject();
            for (Map.Entry<String, String> field : of(offset).entrySet()) {
                json.writeStringField(field.getKey(), field.getValue());
            }
            json.writeEndObject();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return text.toString();
    }

    public static Offset fromJson(String text, String holder) {
        Map<String, @Nullable String> fields = new LinkedHashMap<>();
        try (JsonParser json = JSON.createParser(text)) {
            json.nextToken();
            for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
                fields.put(name, json.nextTextValue());
            }
        } catch (IOException e) {
            throw damaged(holder, new IllegalArgumentException("it is not JSON", e));
        }
        return parse(fields, holder);
    }

    public static Failure damaged(String holder, Exception cause) {
        return Failure.fatal(
                holder + " is damaged: " + cause.getMessage()
                        + "; restore it, or delete it to start as if for the first time, which forgets the tables that are out of step and the renames of masked or excluded columns",
                cause);
    }

    /**
     * Returns a field that must be ASCII digits. Java's parsers would also take a sign, and the digits of other
     * scripts.
     */
    private static String digits(Map<?, ?> fields, String name) {
        String digits = field(fields, name);
        if (!digits.matches("[0-9]+")) {
            throw new IllegalArgumentException("[" + name + "] is not a whole number");
        }
        return digits;
    }

    private static String field(Map<?, ?> fields, String name) {
        Object value = fields.get(name);
        if (value == null) {
            throw new IllegalArgumentException("it has no [" + name + "]");
        }
        return value.toString();
    }
}
