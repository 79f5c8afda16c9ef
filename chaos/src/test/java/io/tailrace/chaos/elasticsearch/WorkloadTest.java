package io.tailrace.chaos.elasticsearch;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class WorkloadTest {
    @Test
    void anIdIsLeftAloneAfterACreateThatMayBeAppliedAgain() {
        Document.Write create = Document.missing("new", List.of()).put(1, 10);
        Document created = new Document("new", List.of(), create.result().source(), 1, 1);
        Document old = new Document("old", List.of(), create.result().source(), 0, 1);
        List<Document.Write> writes = List.of(create, old.put(2, 10));
        Document unused = Document.missing("unused", List.of());

        assertThat(Workload.carryOn(writes, List.of(created, old), Duration.ofMillis(50), () -> unused))
                .containsExactly(created, old);
        assertThat(Workload.carryOn(writes, List.of(created, old), Duration.ofSeconds(4), () -> unused))
                .containsExactly(unused, old);
    }
}
