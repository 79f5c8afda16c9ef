package io.tailrace.chaos.rig;

import io.tailrace.chaos.check.Ledger;
import io.tailrace.chaos.schedule.Step;
import java.util.List;

/** A database with its capture and its workload. */
public interface Source extends Target {
    Ledger ledger();

    Writers writers();

    Feed feed();

    /** Starts capture, with these faults as it first starts, and the writers. */
    void start(List<Step> opening);

    /** Waits until capture's own bookmark has passed all that has committed so far. It gives capture no help. */
    void awaitCaughtUp();

    /** Whether a sender may have been deposed without being fenced, so that its old records came last. */
    boolean mayLandLate();

    /** Has the topics that are out of step mended, as the manual says to. It throws if the command fails. */
    void repair();

    /** While Kafka is out of reach, commits more than capture has memory for. */
    void flood();

    /** Destroys history that capture has not read and that has deletes, writes on, and returns the stamp at which the gap ends. */
    long loseHistory();

    /** Moves the bookmark over that gap, as a faulty capture would, and lets capture go on. */
    void skipGap();
}
