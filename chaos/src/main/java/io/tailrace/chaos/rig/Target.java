package io.tailrace.chaos.rig;

import io.tailrace.chaos.schedule.Fault;
import io.tailrace.chaos.schedule.Step;
import java.util.Map;
import java.util.Optional;

/** Real servers that suffer the faults of one subject. */
public interface Target extends AutoCloseable {
    /** Why this machine cannot stage a fault, if it cannot. */
    default Optional<String> cannotStage(Fault fault) {
        return Optional.empty();
    }

    /** Causes a fault and undoes it. It is called for several parties at once. */
    void inject(Step step);

    /** The servers' logs, by name. */
    Map<String, String> logs();

    @Override
    void close();
}
