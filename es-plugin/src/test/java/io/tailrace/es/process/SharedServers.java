package io.tailrace.es.process;

import io.tailrace.testkit.ElasticsearchNode;
import io.tailrace.testkit.KafkaBroker;
import io.tailrace.testkit.Rest;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** One broker and one node with the installed zip, for every test that needs no more. They end with the JVM. */
abstract class SharedServers {
    static final KafkaBroker kafka = new KafkaBroker(Map.of(
            "auto.create.topics.enable", "false",
            "authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "allow.everyone.if.no.acl.found", "true"));
    static final ElasticsearchNode node = ElasticsearchNode.startSingle(Map.of());
    static final Rest rest = node.rest();

    private int logStart;

    @BeforeEach
    void startAfresh() {
        kafka.restart();
        node.start();
        logStart = node.process().log().length();
        setCluster("bootstrap.servers", kafka.address());
    }

    @AfterEach
    void cleanUp() {
        rest.get("/_settings?expand_wildcards=open,closed")
                .propertyStream()
                .map(Map.Entry::getKey)
                .filter(index -> !index.startsWith("."))
                .forEach(index -> rest.delete("/" + index));
        setCluster("*", null);
    }

    /** Sets {@code indices.cdc.*} settings, given as names and values. */
    static void setCluster(Object... namesAndValues) {
        CdcSettings.setCluster(rest, namesAndValues);
    }

    /** A captured index with a new topic of the same name. */
    static TestIndex capturedIndex(int partitions, Object... settings) {
        String name = newName();
        kafka.createTopic(name, partitions);
        return TestIndex.captured(rest, kafka, name, settings);
    }

    static String newName() {
        return "i" + UUID.randomUUID().toString().substring(0, 8);
    }

    /** The node's log lines since the test began that hold this text. */
    List<String> logLines(String text) {
        return node.process()
                .log()
                .substring(logStart)
                .lines()
                .filter(line -> line.contains(text))
                .toList();
    }

    String awaitLogLine(String text) {
        node.process().awaitThat("the log says: " + text, () -> !logLines(text).isEmpty());
        return logLines(text).get(0);
    }
}
