package io.tailrace.es.internal.stats;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.elasticsearch.action.ActionResponse;
import org.elasticsearch.common.io.stream.StreamInput;
import org.elasticsearch.common.io.stream.StreamOutput;

/** The statistics of some shards. */
public final class StatsResponse extends ActionResponse {
    private final List<ShardStats> shards;

    StatsResponse(List<ShardStats> shards) {
        this.shards = shards;
    }

    public StatsResponse(StreamInput in) throws IOException {
        shards = new ArrayList<>();
        for (int shardsLeft = in.readVInt(); shardsLeft > 0; shardsLeft--) {
            Map<String, Object> values = new HashMap<>();
            for (int valuesLeft = in.readVInt(); valuesLeft > 0; valuesLeft--) {
                values.put(in.readString(), in.readGenericValue());
            }
            shards.add(new ShardStats(values));
        }
    }

    @Override
    public void writeTo(StreamOutput out) throws IOException {
        out.writeVInt(shards.size());
        for (ShardStats shard : shards) {
            out.writeVInt(shard.values().size());
            for (Map.Entry<String, Object> value : shard.values().entrySet()) {
                out.writeString(value.getKey());
                out.writeGenericValue(value.getValue());
            }
        }
    }

    public List<ShardStats> shards() {
        return shards;
    }
}
