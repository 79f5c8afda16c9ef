package io.tailrace.pg.connect;

import static io.tailrace.pg.connect.Servers.Brokers.KAFKA;
import static io.tailrace.pg.connect.Servers.POSTGRES;
import static io.tailrace.pg.connect.Servers.Workers.WORKER;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tailrace.testkit.Conformance;
import io.tailrace.testkit.ConnectWorker;
import io.tailrace.testkit.Kafka;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** On a worker too, each scenario makes the records that Debezium's consumers expect once the class names are changed. */
class ConformanceIT {
    @ParameterizedTest
    @FieldSource("io.tailrace.testkit.Conformance#SCENARIOS")
    void scenarioMakesTheExpectedRecords(String name) {
        assumeTrue(Conformance.runsOn(name, POSTGRES));
        play(name, KAFKA, WORKER);
    }

    static void play(String name, Kafka kafka, ConnectWorker worker) {
        try (Conformance scenario = new Conformance(name, POSTGRES, kafka)) {
            Map<String, String> settings = scenario.settings();
            settings.put("connector.class", ConnectWorker.CONNECTOR);
            settings.replaceAll((key, value) ->
                    value.replaceFirst("^io\\.debezium\\.transforms\\.(outbox\\.)?", "io.tailrace.pg.transforms."));
            worker.put(settings);
            try {
                worker.awaitStreaming(name);
                scenario.play();
            } finally {
                worker.request("DELETE", name, "");
            }
        }
    }
}
