package io.tailrace.chaos.check;

import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What the writers did, and what arrived.
 *
 * @param abandoned the changes that were rolled back, failed or had no effect
 * @param dueOnce the marks of the committed changes that exactly-once delivery covered
 * @param committedBy by its mark, a time in epoch milliseconds at which a change was known to have committed
 * @param deliveries in each partition's order
 */
public record Evidence(
        List<Change> committed,
        List<Change> abandoned,
        Set<String> dueOnce,
        Map<String, Long> committedBy,
        List<Delivery> deliveries) {}
