package io.tailrace.pg.internal.incremental;

import io.tailrace.pg.internal.sink.Outlet;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;

/** The chunks that have been sent. Each counts as progress only once it has arrived. */
final class Arrivals {
    private static final Logger log = LogManager.getLogger(Arrivals.class);
    private static final Duration KEEP_PERIOD = Duration.ofSeconds(1);
    private static final Duration OVERDUE = Duration.ofSeconds(10);

    private final String name;
    private final Outlet outlet;
    private final Progress progress;
    private final Runnable keep;
    private final Deque<Sent> sent = new ArrayDeque<>();
    private boolean unkept;
    private long keptAtNanos = System.nanoTime();

    /** {@code lsn} is where the stream was. */
    private record Sent(Job job, Job.Milestone milestone, long rows, long lsn, long atNanos) {}

    Arrivals(String name, Outlet outlet, Progress progress, Runnable keep) {
        this.name = name;
        this.outlet = outlet;
        this.progress = progress;
        this.keep = keep;
    }

    void add(Job job, Job.Milestone milestone, long rows, long lsn) {
        sent.add(new Sent(job, milestone, rows, lsn, System.nanoTime()));
    }

    /** On an idle stream no later position shows that a chunk has arrived, so now and then the sink must run empty. */
    boolean needsPause(long lsn) {
        Sent oldest = sent.peek();
        return oldest != null && oldest.lsn == lsn && System.nanoTime() - oldest.atNanos > OVERDUE.toNanos();
    }

    void settle() {
        boolean done = false;
        while (!sent.isEmpty() && (outlet.isDrained() || outlet.acknowledged().offset() > sent.element().lsn)) {
            Sent chunk = sent.remove();
            chunk.job.reach(chunk.milestone);
            progress.rowsRead += chunk.rows;
            unkept = true;
            if (chunk.milestone.done() && progress.jobs.remove(chunk.job)) {
                progress.tablesDone++;
                done = true;
                log.info(
                        "[{}] the incremental snapshot of [{}] is complete; [{}] tables are left",
                        name,
                        chunk.job.target().table(),
                        progress.jobs.size());
            }
        }
        if (unkept && (done || System.nanoTime() - keptAtNanos > KEEP_PERIOD.toNanos())) {
            keep.run();
            unkept = false;
            keptAtNanos = System.nanoTime();
        }
    }
}
