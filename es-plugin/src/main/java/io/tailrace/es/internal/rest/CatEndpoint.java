package io.tailrace.es.internal.rest;

import io.tailrace.es.internal.stats.ShardStats;
import io.tailrace.es.internal.stats.Stat;
import java.util.List;
import java.util.Set;
import org.elasticsearch.common.Table;
import org.elasticsearch.rest.RestChannel;
import org.elasticsearch.rest.RestRequest;
import org.elasticsearch.rest.action.cat.RestTable;

/** The statistics as a table. */
final class CatEndpoint extends ReportEndpoint {
    private static final Set<Stat> ON_REQUEST =
            Set.of(Stat.TOPIC, Stat.MAX_SEQ_NO, Stat.BACKFILL_DOCUMENTS, Stat.LAST_ERROR_MILLIS);

    @Override
    public String getName() {
        return "cat_cdc";
    }

    @Override
    public List<Route> routes() {
        return List.of(
                new Route(RestRequest.Method.GET, "/_cat/cdc"), new Route(RestRequest.Method.GET, "/_cat/cdc/{index}"));
    }

    @Override
    protected Set<String> responseParams() {
        return Set.of("format", "h", "s", "v", "bytes", "time");
    }

    @Override
    void answer(List<ShardStats> shards, RestChannel channel, Caller caller) throws Exception {
        Table table = new Table().startHeaders();
        for (Stat stat : Stat.values()) {
            table.addCell(
                    stat.key(),
                    "default:" + !ON_REQUEST.contains(stat)
                            + (stat.kind() == Stat.Kind.TEXT ? "" : ";text-align:right"));
        }
        table.endHeaders();
        for (ShardStats shard : shards) {
            table.startRow();
            for (Stat stat : Stat.values()) {
                table.addCell(shard.get(stat));
            }
            table.endRow();
        }
        channel.sendResponse(RestTable.buildResponse(table, channel));
    }
}
