package io.tailrace.es.internal.rest;

import io.tailrace.es.internal.compat.ActionClient;
import io.tailrace.es.internal.compat.CatAction;
import io.tailrace.es.internal.stats.ShardStats;
import io.tailrace.es.internal.stats.StatField;
import java.util.List;
import java.util.Set;
import org.elasticsearch.common.Table;
import org.elasticsearch.rest.RestChannel;
import org.elasticsearch.rest.RestRequest;
import org.elasticsearch.rest.action.cat.RestTable;

/** The statistics as a table. */
final class CatEndpoint extends CatAction {
    private static final Set<StatField> ON_REQUEST = Set.of(
            StatField.STREAM,
            StatField.PRIMARY_TERM,
            StatField.MAX_SEQ_NO,
            StatField.BACKFILL_DOCUMENTS,
            StatField.OUT_OF_STEP,
            StatField.OUT_OF_STEP_ID,
            StatField.LAST_ERROR,
            StatField.LAST_ERROR_MILLIS);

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
    protected void documentation(StringBuilder paths) {
        paths.append("/_cat/cdc\n/_cat/cdc/{index}\n");
    }

    @Override
    protected Table getTableWithHeader(RestRequest request) {
        Table table = new Table().startHeaders();
        for (StatField stat : StatField.values()) {
            table.addCell(
                    stat.key(),
                    "default:" + !ON_REQUEST.contains(stat) + ";desc:" + stat.help()
                            + (stat.kind() == StatField.Kind.TEXT ? "" : ";text-align:right"));
        }
        return table.endHeaders();
    }

    @Override
    protected RestChannelConsumer prepare(RestRequest request, ActionClient client) {
        return ReportEndpoint.report(request, client, (stats, channel) -> answer(stats.shards(), channel))::accept;
    }

    private void answer(List<ShardStats> shards, RestChannel channel) throws Exception {
        Table table = getTableWithHeader(channel.request());
        for (ShardStats shard : shards) {
            table.startRow();
            for (StatField stat : StatField.values()) {
                table.addCell(shard.get(stat));
            }
            table.endRow();
        }
        channel.sendResponse(RestTable.buildResponse(table, channel));
    }
}
