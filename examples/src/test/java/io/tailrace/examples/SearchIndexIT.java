package io.tailrace.examples;

import static io.tailrace.examples.Stack.ES;
import static io.tailrace.examples.Stack.KAFKA;
import static io.tailrace.examples.Stack.POSTGRES;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.tailrace.testkit.ChildProcess;
import io.tailrace.testkit.Json;
import io.tailrace.testkit.PgCapture;
import io.tailrace.testkit.PostgresDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("long")
class SearchIndexIT {
    @TempDir
    Path folder;

    final Random random = new Random(1);

    ChildProcess indexChanges(String topic, String index) {
        return Stack.runClass(
                "IndexChanges",
                KAFKA.address(),
                topic,
                ES.url(),
                index,
                folder.resolve("place").toString());
    }

    @Test
    void anIndexFollowsATableThroughATruncateAndAReplayFromTheStart() throws IOException {
        PostgresDatabase db = POSTGRES.createDatabase();
        String topic = db.name() + ".public.books";
        KAFKA.createTopic(topic, 3);
        ES.put("/of-table", "");
        db.execute(
                "CREATE TABLE books (id int PRIMARY KEY, title text); INSERT INTO books SELECT i, 'old' FROM generate_series(1, 50) i");
        Callable<Boolean> equal = () -> Stack.documents("of-table").entrySet().stream()
                .map(document ->
                        document.getKey() + document.getValue().get("title").asText())
                .collect(toSet())
                .equals(Set.copyOf(db.rows("SELECT id || '/' || title FROM books")));

        try (PgCapture capture = Stack.capture(db)) {
            try (ChildProcess sink = indexChanges(topic, "of-table")) {
                sink.awaitThat("it has the snapshot", equal);
                db.execute("TRUNCATE books; INSERT INTO books SELECT i, 'new' FROM generate_series(30, 70) i");
                sink.awaitThat("it has the truncate", equal);
            }
            Files.deleteIfExists(folder.resolve("place"));
            db.execute(
                    "DELETE FROM books WHERE id % 5 = 0",
                    "UPDATE books SET id = -id, title = 'moved' WHERE id % 3 = 0");
            try (ChildProcess sink = indexChanges(topic, "of-table")) {
                sink.awaitThat("it has caught up", equal);
            }
            assertThat(capture.process().stop()).isZero();
        }
    }

    @Test
    void anIndexFollowsAnotherWithRoutingAndDeletesThroughKills() {
        Stack.capturedIndex("original", "index.cdc.format=document");
        ES.put("/copy", "{\"settings\":{\"number_of_shards\":2}}");
        Map<Integer, String> routings = new HashMap<>();
        for (int round = 0; round < 2; round++) {
            Stack.changeDocuments("original", routings, random, 150);
            try (ChildProcess sink = indexChanges("original", "copy")) {
                Stack.changeDocuments("original", routings, random, 50);
                sink.awaitThat("it has caught up", () -> Stack.documents("copy").equals(Stack.documents("original")));
            }
        }
        assertThat(Stack.documents("copy")).hasSizeGreaterThan(10);
    }

    @Test
    void aReindexTakesNothingStaleFromTheTopicAndKeepsTheAliasAsItWas() {
        Stack.capturedIndex("old", "index.cdc.format=document");
        IntStream.range(0, 5).forEach(n -> ES.put("/old/_doc/1", "{\"of\":\"an earlier index\"}"));
        ES.delete("/old");
        ES.put("/old", """
                {"settings":{"index.cdc.enabled":true,"index.cdc.topic":"old","index.cdc.format":"document",
                  "index.cdc.events.topic":"events"},
                 "aliases":{"shown":{"filter":{"term":{"shown":true}},"is_write_index":true}}}""");
        ES.put("/old/_doc/1", "{\"n\":1}");
        ES.put("/old/_doc/2", "{\"n\":2}");
        ES.put("/old/_settings", "{\"index.cdc.enabled\":false}");
        await().until(() -> ES.get("/old/_cdc/stats").path("shards").isEmpty());
        ES.put("/old/_doc/2", "{\"n\":3}");
        ES.put("/old/_settings", "{\"index.cdc.enabled\":true}");
        ES.put("/new", "");
        JsonNode alias = ES.get("/_alias/shown").get("old");
        await().until(() ->
                ES.get("/old/_cdc/stats").at("/shards/0/out_of_step").asBoolean());
        try (ChildProcess refused = Stack.runClass("Reindex", KAFKA.address(), ES.url(), "shown", "new")) {
            assertThat(refused.awaitExit()).isNotZero();
            assertThat(refused.log()).contains("is out of step");
        }
        ES.post("/old/_cdc/accept", "");
        await().until(() ->
                !ES.get("/old/_cdc/stats").at("/shards/0/out_of_step").asBoolean());

        try (ChildProcess reindex = Stack.runClass("Reindex", KAFKA.address(), ES.url(), "shown", "new")) {
            assertThat(reindex.awaitExit()).as(reindex.log()).isZero();
        }

        assertThat(Stack.documents("new")).isEqualTo(Stack.documents("old"));
        assertThat(ES.get("/_alias/shown")).containsExactly(alias);
        assertThat(ES.get("/_alias/shown").has("new")).isTrue();
    }

    @Test
    void aReindexUnderWritesLosesNoneThatWasAcknowledged() {
        Stack.capturedIndex("books-1", "index.cdc.format=document");
        ES.put("/books-1/_alias/books", "");
        ES.put("/books-2", "{\"settings\":{\"number_of_shards\":3}}");
        Map<String, JsonNode> written = new TreeMap<>();

        try (ChildProcess reindex = Stack.runClass("Reindex", KAFKA.address(), ES.url(), "books", "books-2")) {
            int[] count = {0};
            await().atMost(Duration.ofMinutes(3))
                    .pollInSameThread()
                    .pollInterval(Duration.ofMillis(10))
                    .until(() -> {
                        String id = Integer.toString(++count[0] % 500);
                        String document = "{\"n\":" + count[0] + "}";
                        if (ES.send("PUT", "/books/_doc/" + id, document).status() / 100 == 2) {
                            written.put(id + "/", Json.parse(document));
                        }
                        return !reindex.isAlive();
                    });
            assertThat(reindex.awaitExit()).as(reindex.log()).isZero();
        }

        assertThat(ES.get("/_alias/books").fieldNames()).toIterable().containsExactly("books-2");
        assertThat(Stack.documents("books")).isNotEmpty().isEqualTo(written);
    }
}
