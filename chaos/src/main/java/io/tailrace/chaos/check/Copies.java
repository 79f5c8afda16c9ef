package io.tailrace.chaos.check;

import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The topics beside the source, at a time when nothing writes.
 *
 * @param rows what the source itself has, by topic and key
 * @param entries in each partition's order
 * @param outOfStep the topics that are out of step now, by the events
 * @param reported the topics that have been out of step since the last check
 * @param causes the topics to which the schedule has given a cause for that
 * @param mayLandLate whether a deposed sender was left unfenced, with which the promise is only for a consumer that drops
 *     old records
 */
public record Copies(
        Map<String, Map<String, Map<String, String>>> rows,
        List<Entry> entries,
        Set<String> outOfStep,
        Set<String> reported,
        Set<String> causes,
        boolean mayLandLate) {}
