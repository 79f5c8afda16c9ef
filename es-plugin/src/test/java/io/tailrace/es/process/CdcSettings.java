package io.tailrace.es.process;

import io.tailrace.testkit.Json;
import io.tailrace.testkit.Rest;
import java.util.HashMap;
import java.util.Map;

/** Settings given as names and values, of which a null resets. */
final class CdcSettings {
    private CdcSettings() {}

    /** Sets {@code indices.cdc.*} settings. */
    static void setCluster(Rest rest, Object... namesAndValues) {
        rest.put("/_cluster/settings", Json.write(Map.of("persistent", mapOf("indices.cdc.", namesAndValues))));
    }

    static Map<String, Object> mapOf(String prefix, Object... namesAndValues) {
        Map<String, Object> map = new HashMap<>();
        for (int i = 0; i < namesAndValues.length; i += 2) {
            map.put(prefix + namesAndValues[i], namesAndValues[i + 1]);
        }
        return map;
    }
}
