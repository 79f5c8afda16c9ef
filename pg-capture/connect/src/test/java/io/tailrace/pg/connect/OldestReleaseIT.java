package io.tailrace.pg.connect;

import static io.tailrace.pg.connect.Servers.POSTGRES;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.testkit.Conformance;
import io.tailrace.testkit.ConnectWorker;
import io.tailrace.testkit.KafkaBroker;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The plug-in is compiled against the newest Kafka, and must link and work on the oldest that it supports. */
@Tag("long")
class OldestReleaseIT {
    @Test
    void everyOperationAndScenarioWorks() {
        try (KafkaBroker kafka = new KafkaBroker(KafkaBroker.V3_6, Map.of());
                ConnectWorker worker = new ConnectWorker(kafka, KafkaBroker.V3_6, Map.of())) {
            new Runbook(kafka, worker).run();
            Conformance.SCENARIOS.stream()
                    .filter(name -> Conformance.runsOn(name, POSTGRES))
                    .forEach(name -> ConformanceIT.play(name, kafka, worker));
            assertThat(worker.process().log()).doesNotContain("untried");
        }
    }
}
