package io.tailrace.es.internal.rest;

import io.tailrace.es.internal.stats.ShardStats;
import io.tailrace.es.internal.stats.Stat;
import java.util.List;
import org.elasticsearch.rest.RestChannel;
import org.elasticsearch.rest.RestRequest;
import org.elasticsearch.rest.action.RestToXContentListener;
import org.elasticsearch.xcontent.ToXContentObject;

/** The statistics as JSON. */
final class StatsEndpoint extends ReportEndpoint {
    @Override
    public String getName() {
        return "cdc_stats";
    }

    @Override
    public List<Route> routes() {
        return List.of(
                new Route(RestRequest.Method.GET, "/_cdc/stats"),
                new Route(RestRequest.Method.GET, "/{index}/_cdc/stats"));
    }

    @Override
    void answer(List<ShardStats> shards, RestChannel channel, Caller caller) {
        new RestToXContentListener<ToXContentObject>(channel).onResponse((json, params) -> {
            json.startObject().startArray("shards");
            for (ShardStats shard : shards) {
                json.startObject();
                for (Stat stat : Stat.values()) {
                    json.field(stat.key(), shard.get(stat));
                }
                json.endObject();
            }
            return json.endArray().endObject();
        });
    }
}
