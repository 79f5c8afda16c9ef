package io.tailrace.es.internal.capture;

import io.tailrace.es.internal.compat.Operations;
import io.tailrace.es.internal.history.ShardOperation;
import io.tailrace.es.internal.history.ShardOperation.Kind;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.elasticsearch.index.VersionType;
import org.elasticsearch.index.engine.Engine;
import org.elasticsearch.index.shard.IndexingOperationListener;
import org.elasticsearch.index.shard.ShardId;
import org.jspecify.annotations.Nullable;

/**
 * The fast path. It runs on the indexing thread, hands a primary's operation to its shard's buffer, and returns. For a
 * shard that is not captured it costs one volatile read.
 */
final class WriteListener implements IndexingOperationListener {
    private final AtomicReferenceArray<@Nullable ShardCapture> captures;

    WriteListener(AtomicReferenceArray<@Nullable ShardCapture> captures) {
        this.captures = captures;
    }

    @Override
    public void postIndex(ShardId shardId, Engine.Index index, Engine.IndexResult result) {
        ShardCapture capture = captures.get(shardId.id());
        if (capture != null && succeeded(capture, index, result)) {
            capture.buffer(new ShardOperation(
                    result.getSeqNo(),
                    Kind.INDEX,
                    index.id(),
                    !result.isCreated(),
                    Operations.sourceOf(index),
                    index.parsedDoc().getXContentType(),
                    System.currentTimeMillis()));
        }
    }

    @Override
    public void postDelete(ShardId shardId, Engine.Delete delete, Engine.DeleteResult result) {
        ShardCapture capture = captures.get(shardId.id());
        if (capture != null && succeeded(capture, delete, result)) {
            if (result.isFound() && result.getVersion() == 1) {
                // The document had been given version 0. In history this looks like the delete of a missing one.
                capture.noteOwnVersions();
            }
            capture.buffer(ShardOperation.delete(
                    result.getSeqNo(), delete.id(), result.isFound(), System.currentTimeMillis()));
        }
    }

    /** Whether this is a primary's write that took effect. One that used up a number and failed leaves a marker. */
    private static boolean succeeded(ShardCapture capture, Engine.Operation operation, Engine.Result result) {
        if (operation.origin() != Engine.Operation.Origin.PRIMARY || result.getSeqNo() < 0) {
            return false;
        }
        if (result.getResultType() != Engine.Result.Type.SUCCESS) {
            capture.buffer(ShardOperation.noOp(result.getSeqNo()));
            return false;
        }
        if (operation.versionType() != VersionType.INTERNAL) {
            capture.noteOwnVersions();
        }
        return true;
    }
}
