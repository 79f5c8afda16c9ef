package io.tailrace.es.internal.history;

import org.elasticsearch.common.bytes.BytesArray;
import org.elasticsearch.common.bytes.BytesReference;
import org.elasticsearch.xcontent.XContentType;
import org.jspecify.annotations.Nullable;

/**
 * What one sequence number of a shard was used for.
 *
 * @param existed whether the document existed before the operation
 * @param source the document as it was sent, and empty where there is none
 * @param sourceType the source's encoding, or null from history, which does not keep it
 * @param timeMillis when the primary applied it, or when it was read from history
 */
public record ShardOperation(
        long seqNo,
        Kind kind,
        String id,
        boolean existed,
        BytesReference source,
        @Nullable XContentType sourceType,
        long timeMillis) {

    /** The sorts of operation. */
    public enum Kind {
        INDEX,
        DELETE,
        /** A write that failed after it had its number, or a hole that a new primary filled. */
        NO_OP,
        /** Not an operation, but a document that a backfill found. It has no sequence number. */
        LIVE
    }

    public static ShardOperation delete(long seqNo, String id, boolean existed, long timeMillis) {
        return new ShardOperation(seqNo, Kind.DELETE, id, existed, BytesArray.EMPTY, null, timeMillis);
    }

    static ShardOperation live(String id, BytesReference source) {
        return new ShardOperation(-1, Kind.LIVE, id, false, source, null, System.currentTimeMillis());
    }

    public static ShardOperation noOp(long seqNo) {
        return new ShardOperation(seqNo, Kind.NO_OP, "", false, BytesArray.EMPTY, null, 0);
    }

    /** Whether it changed a document, and so has a record. */
    public boolean isChange() {
        return kind == Kind.INDEX || (kind == Kind.DELETE && existed);
    }
}
