package io.tailrace.pg.internal.event;

/**
 * A record's place among those of its transaction, from 1. Tombstones are not counted.
 *
 * @param inCollection its place among those of its table, or among the messages
 */
public record Order(long total, long inCollection) {
    Order next() {
        return new Order(total + 1, inCollection + 1);
    }
}
