package io.tailrace.core.internal.kafka.transactional;

import io.tailrace.core.internal.kafka.ManualScheduler;
import io.tailrace.core.internal.kafka.PoolSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** A process with a {@link TransactionalPool}, whose lanes' threads move only when the test says so. */
final class TestProcess implements TransactionalPool.Threads {
    final ManualScheduler scheduler = new ManualScheduler();
    final TransactionalPool pool;
    final List<Committer> lanes = new ArrayList<>();

    private final Set<Committer> retired = new HashSet<>();
    private final Set<Committer> inRound = new HashSet<>();

    TestProcess(FakeTransactions kafka, PoolSettings config) {
        pool = new TransactionalPool(config, FakeTransactions.POSITIONS, kafka::connect, scheduler, this);
    }

    /** Gives a lane a round, unless it is in the middle of one. */
    void run(Committer lane) {
        if (inRound.add(lane)) {
            boolean last = retired.contains(lane);
            lane.round();
            if (last) {
                lane.finish();
                lanes.remove(lane);
            }
            inRound.remove(lane);
        }
    }

    void tick() {
        scheduler.advance(CommitSchedule.INTERVAL);
        List.copyOf(lanes).forEach(this::run);
        scheduler.advance(Duration.ZERO);
    }

    @Override
    public void start(Committer committer) {
        lanes.add(committer);
    }

    @Override
    public void expire(Duration timeout) {
        retired.addAll(lanes);
    }

    @Override
    public void awaitEnd() {
        tick();
    }
}
