package io.tailrace.es.internal.retention;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.SegmentReader;
import org.apache.lucene.util.Bits;
import org.elasticsearch.common.lucene.Lucene;
import org.jspecify.annotations.Nullable;

/**
 * The documents of a shard's copy that were dead at one moment: superseded, deleted, or tombstones. It keeps Lucene's
 * own bit sets, and no reader or file.
 *
 * @param maxSeqNo the operations that replaced them are all at or below this
 * @param segments by name, which an engine never uses twice
 */
record DeadDocuments(long maxSeqNo, Map<String, Segment> segments) {
    static final DeadDocuments NONE = new DeadDocuments(Long.MAX_VALUE, Map.of());

    /** One segment's dead documents, and those of its tombstones that must outlast other segments. */
    record Segment(@Nullable Bits live, int deadCount, PinnedTombstones pinned) {
        boolean isDead(int doc) {
            return live != null && !live.get(doc);
        }
    }

    /** {@code maxSeqNo} must have been read after the reader was opened. */
    static DeadDocuments in(IndexReader reader, long maxSeqNo) {
        Map<String, Segment> segments = new HashMap<>();
        for (LeafReaderContext leaf : reader.leaves()) {
            SegmentReader segment = Lucene.segmentReader(leaf.reader());
            segments.put(
                    segment.getSegmentName(),
                    new Segment(segment.getLiveDocs(), segment.numDeletedDocs(), PinnedTombstones.NONE));
        }
        return new DeadDocuments(maxSeqNo, segments);
    }

    /** Whether a document was live before an operation. If it is dead in a later sample, that operation may be why. */
    Optional<Boolean> wasLiveBefore(long seqNo, String segment, int doc) {
        return Optional.ofNullable(segments.get(segment))
                .map(sampled -> !sampled.isDead(doc))
                .filter(live -> live || maxSeqNo < seqNo);
    }

    /** How many of a segment's dead documents nothing pins. */
    int unpinnedIn(String segment) {
        Segment sampled = segments.get(segment);
        return sampled == null ? 0 : sampled.deadCount - sampled.pinned.count();
    }
}
