package io.tailrace.core.internal.kafka;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/**
 * What a pool's settings mean for each lane: its share of memory by the {@link LanePolicy}, and producer settings that
 * neither lose nor reorder records.
 */
public final class LaneSettings {
    private final PoolSettings config;
    private final String positionsTopic;
    private final int lanes;
    private final long bufferBytes;
    private final long producerBytes;
    private final long maxRequestBytes;
    private final long batchBytes;
    private final long lingerMillis;
    private final boolean compressible;
    private final boolean adaptsCompression;
    private final Map<String, String> producer;

    public LaneSettings(PoolSettings config) {
        this(config, "");
    }

    /** With a topic of positions, the lanes are transactional. */
    public LaneSettings(PoolSettings config, String positionsTopic) {
        this(config, positionsTopic, Long.MAX_VALUE, true);
    }

    private LaneSettings(PoolSettings config, String positionsTopic, long maxBatchBytes, boolean compressible) {
        this.compressible = compressible;
        this.config = config;
        this.positionsTopic = positionsTopic;
        long totalBytes = number("buffer.memory", 32 << 20);
        long wantedBatchBytes = number("batch.size", LanePolicy.DEFAULT_BATCH_BYTES);
        maxRequestBytes = number("max.request.size", 1 << 20);
        lingerMillis = number("linger.ms", LanePolicy.MAX_LINGER_MILLIS);
        lanes = LanePolicy.laneCount(
                new LanePolicy.Sizes(config.lanes(), wantedBatchBytes), totalBytes, maxRequestBytes);
        bufferBytes = totalBytes / lanes;
        // A transactional lane keeps half of its memory for the records that wait for its thread.
        producerBytes = isTransactional() ? bufferBytes / 2 : bufferBytes;
        batchBytes = LanePolicy.batchBytes(Math.min(wantedBatchBytes, maxBatchBytes), producerBytes, maxRequestBytes);
        adaptsCompression = !config.producer().containsKey("compression.type")
                && !LanePolicy.defaultCompression(batchBytes).equals("none");

        // An idempotent producer keeps order with up to five requests in flight; any other, only with one.
        long inFlight = Math.min(number("max.in.flight.requests.per.connection", 5), isDurable() ? 5 : 1);
        long deliveryMillis = Math.max(
                number("delivery.timeout.ms", Integer.MAX_VALUE), lingerMillis + number("request.timeout.ms", 30_000));
        producer = new HashMap<>(config.producer());
        producer.put("enable.idempotence", Boolean.toString(isDurable()));
        producer.put("max.in.flight.requests.per.connection", Long.toString(inFlight));
        producer.put("retries", Integer.toString(Integer.MAX_VALUE));
        producer.put("delivery.timeout.ms", Long.toString(Math.min(deliveryMillis, Integer.MAX_VALUE)));
        producer.put("max.block.ms", "0");
        producer.put("buffer.memory", Long.toString(producerBytes));
        producer.put("batch.size", Long.toString(batchBytes));
        producer.putIfAbsent("compression.type", compressible ? LanePolicy.defaultCompression(batchBytes) : "none");
        producer.putIfAbsent("enable.metrics.push", "false");
        // A broker before 4.1 may take records for a topic that was made anew, with no error that would refresh its
        // partitions.
        producer.putIfAbsent("metadata.max.age.ms", "10000");
        if (isTransactional()) {
            // A dead producer's open transaction holds consumers back for this long, unless it is fenced first.
            long timeoutMillis = transactionTimeout().toMillis();
            producer.put("transaction.timeout.ms", Long.toString(timeoutMillis));
            producer.put("max.block.ms", Long.toString(timeoutMillis));
            long leastMillis = lingerMillis + number("request.timeout.ms", 30_000);
            producer.put(
                    "delivery.timeout.ms",
                    Long.toString(Math.min(Math.max(timeoutMillis, leastMillis), Integer.MAX_VALUE)));
            producer.put("acks", "all");
        }
    }

    public boolean canShrinkBatches() {
        return smallerBatchBytes() < batchBytes;
    }

    public LaneSettings withSmallerBatches() {
        return new LaneSettings(config, positionsTopic, smallerBatchBytes(), compressible);
    }

    /** Whether the codec depends on the records, as it does if the user has chosen none and batches are large enough. */
    public boolean adaptsCompression() {
        return adaptsCompression;
    }

    /** Whether the records are taken to be compressible, which they are at first. */
    public boolean isCompressible() {
        return compressible;
    }

    public LaneSettings withCompressible(boolean next) {
        return new LaneSettings(config, positionsTopic, batchBytes, next);
    }

    /** What to log when these settings replace ones with larger batches. */
    public String shrinkageMessage() {
        return "records go to more partitions at once than " + nameOf("buffer.memory")
                + " has batches for, so from now on a batch has [" + batchBytes + "] bytes, with compression ["
                + producer.get("compression.type") + "]";
    }

    /** How many partitions can have a batch at once. */
    public long batches() {
        return producerBytes / Math.max(1, batchBytes);
    }

    private long smallerBatchBytes() {
        return LanePolicy.shrink(batchBytes, config.producer().getOrDefault("compression.type", "none"));
    }

    private boolean isTransactional() {
        return !positionsTopic.isEmpty();
    }

    public String positionsTopic() {
        return positionsTopic;
    }

    private long number(String name, long fallback) {
        String value = config.producer().get(name);
        try {
            return value == null ? fallback : Long.parseLong(value.strip());
        } catch (NumberFormatException e) {
            throw new IllegalArgumentException(nameOf(name) + " must be a whole number, not [" + value + "]", e);
        }
    }

    public PoolSettings config() {
        return config;
    }

    public int lanes() {
        return lanes;
    }

    public Map<String, String> producer() {
        return producer;
    }

    public String brokers() {
        return config.producer().getOrDefault("bootstrap.servers", "").strip();
    }

    /** Whether an acknowledged record is on every in-sync replica. */
    public boolean isDurable() {
        String acks = config.producer().getOrDefault("acks", "all").strip();
        return isTransactional() || acks.equalsIgnoreCase("all") || acks.equals("-1");
    }

    /** When a lane has more unacknowledged bytes than this, each of its streams may have only one record in flight. */
    public long laneLimitBytes() {
        return bufferBytes / 2;
    }

    /** A stream with more unacknowledged bytes than this must wait, so that a stuck one leaves room for others. */
    public long streamLimitBytes() {
        return bufferBytes / 4;
    }

    public long maxRecordBytes() {
        return Math.min(maxRequestBytes, producerBytes);
    }

    /** The setting behind {@link #maxRecordBytes}. */
    public String recordLimitName() {
        return nameOf(producerBytes < maxRequestBytes ? "buffer.memory" : "max.request.size");
    }

    public Duration transactionTimeout() {
        return Duration.ofMillis(number("transaction.timeout.ms", 30_000));
    }

    public Duration linger() {
        return Duration.ofMillis(lingerMillis);
    }

    /** A producer setting's name as the user writes it, in brackets. */
    public String nameOf(String setting) {
        return "[" + config.settingPrefix() + setting + "]";
    }
}
