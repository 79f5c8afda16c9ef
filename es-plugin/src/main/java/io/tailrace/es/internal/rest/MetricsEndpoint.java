package io.tailrace.es.internal.rest;

import io.tailrace.es.internal.stats.ShardStats;
import io.tailrace.es.internal.stats.Stat;
import java.math.BigDecimal;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.elasticsearch.rest.RestChannel;
import org.elasticsearch.rest.RestRequest;

/** The statistics in Prometheus's text format. */
final class MetricsEndpoint extends ReportEndpoint {
    private static final String PREFIX = "tailrace_es_";

    @Override
    public String getName() {
        return "cdc_metrics";
    }

    @Override
    public List<Route> routes() {
        return List.of(new Route(RestRequest.Method.GET, "/_cdc/metrics"));
    }

    @Override
    void answer(List<ShardStats> shards, RestChannel channel, Caller caller) {
        StringBuilder text = new StringBuilder();
        declare(text, PREFIX + "state", Stat.STATE.help(), "gauge");
        for (ShardStats shard : shards) {
            text.append(PREFIX + "state")
                    .append(labels(shard, Stat.INDEX, Stat.SHARD, Stat.NODE, Stat.STATE))
                    .append(" 1\n");
        }
        for (Stat stat : Stat.values()) {
            if (stat.kind() != Stat.Kind.TEXT) {
                write(text, stat, shards);
            }
        }
        respond(channel, "text/plain; version=0.0.4; charset=utf-8", text.toString());
    }

    private static void write(StringBuilder text, Stat stat, List<ShardStats> shards) {
        boolean counter = stat.kind() == Stat.Kind.COUNTER;
        int decimals = stat.key().endsWith("_millis") ? 3 : 0;
        String name = PREFIX + stat.key().replace("_millis", "_seconds") + (counter ? "_total" : "");
        declare(text, name, stat.help(), counter ? "counter" : "gauge");
        for (ShardStats shard : shards) {
            if (shard.get(stat) instanceof Long value) {
                text.append(name)
                        .append(labels(shard, Stat.INDEX, Stat.SHARD))
                        .append(' ')
                        .append(BigDecimal.valueOf(value, decimals).toPlainString())
                        .append('\n');
            }
        }
    }

    private static void declare(StringBuilder text, String name, String help, String type) {
        text.append("# HELP " + name + " " + help + "\n# TYPE " + name + " " + type + "\n");
    }

    private static String labels(ShardStats shard, Stat... stats) {
        return Stream.of(stats)
                .map(stat -> stat.key() + "=\""
                        + shard.text(stat)
                                .replace("\\", "\\\\")
                                .replace("\"", "\\\"")
                                .replace("\n", "\\n") + '"')
                .collect(Collectors.joining(",", "{", "}"));
    }
}
