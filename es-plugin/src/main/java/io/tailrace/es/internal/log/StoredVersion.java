package io.tailrace.es.internal.log;

import java.io.IOException;
import java.util.Optional;
import java.util.OptionalLong;

/** One version of a document, or a tombstone, in an open {@link HistoryView}. It holds none of the document's bytes. */
public interface StoredVersion {
    /** Its sequence number, or -1 in an index that discards those of old documents. */
    long seqNo();

    long version();

    /** Whether it stands for a delete or a no-op. */
    boolean isTombstone();

    /**
     * Whether it was the document's current version when this copy of the shard last looked before an operation. Empty
     * if the copy has not looked, as after a restart.
     */
    Optional<Boolean> wasLiveBefore(long seqNo);

    /**
     * Says when it stopped being the current version, and is the highest number if it still is. It is below the
     * checkpoint's {@code stampedFromSeqNo} if an earlier operation than that replaced it, unless that operation's
     * version or tombstone is still there. It is also below if this copy did not stamp deletions yet at the time. Empty
     * if this node's version cannot stamp them.
     */
    OptionalLong deletionStamp() throws IOException;

    /**
     * Reads the operation that wrote it.
     *
     * @throws HistoryView.GoneException if that form of its source is no longer there
     */
    ShardOperation load(ShardOperation.Form form) throws IOException;
}
