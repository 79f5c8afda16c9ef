package io.tailrace.chaos.elasticsearch;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import io.tailrace.chaos.check.Ledger;
import io.tailrace.chaos.elasticsearch.Document.Intent;
import io.tailrace.chaos.elasticsearch.Document.Write;
import io.tailrace.chaos.rig.Repeater;
import io.tailrace.chaos.rig.Waits;
import io.tailrace.chaos.rig.Writers;
import io.tailrace.testkit.Json;
import io.tailrace.testkit.Rest;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Three writers, each of which sends its node bulk requests on a few documents of its own. */
final class Workload implements Writers {
    private static final int WRITERS = 3;
    private static final int IDS_PER_WRITER = 15;
    /** Elasticsearch takes longer than this to give up on a node that is paused. */
    private static final Duration RETRIED = Duration.ofSeconds(1);

    private static final Duration PAUSE = Duration.ofMillis(350);

    private final Nodes nodes;
    private final Ledger ledger;
    private final Repeater writers = new Repeater();
    private final Queue<Write> unanswered = new ConcurrentLinkedQueue<>();
    private final Records records;
    private final Random seeds;
    private final List<List<String>> routingsByShard;
    private final List<List<Document>> hot = new ArrayList<>();
    private final List<Document> all = new ArrayList<>();
    private volatile KeyColumn keyColumn = KeyColumn.SKU;

    Workload(Nodes nodes, Ledger ledger, Records records, long seed) {
        this.nodes = nodes;
        this.ledger = ledger;
        this.records = records;
        seeds = new Random(seed);
        routingsByShard = nodes.routingsByShard();
        takeNewIds();
    }

    /** While the writers rest, has them leave their documents alone for good. */
    void takeNewIds() {
        hot.clear();
        Stream.generate(() -> unused(IDS_PER_WRITER)).limit(WRITERS).forEach(hot::add);
    }

    /** While the writers rest, goes on to the next key column. */
    KeyColumn rekey() {
        records.rekeyedAt(ledger.stamp());
        KeyColumn next = keyColumn.next();
        keyColumn = next;
        return next;
    }

    @Override
    public void start() {
        for (int number = 0; number < WRITERS; number++) {
            Rest rest = nodes.rest(number % nodes.count());
            Random random = new Random(seeds.nextLong());
            List<Document> own = hot.get(number);
            writers.start(PAUSE, () -> {
                Collections.shuffle(own, random);
                List<Document> chosen = own.subList(0, 1 + random.nextInt(10));
                List<Write> writes = chosen.stream()
                        .map(document -> document.improvise(ledger.stamp(), random))
                        .toList();
                long startNanos = System.nanoTime();
                List<Document> results = send(rest, writes);
                Collections.copy(
                        chosen,
                        carryOn(
                                writes,
                                results,
                                Duration.ofNanos(System.nanoTime() - startNanos),
                                () -> unused(1).get(0)));
            });
        }
    }

    /**
     * The documents to go on writing. A create, and the delete of a missing document, cannot be made conditional. If the
     * request was slow enough to have been sent again, a paused node may yet apply its first copy, which changes nothing
     * only for as long as the id is left alone.
     */
    static List<Document> carryOn(
            List<Write> writes, List<Document> results, Duration took, Supplier<Document> unused) {
        boolean mayBeRepeated = took.compareTo(RETRIED) > 0;
        return IntStream.range(0, writes.size())
                .mapToObj(i -> mayBeRepeated && writes.get(i).before().source() == null ? unused.get() : results.get(i))
                .toList();
    }

    /** Most have a routing, and share their id with a document in each other shard. */
    private synchronized List<Document> unused(int count) {
        for (int made = 0; made < count; made++) {
            int shard = all.size() % (Nodes.SHARDS + 1);
            int name = all.size() / (Nodes.SHARDS + 1);
            all.add(
                    shard == Nodes.SHARDS
                            ? Document.missing("d" + name, List.of())
                            : Document.missing("r" + name, routingsByShard.get(shard)));
        }
        return new ArrayList<>(all.subList(all.size() - count, all.size()));
    }

