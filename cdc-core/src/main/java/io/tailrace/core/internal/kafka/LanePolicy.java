package io.tailrace.core.internal.kafka;

import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;

/**
 * The rules for lanes and batches: how many lanes there are, which one a stream joins, how large a batch is, and when
 * batches shrink.
 *
 * <p>A <em>lane</em> is one Kafka producer and the streams that are pinned to it. The lanes of a pool share {@code
 * buffer.memory} equally. A producer takes a whole batch's memory for each partition that has a record waiting, so
 * large batches starve a lane that writes to many partitions at once.
 */
public final class LanePolicy {
    /** Kafka's default {@code batch.size}. Batches never shrink below it. */
    public static final int DEFAULT_BATCH_BYTES = 16384;

    /**
     * A codec takes some 130 kB for each open batch, outside {@code buffer.memory}. With smaller batches than this,
     * that would come to many times the budget.
     */
    private static final int MIN_COMPRESSED_BATCH_BYTES = 65536;

    private static final int BATCHES_PER_LANE = 128;

    /** A lane that has met this many topics, one at a time, asks about all that its stream expects. */
    public static final int FEW_TOPICS = 8;

    /** The most that {@link #heavyLoadLingerMillis} gives. */
    static final int MAX_LINGER_MILLIS = 100;

    private LanePolicy() {}

    /** A number of lanes and the batch size that suits it. */
    public record Sizes(long lanes, long batchBytes) {}

    /**
     * The sizes for a user who has not set {@code batch.size}, which aim at 128 batches for each lane.
     *
     * @param wanted the most lanes and the largest batch
     * @param mayReduceLanes whether there may be fewer lanes, so that each has room for batches worth compressing
     */
    public static Sizes defaultSizes(Sizes wanted, long totalBytes, String compression, boolean mayReduceLanes) {
        long share = totalBytes / BATCHES_PER_LANE;
        long minBytes = minBatchBytes(compression);
        long lanes = isCompressed(compression) && mayReduceLanes
                ? Math.max(1, Math.min(wanted.lanes(), share / minBytes))
                : wanted.lanes();
        return new Sizes(lanes, Math.max(minBytes, Math.min(share / lanes, wanted.batchBytes())));
    }

    /** As many of the wanted lanes as can each hold two requests, and at least one. */
    static int laneCount(Sizes wanted, long totalBytes, long maxRequestBytes) {
        long lanesThatFit = totalBytes / Math.max(1, 2 * Math.max(maxRequestBytes, wanted.batchBytes()));
        return (int) Math.max(1, Math.min(wanted.lanes(), lanesThatFit));
    }

    /** A batch must fit in one request, and twice in its producer's memory. */
    static long batchBytes(long wantedBytes, long producerBytes, long maxRequestBytes) {
        return Math.min(wantedBytes, Math.min(producerBytes / 2, maxRequestBytes));
    }

    /** The codec for a user who has chosen none. */
    static String defaultCompression(long batchBytes) {
        return batchBytes < MIN_COMPRESSED_BATCH_BYTES ? "none" : "lz4";
    }

    /**
     * How long a record waits under heavy load, if the user has set no {@code linger.ms}. Batches are small when many
     * partitions are busy. Each then takes longer to gather a few records, and a batch costs more than several records do.
     */
    public static int heavyLoadLingerMillis(long batchBytes) {
        if (batchBytes < MIN_COMPRESSED_BATCH_BYTES) {
            return MAX_LINGER_MILLIS;
        }
        return batchBytes == MIN_COMPRESSED_BATCH_BYTES ? MAX_LINGER_MILLIS / 2 : MAX_LINGER_MILLIS / 4;
    }

    /** The next smaller batch size. Batches stay large enough for a codec that the user chose. */
    static long shrink(long batchBytes, String chosenCompression) {
        return Math.max(batchBytes / 4, minBatchBytes(chosenCompression));
    }

    private static long minBatchBytes(String compression) {
        return isCompressed(compression) ? MIN_COMPRESSED_BATCH_BYTES : DEFAULT_BATCH_BYTES;
    }

    private static boolean isCompressed(String compression) {
        return !compression.strip().equalsIgnoreCase("none");
    }

    /** Adds a lane to {@code lanes} if there may be another, and returns the one with the fewest streams. */
    public static <L> L chooseLane(List<L> lanes, int maxLanes, Supplier<L> newLane, ToIntFunction<L> streamsOn) {
        if (lanes.size() < maxLanes) {
            lanes.add(newLane.get());
        }
        return lanes.stream().min(Comparator.comparingInt(streamsOn)).orElseThrow();
    }

    /**
     * Counts how often one stream finds its producer with no memory for another batch. Batches shrink after more than
     * ten such shortages, each within a minute of the last. Not thread-safe.
     */
    public static final class ShortageCounter {
        private static final long EXPIRY_NANOS = Duration.ofMinutes(1).toNanos();
        private static final int TOLERATED = 10;

        private int count;
        private long lastAtNanos;

        public void record(long nowNanos) {
            count = nowNanos - lastAtNanos > EXPIRY_NANOS ? 1 : count + 1;
            lastAtNanos = nowNanos;
        }

        public boolean callsForSmallerBatches() {
            return count > TOLERATED;
        }

        public void reset() {
            count = 0;
        }
    }
}
