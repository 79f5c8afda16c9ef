package io.tailrace.chaos.rig;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Runs tasks again and again, each on its own thread. */
public final class Repeater {
    private final List<CompletableFuture<Boolean>> threads = new ArrayList<>();
    private volatile boolean stopping;

    public void start(Duration pause, Runnable task) {
        threads.add(Waits.meanwhile(() -> {
            while (!stopping) {
                task.run();
                Waits.pass(pause);
            }
            return true;
        }));
    }

    /** Whether a long task should end early. */
    public boolean isStopping() {
        return stopping;
    }

    /** Lets the tasks end, without waiting. */
    public void abandon() {
        stopping = true;
    }

    /** Waits for the tasks to end, and throws if one of them has. Others can be started afterwards. */
    public void stop() {
        abandon();
        threads.forEach(CompletableFuture::join);
        threads.clear();
        stopping = false;
    }
}
