package io.tailrace.chaos.rig;

import java.time.Duration;
import java.util.Map;

/** A source's workload, as the check sees it. */
public interface Writers {
    /** Starts writing, or goes on after a {@link #stop}. */
    void start();

    /** Stops writing, and settles each write that had no answer by what the source itself now has. */
    void stop();

    /** The fields of each row in the source, by topic and key. */
    Map<String, Map<String, Map<String, String>>> rows();

    /** Writes for a second more than this, and then stops. */
    default void writeFor(Duration time) {
        start();
        Waits.pass(time.plusSeconds(1));
        stop();
    }
}
