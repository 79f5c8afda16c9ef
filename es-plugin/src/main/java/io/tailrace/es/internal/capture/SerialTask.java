package io.tailrace.es.internal.capture;

import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;

/** Runs a step on a shared pool at least once after each request, never twice at once, and with one place in its queue. */
final class SerialTask {
    private final Executor executor;
    private final Runnable step;
    private final AtomicInteger requests = new AtomicInteger();

    SerialTask(Executor executor, Runnable step) {
        this.executor = executor;
        this.step = step;
    }

    void request() {
        if (requests.getAndIncrement() == 0) {
            submit();
        }
    }

    private void submit() {
        try {
            executor.execute(this::run);
        } catch (RejectedExecutionException nodeIsStopping) {
            // The queue has no limit, so nothing else refuses a task. The count stays up and no more are tried.
        }
    }

    private void run() {
        int served = requests.get();
        try {
            step.run();
        } finally {
            if (requests.addAndGet(-served) > 0) {
                submit();
            }
        }
    }
}