    /** Commits new documents, whatever it takes, and writes each as often as is asked. */
    List<Document> insert(int count, int length, int times) {
        List<Document> documents = new ArrayList<>();
        Waits.until("a bulk request commits", () -> {
            documents.clear();
            documents.addAll(unused(count));
            for (int time = 0; time < times; time++) {
                Collections.copy(
                        documents,
                        send(
                                nodes.rest(),
                                documents.stream()
                                        .map(document -> document.put(ledger.stamp(), length))
                                        .toList()));
            }
            return documents.stream().allMatch(document -> document.source() != null);
        });
        return documents;
    }

    /** Deletes documents that {@link #insert} has made, at a time with no faults. */
    void delete(List<Document> documents) {
        send(
                nodes.rest(),
                documents.stream()
                        .map(document -> document.delete(ledger.stamp()))
                        .toList());
    }

    /** Returns the documents as they now are, with an unused one in place of each whose write had no clear answer. */
    private List<Document> send(Rest rest, List<Write> writes) {
        JsonNode items;
        try {
            String body = writes.stream().map(Write::lines).collect(joining());
            items = Json.parse(rest.send("POST", Nodes.INDEX + "/_bulk?timeout=10s", body)
                            .body())
                    .path("items");
        } catch (UncheckedIOException e) {
            items = MissingNode.getInstance();
            if (e.getCause() instanceof ConnectException) {
                return writes.stream().map(Write::before).toList();
            }
        }
        List<Document> documents = new ArrayList<>();
        for (Write write : writes) {
            JsonNode item = items.path(documents.size());
            documents.add(record(write, item.isEmpty() ? item : item.elements().next()));
        }
        return documents;
    }

    private Document record(Write write, JsonNode answer) {
        String result = answer.path("result").asText();
        if (write.intent() == Intent.NOTHING) {
            if (result.matches("created|updated")) {
                throw new IllegalStateException("a write that should fail did not: " + answer);
            }
            ledger.add(write.changes(keyColumn, key -> key + " not deleted"), false);
            return write.before();
        }
        if (result.isEmpty()) {
            unanswered.add(write);
            return unused(1).get(0);
        }
        long seqNo = answer.path("_seq_no").asLong();
        ledger.add(
                write.changes(keyColumn, key -> records.answeredDeleteMark(key, seqNo)), !result.equals("not_found"));
        return write.after(answer);
    }

    @Override
    public void stop() {
        writers.stop();
        nodes.awaitQuiet();
        List<Write> writes = List.copyOf(unanswered);
        List<JsonNode> found = get(writes.stream().map(Write::before).toList());
        for (int number = 0; number < writes.size(); number++) {
            Write write = writes.get(number);
            JsonNode source = found.get(number).path("_source");
            boolean committed = write.intent() == Intent.WRITE
                    ? source.path("stamp").asLong(-1) == write.stamp()
                    : write.intent() == Intent.DELETE && source.isMissingNode();
            ledger.add(write.changes(keyColumn, Records::unansweredDeleteMark), committed);
        }
        unanswered.clear();
    }

    void abandon() {
        writers.abandon();
    }

    @Override
    public synchronized Map<String, Map<String, Map<String, String>>> rows() {
        Map<String, Map<String, String>> rows = new HashMap<>();
        for (JsonNode document : get(all)) {
            if (document.path("found").asBoolean()) {
                JsonNode source = document.path("_source");
                String key = keyColumn.keyOf(
                        document.path("_id").asText(), document.path("_routing").textValue(), source);
                rows.put(key, Records.fieldsOf(Document.published(source)));
            }
        }
        return Map.of(Nodes.NAME, rows);
    }

    /** What the index has for each, in the same order. */
    private List<JsonNode> get(List<Document> documents) {
        List<Map<String, String>> wanted = documents.stream()
                .map(document -> document.routings().isEmpty()
                        ? Map.of("_id", document.id())
                        : Map.of(
                                "_id",
                                document.id(),
                                "routing",
                                document.routings().get(0)))
                .toList();
        List<JsonNode> found = new ArrayList<>();
        Waits.until("the documents are read", () -> {
            found.clear();
            if (!wanted.isEmpty()) {
                nodes.rest()
                        .post(Nodes.INDEX + "/_mget", Json.write(Map.of("docs", wanted)))
                        .path("docs")
                        .forEach(found::add);
            }
            return found.stream().allMatch(document -> document.has("found"));
        });
        return found;
    }
}
