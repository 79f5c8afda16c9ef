package io.tailrace.es.internal.history;

import java.io.IOException;
import org.apache.lucene.index.DocValues;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.index.NumericDocValues;
import org.apache.lucene.util.Bits;
import org.elasticsearch.common.lucene.Lucene;
import org.elasticsearch.index.mapper.SeqNoFieldMapper;
import org.elasticsearch.index.mapper.SourceFieldMapper;
import org.elasticsearch.index.mapper.VersionFieldMapper;
import org.jspecify.annotations.Nullable;

/** What Lucene's doc values say of one version of a document. Reading them loads no source. */
record VersionFields(long seqNo, long primaryTerm, long version, boolean tombstone, boolean hasRecoverySource) {

    /** Reads one segment's documents in ascending order. */
    static final class Reader {
        private final @Nullable Bits hardLive;
        private final @Nullable Bits live;
        private final NumericDocValues seqNos;
        private final NumericDocValues primaryTerms;
        private final NumericDocValues versions;
        private final NumericDocValues tombstones;
        private final NumericDocValues recoverySources;

        Reader(LeafReader segment) throws IOException {
            hardLive = Lucene.segmentReader(segment).getHardLiveDocs();
            live = segment.getLiveDocs();
            seqNos = DocValues.getNumeric(segment, SeqNoFieldMapper.NAME);
            primaryTerms = DocValues.getNumeric(segment, SeqNoFieldMapper.PRIMARY_TERM_NAME);
            versions = DocValues.getNumeric(segment, VersionFieldMapper.NAME);
            tombstones = DocValues.getNumeric(segment, SeqNoFieldMapper.TOMBSTONE_NAME);
            recoverySources = DocValues.getNumeric(segment, SourceFieldMapper.RECOVERY_SOURCE_NAME);
        }

        /** Null for a write that failed inside Lucene, and for a nested document, which has no primary term. */
        @Nullable
        VersionFields of(int doc) throws IOException {
            if ((hardLive != null && !hardLive.get(doc)) || !primaryTerms.advanceExact(doc)) {
                return null;
            }
            return new VersionFields(
                    seqNos.advanceExact(doc) ? seqNos.longValue() : -1,
                    primaryTerms.longValue(),
                    versions.advanceExact(doc) ? versions.longValue() : -1,
                    // A tombstone is never live, and few documents have this value, which makes it slow to find.
                    live != null && !live.get(doc) && tombstones.advanceExact(doc),
                    recoverySources.advanceExact(doc));
        }
    }
}
