package io.tailrace.chaos.elasticsearch;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Collections;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The values that {@code index.cdc.pk.column} takes in turn, and the keys that the manual gives for them. */
enum KeyColumn {
    SKU("sku"),
    NONE(null),
    SKU_AND_ID("sku,_id");

    private final @Nullable String setting;

    KeyColumn(@Nullable String setting) {
        this.setting = setting;
    }

    Map<String, @Nullable Object> settings() {
        return Collections.singletonMap("pk.column", setting);
    }

    KeyColumn next() {
        return switch (this) {
            case SKU -> NONE;
            case NONE -> SKU_AND_ID;
            case SKU_AND_ID -> SKU;
        };
    }

    String keyOf(String id, @Nullable String routing, JsonNode source) {
        if (this != NONE && source.has("sku")) {
            String sku = source.path("sku").asText();
            return this == SKU ? sku : "{\"sku\":\"%s\",\"_id\":\"%s\"}".formatted(sku, id);
        }
        return routing == null ? id : "{\"_id\":\"%s\",\"_routing\":\"%s\"}".formatted(id, routing);
    }
}
