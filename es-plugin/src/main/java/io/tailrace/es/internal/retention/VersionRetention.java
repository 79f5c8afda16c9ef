package io.tailrace.es.internal.retention;

import java.io.Closeable;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.MergePolicy;
import org.elasticsearch.common.lucene.Lucene;
import org.elasticsearch.core.CheckedRunnable;
import org.elasticsearch.core.Releasables;
import org.elasticsearch.index.engine.Engine;
import org.jspecify.annotations.Nullable;

/**
 * Decides which dead documents one copy of a shard, primary or replica, may merge away.
 *
 * <p>A retention lease cannot keep a previous version, because it goes by a document's own sequence number and not by
 * its successor's. So a captured copy keeps every dead document until it is released. The copy samples its dead
 * documents and then its highest sequence number, and releases that sample once the replicated checkpoint has passed
 * the number. Nothing of this is stored: after a restart no document is released, which is safe.
 */
public final class VersionRetention {
    /** What it needs of the engine. */
    interface Documents {
        /** A reader that has every operation up to this one. */
        Engine.Searcher open(long throughSeqNo);

        long maxSeqNo();
    }

    private static final int MAX_DEFERRALS = 2;

    private final BooleanSupplier enabled;
    private final Supplier<OptionalLong> backlogStart;
    private final AtomicInteger holds = new AtomicInteger();
    private volatile DeadDocuments pending = DeadDocuments.NONE;
    private volatile DeadDocuments released = DeadDocuments.NONE;
    private IndexReader.@Nullable CacheKey sampledReader;
    private int deferrals;

    /** {@code backlogStart} gives the first undelivered operation as far as this copy knows, if it has a lease. */
    VersionRetention(BooleanSupplier enabled, Supplier<OptionalLong> backlogStart) {
        this.enabled = enabled;
        this.backlogStart = backlogStart;
    }

    /** Keeps documents through merges. It works inside the policies that an engine adds, or around them. */
    MergePolicy inner(MergePolicy policy) {
        return new RetentionMergePolicy(policy, this::released);
    }

    /** Keeps segments that have no live document. The policies that an engine adds must not answer in its place. */
    MergePolicy outer(MergePolicy policy) {
        return new SegmentKeepingMergePolicy(policy, this::released);
    }

    private Optional<DeadDocuments> released() {
        return isActive() ? Optional.of(released) : Optional.empty();
    }

    boolean isActive() {
        return holds.get() > 0 || enabled.getAsBoolean() || backlogStart.get().isPresent();
    }

    /** Keeps versions until it is closed, for the moments when neither the settings nor a lease say to. */
    Closeable hold() {
        holds.incrementAndGet();
        return Releasables.releaseOnce(holds::decrementAndGet);
    }

    /** See {@link io.tailrace.es.internal.log.StoredVersion#wasLiveBefore}. */
    public Optional<Boolean> wasLiveBefore(long seqNo, String segment, int doc) {
        return pending.wasLiveBefore(seqNo, segment, doc).or(() -> released.wasLiveBefore(seqNo, segment, doc));
    }

    /** Takes a sample, unless one is waiting to be released or nothing has changed since the last. It reads no file. */
    synchronized void sample(Documents documents) {
        if (pending.equals(DeadDocuments.NONE)) {
            try (Engine.Searcher searcher = documents.open(-1)) {
                IndexReader.CacheKey reader =
                        searcher.getIndexReader().getReaderCacheHelper().getKey();
                if (released.equals(DeadDocuments.NONE) || !reader.equals(sampledReader)) {
                    sampledReader = reader;
                    pending = DeadDocuments.in(searcher.getIndexReader(), documents.maxSeqNo());
                }
            }
        }
    }

    /**
     * Releases what it can, and samples again. One thread calls it, about once a second.
     *
     * @param storeLeases puts the copy's leases on its disk, so that no crash brings back an earlier checkpoint
     */
    void advance(Documents documents, CheckedRunnable<IOException> storeLeases) throws IOException {
        if (!isActive()) {
            pending = DeadDocuments.NONE;
            released = DeadDocuments.NONE;
            return;
        }
        long undeliveredSeqNo = backlogStart.get().orElse(0);
        // Two rounds, because if capture has caught up, the fresh sample can be released right after the old one.
        for (int round = 0; round < 2; round++) {
            sample(documents);
            DeadDocuments sample = pending;
            if (sample.maxSeqNo() >= undeliveredSeqNo) {
                return;
            }
            // A release may need a reader that has the sample's operations. A busy shard soon has one with no refresh.
            if (documents.maxSeqNo() > sample.maxSeqNo() && deferrals++ < MAX_DEFERRALS) {
                return;
            }
            deferrals = 0;
            storeLeases.run();
            released = withPins(sample, documents);
            pending = DeadDocuments.NONE;
        }
    }

    private DeadDocuments withPins(DeadDocuments sample, Documents documents) throws IOException {
        try (Engine.Searcher searcher = documents.open(-1)) {
            if (!hasNewTombstones(segmentsOf(searcher))) {
                return withPins(sample, segmentsOf(searcher));
            }
        }
        // A replica may have got an older version after its tombstone.
        try (Engine.Searcher searcher = documents.open(sample.maxSeqNo())) {
            return withPins(sample, segmentsOf(searcher));
        }
    }

    private boolean hasNewTombstones(Map<String, LeafReader> segments) throws IOException {
        for (Map.Entry<String, LeafReader> segment : segments.entrySet()) {
            if (!released.segments().containsKey(segment.getKey()) && PinnedTombstones.existIn(segment.getValue())) {
                return true;
            }
        }
        return false;
    }

    private DeadDocuments withPins(DeadDocuments sample, Map<String, LeafReader> current) throws IOException {
        Map<String, DeadDocuments.Segment> segments = new HashMap<>();
        for (Map.Entry<String, LeafReader> segment : current.entrySet()) {
            String name = segment.getKey();
            DeadDocuments.Segment sampled = sample.segments().get(name);
            if (sampled != null) {
                DeadDocuments.Segment earlier = released.segments().get(name);
                PinnedTombstones pinned;
                if (earlier != null && earlier.pinned().isCurrent(current.keySet())) {
                    pinned = earlier.pinned();
                } else {
                    pinned = PinnedTombstones.existIn(segment.getValue())
                            ? PinnedTombstones.find(name, current)
                            : PinnedTombstones.NONE;
                }
                segments.put(name, new DeadDocuments.Segment(sampled.live(), sampled.deadCount(), pinned));
            }
        }
        return new DeadDocuments(sample.maxSeqNo(), segments);
    }

    private static Map<String, LeafReader> segmentsOf(Engine.Searcher searcher) {
        Map<String, LeafReader> segments = new HashMap<>();
        for (LeafReaderContext leaf : searcher.getIndexReader().leaves()) {
            segments.put(Lucene.segmentReader(leaf.reader()).getSegmentName(), leaf.reader());
        }
        return segments;
    }
}
