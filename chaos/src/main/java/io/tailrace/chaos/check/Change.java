package io.tailrace.chaos.check;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Map;
import java.util.TreeMap;

/**
 * What a workload did to one key, and so one record that is due if it commits.
 *
 * @param stamp rises with the commit order of the key's changes
 * @param mark tells this change from all others, and can be read from its record
 * @param content the operation and the values that its record must have
 */
public record Change(String key, long stamp, String mark, String content) {
    private static final int LONGEST_VALUE = 40;

    /** An insert or an update, whose row carries the stamp in the field {@code stamp}. */
    public static Change of(String key, String operation, JsonNode row) {
        return new Change(key, row.path("stamp").asLong(), markOf(row), contentOf(operation, row));
    }

    public static String markOf(JsonNode row) {
        return "#" + row.path("stamp").asText();
    }

    public static String contentOf(String operation, JsonNode row) {
        return operation + fieldsOf(row);
    }

    /** The fields by name, with a long value as its length and hash. */
    public static Map<String, String> fieldsOf(JsonNode row) {
        Map<String, String> fields = new TreeMap<>();
        for (Map.Entry<String, JsonNode> field : row.properties()) {
            JsonNode value = field.getValue();
            String text = value.isTextual() ? '"' + value.asText() + '"' : value.toString();
            fields.put(field.getKey(), text.length() > LONGEST_VALUE ? text.length() + "~" + text.hashCode() : text);
        }
        return fields;
    }
}
