package io.tailrace.chaos.check;

import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * All that the checker goes by.
 *
 * @param abandoned the changes that were rolled back, failed or had no effect
 * @param dueOnce the marks of the committed changes that exactly-once delivery covered
 * @param finalState the mark of each row that the source itself has at the end, by key
 * @param deliveries in each partition's order
 */
public record Evidence(
        List<Change> committed,
        List<Change> abandoned,
        Set<String> dueOnce,
        Map<String, String> finalState,
        List<Delivery> deliveries) {}
