package io.tailrace.es.internal.capture;

import static java.util.stream.Collectors.groupingBy;

import java.util.List;
import java.util.Map;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;

/** Logs each cause once when it appears, however many shards it holds up, and once when it is over. */
final class ProblemLog {
    private static final Logger log = LogManager.getLogger(ProblemLog.class);

    private Map<String, List<Problem>> known = Map.of();

    /** Takes all of the node's current problems. Called from one thread. */
    void update(List<Problem> problems) {
        Map<String, List<Problem>> current = problems.stream().collect(groupingBy(ProblemLog::causeOf));
        current.forEach((cause, affected) -> {
            if (!known.containsKey(cause)) {
                Problem first = affected.get(0);
                if (first.stopped()) {
                    log.error("the feed of {} has stopped: {}", first.shard(), first.message());
                } else {
                    log.warn("changes of {} are waiting: {}", shardsOf(affected), first.message());
                }
            }
        });
        known.forEach((cause, affected) -> {
            if (problems.stream()
                            .noneMatch(problem ->
                                    problem.shard().equals(affected.get(0).shard()))
                    && !current.containsKey(cause)) {
                log.info("changes of {} are no longer held up on this node", shardsOf(affected));
            }
        });
        known = current;
    }

    private static String causeOf(Problem problem) {
        return problem.stopped() ? problem.shard() + problem.message() : problem.message();
    }

    private static String shardsOf(List<Problem> affected) {
        return affected.get(0).shard() + (affected.size() == 1 ? "" : " and " + (affected.size() - 1) + " more shards");
    }
}
