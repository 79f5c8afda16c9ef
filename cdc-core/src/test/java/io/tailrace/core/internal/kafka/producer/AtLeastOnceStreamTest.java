package io.tailrace.core.internal.kafka.producer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.tailrace.core.Obstacle;
import io.tailrace.core.Position;
import io.tailrace.core.internal.kafka.ManualScheduler;
import io.tailrace.core.internal.kafka.PoolSettings;
import java.time.Duration;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class AtLeastOnceStreamTest {
    @Test
    void aRecordThatAMarkCoversCannotBeTakenBackWithoutARewind() {
        ManualScheduler scheduler = new ManualScheduler();
        AtLeastOncePool pool = new AtLeastOncePool(
                new PoolSettings(1, Map.of("bootstrap.servers", "broker:1")),
                new FakeKafka(new Random(1))::newProducer,
                scheduler);
        AtLeastOnceStream stream = new AtLeastOnceStream(pool, scheduler, Position.ZERO, () -> {});
        Position position = new Position(1, 0);
        stream.tryAcquire(position);
        scheduler.advance(Duration.ZERO);
        ProducerLane lane = stream.tryAcquire(position).lane();
        ProbeTracker.PartitionState partition = lane.probes().of("topic", 0);
        partition.accepted(10, scheduler.nanoTime(), 0);
        InFlightRecord record = stream.begin(new InFlightRecord.Info(lane, partition, "topic", position, 10, false));
        stream.eventTaken(position);

        assertThatIllegalStateException()
                .isThrownBy(() -> stream.onRefused(record, new Obstacle(Obstacle.Kind.REJECTED, "refused")));
        assertThat(stream.acknowledged()).isEqualTo(Position.ZERO);
    }
}
