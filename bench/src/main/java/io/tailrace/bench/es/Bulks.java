package io.tailrace.bench.es;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toCollection;

import io.tailrace.bench.measure.Usage;
import io.tailrace.testkit.Rest;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

/** Bulk requests of 1,000 nested documents of about 300 bytes, made beforehand so that the client costs little. */
final class Bulks {
    /** A field that identifies a document, and differs from its id. */
    static final String KEY_COLUMN = "order";

    private static final int CLIENTS = 2;
    private static final String DOCUMENT = """
            {"order":%d,"status":"%s","total":%d.%02d,"placed":"2024-05-%02dT10:%02d:00Z","customer":{"id":%d,"name":"customer %d",\
            "address":{"city":"city%d","zip":"%05d"}},"items":[{"sku":"sku-%d","count":%d},{"sku":"sku-%d","count":1}],\
            "note":"%s"}""";

    private final List<byte[]> bodies;

    /** Inserts, with the ids from 0 on. */
    Bulks(int documents) {
        this(documents, Bulks::index);
    }

    private Bulks(int documents, BiFunction<Integer, Random, String> action) {
        Random random = new Random(1);
        bodies = IntStream.range(0, documents / 1000)
                .mapToObj(bulk -> IntStream.range(bulk * 1000, (bulk + 1) * 1000)
                        .mapToObj(number -> action.apply(number, random))
                        .collect(joining())
                        .getBytes(UTF_8))
                .toList();
    }

    /** Replaces two thirds of as many inserted documents and deletes the others, in random order. No key changes. */
    static Bulks changing(int documents) {
        List<Integer> ids = IntStream.range(0, documents).boxed().collect(toCollection(ArrayList::new));
        Collections.shuffle(ids, new Random(2));
        return new Bulks(
                documents,
                (number, random) -> number % 3 == 0
                        ? "{\"delete\":{\"_id\":\"" + ids.get(number) + "\"}}\n"
                        : index(ids.get(number), random));
    }

    private static String index(int id, Random random) {
        String note = "leave at the side door, and ring twice " + random.nextInt(1_000_000);
        return "{\"index\":{\"_id\":\"" + id + "\"}}\n" + document(id + 1, random, note) + '\n';
    }

    static String document(int id, Random random, String note) {
        int customer = random.nextInt(100_000);
        return DOCUMENT.formatted(
                id,
                List.of("placed", "paid", "shipped").get(random.nextInt(3)),
                random.nextInt(1000),
                random.nextInt(100),
                1 + random.nextInt(28),
                random.nextInt(60),
                customer,
                customer,
                customer % 500,
                customer % 99_999,
                random.nextInt(10_000),
                1 + random.nextInt(9),
                random.nextInt(10_000),
                note);
    }

    int documents() {
        return bodies.size() * 1000;
    }

    /** Documents a second, if the work handles each once. */
    double rateOf(Runnable work) {
        long startNanos = System.nanoTime();
        work.run();
        return documents() / Usage.secondsSince(startNanos);
    }

    void sendTo(Rest rest, String index) {
        AtomicInteger next = new AtomicInteger();
        Runnable client = () -> {
            for (int bulk = next.getAndIncrement(); bulk < bodies.size(); bulk = next.getAndIncrement()) {
                Rest.Response response = rest.send(
                        "POST", "/" + index + "/_bulk?filter_path=errors", "application/x-ndjson", bodies.get(bulk));
                if (!response.body().equals("{\"errors\":false}")) {
                    throw new IllegalStateException("a bulk request gave " + response);
                }
            }
        };
        IntStream.range(0, CLIENTS)
                .mapToObj(unused -> CompletableFuture.runAsync(client, work -> new Thread(work).start()))
                .toList()
                .forEach(CompletableFuture::join);
    }
}
