package io.tailrace.es.internal.rest;

import io.tailrace.es.internal.compat.RestEndpoint;
import io.tailrace.es.internal.stats.ShardStats;
import io.tailrace.es.internal.stats.StatsRequest;
import io.tailrace.es.internal.stats.StatsResponse;
import java.util.List;
import org.elasticsearch.common.Strings;
import org.elasticsearch.rest.RestChannel;
import org.elasticsearch.rest.RestRequest;
import org.elasticsearch.rest.action.RestActionListener;

/** An endpoint that starts from the statistics of the indices in its path, or of the whole cluster. */
abstract class ReportEndpoint extends RestEndpoint {
    abstract void answer(List<ShardStats> shards, RestChannel channel, Caller caller) throws Exception;

    @Override
    protected final RestChannelConsumer prepare(RestRequest request, Caller caller) {
        String[] indices = Strings.splitStringByCommaToArray(request.param("index"));
        return channel -> caller.execute(
                indices.length == 0 ? StatsRequest.OF_CLUSTER : StatsRequest.OF_INDICES,
                new StatsRequest(indices),
                new RestActionListener<StatsResponse>(channel) {
                    @Override
                    protected void processResponse(StatsResponse response) throws Exception {
                        answer(response.shards(), channel, caller);
                    }
                });
    }
}
