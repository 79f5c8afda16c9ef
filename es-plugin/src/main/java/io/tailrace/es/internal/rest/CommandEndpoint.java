package io.tailrace.es.internal.rest;

import io.tailrace.es.internal.stats.ShardStats;
import io.tailrace.es.internal.stats.Stat;
import java.util.List;
import org.elasticsearch.action.admin.indices.settings.put.UpdateSettingsRequest;
import org.elasticsearch.common.UUIDs;
import org.elasticsearch.common.settings.Settings;
import org.elasticsearch.rest.RestChannel;
import org.elasticsearch.rest.RestRequest;
import org.elasticsearch.rest.action.RestToXContentListener;

/**
 * Gives an order to the shards of some captured indices, by putting a new token in an index setting. The cluster state
 * then makes it durable, takes it to a primary that is offline now, and demands the privilege {@code manage}.
 */
final class CommandEndpoint extends ReportEndpoint {
    private final String command;
    private final String setting;

    CommandEndpoint(String command, String setting) {
        this.command = command;
        this.setting = setting;
    }

    @Override
    public String getName() {
        return "cdc_" + command;
    }

    @Override
    public List<Route> routes() {
        return List.of(new Route(RestRequest.Method.POST, "/{index}/_cdc/" + command));
    }

    @Override
    void answer(List<ShardStats> shards, RestChannel channel, Caller caller) {
        String[] captured =
                shards.stream().map(shard -> shard.text(Stat.INDEX)).distinct().toArray(String[]::new);
        if (captured.length == 0) {
            throw new IllegalArgumentException("no index in ["
                    + channel.request().param("index") + "] is captured; set [index.cdc.enabled] to true first");
        }
        Settings token =
                Settings.builder().put(setting, UUIDs.randomBase64UUID()).build();
        caller.updateSettings(new UpdateSettingsRequest(token, captured), new RestToXContentListener<>(channel));
    }
}
