package io.tailrace.chaos.elasticsearch;

import com.fasterxml.jackson.databind.JsonNode;
import io.tailrace.chaos.check.Change;
import io.tailrace.chaos.check.Delivery;
import io.tailrace.chaos.check.Delivery.Kind;
import io.tailrace.testkit.Received;
import java.util.Objects;
import java.util.Set;

/** Reads the plugin's format back into the ledger's terms. */
final class Records {
    static final String DELETE = "0";
    static final String INSERT = "1";
    static final String UPDATE = "2";

    private Records() {}

    /** A delete has no document to carry a stamp, so it goes by the sequence number in Elasticsearch's answer. */
    static String deleteMark(String id, long seqNo) {
        return id + " deleted at " + seqNo;
    }

    /** An id has one such write at most, its last. */
    static String unansweredDeleteMark(String id) {
        return id + " deleted with no answer";
    }

    static Delivery decode(Received record, Set<String> answeredDeletes) {
        String partition = record.topic() + "-" + record.partition();
        String id = Objects.toString(record.key());
        String position = record.headers().get("cdc.position");
        JsonNode value = record.json();
        String operation = value.path("op").asText();
        if (operation.equals(DELETE)) {
            String mark = position == null ? "" : deleteMark(id, Long.parseLong(position.split("/", 3)[1], 0, 16, 16));
            mark = answeredDeletes.contains(mark) ? mark : unansweredDeleteMark(id);
            return new Delivery(partition, Kind.REMOVAL, id, mark, operation, position);
        }
        JsonNode document = value.path("content");
        Kind kind = record.headers().containsKey("cdc.snapshot") ? Kind.SNAPSHOT : Kind.WRITE;
        return new Delivery(
                partition, kind, id, Change.markOf(document), Change.contentOf(operation, document), position);
    }
}
