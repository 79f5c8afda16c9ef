package io.tailrace.chaos.check;

/**
 * Where a record is in Kafka.
 *
 * @param generation how often the topic had been deleted and created again
 */
public record Place(String topic, int generation, int partition, long offset) {
    /** Names the partition, within which alone records have an order. */
    String log() {
        return topic + "#" + generation + "-" + partition;
    }

    @Override
    public String toString() {
        return log() + "@" + offset;
    }
}
