package io.tailrace.es.process;

import io.tailrace.testkit.KafkaBroker;

class RecordsIT extends RecordScenarios<KafkaBroker> {
    RecordsIT() {
        super(SharedServers.running());
    }
}
