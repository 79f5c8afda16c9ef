package io.tailrace.es.internal.stats;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.elasticsearch.index.shard.ShardId;
import org.jspecify.annotations.Nullable;

/** One shard's {@link Stat}s. They travel by name, so nodes with different versions of the plugin understand each other. */
public final class ShardStats {
    private final Map<String, Object> values;

    public ShardStats(ShardId shard) {
        this(new HashMap<>());
        set(Stat.INDEX, shard.getIndexName()).set(Stat.SHARD, shard.id());
    }

    ShardStats(Map<String, Object> values) {
        this.values = values;
    }

    public ShardStats set(Stat stat, long value) {
        values.put(stat.key(), value);
        return this;
    }

    public ShardStats set(Stat stat, String value) {
        values.put(stat.key(), value);
        return this;
    }

    public ShardStats set(State state) {
        return set(Stat.STATE, state.label());
    }

    /** A {@code Long} or a {@code String}, or null where the shard's state has no such figure. */
    public @Nullable Object get(Stat stat) {
        return values.get(stat.key());
    }

    public String text(Stat stat) {
        return Objects.toString(get(stat), "");
    }

    Map<String, Object> values() {
        return values;
    }
}
