package io.tailrace.es.internal.node;

import io.tailrace.es.internal.capture.ShardCapture;
import io.tailrace.es.internal.compat.WrittenSource;
import io.tailrace.es.internal.log.ShardOperation;
import io.tailrace.es.internal.log.ShardOperation.Body;
import io.tailrace.es.internal.log.ShardOperation.Form;
import io.tailrace.es.internal.log.ShardOperation.Kind;
import io.tailrace.es.internal.mapping.SourceStorage;
import io.tailrace.es.internal.memory.OperationBuffer;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Supplier;
import org.apache.lucene.util.BytesRef;
import org.elasticsearch.common.bytes.BytesReference;
import org.elasticsearch.index.VersionType;
import org.elasticsearch.index.engine.Engine;
import org.elasticsearch.index.mapper.RoutingFieldMapper;
import org.elasticsearch.index.mapper.SourceFieldMapper;
import org.elasticsearch.index.shard.IndexingOperationListener;
import org.elasticsearch.index.shard.ShardId;
import org.jspecify.annotations.Nullable;

/**
 * The fast path. It runs on the indexing thread, hands a primary's operation to its shard's buffer, and returns. For a
 * shard that is not captured it costs one volatile read.
 */
final class WriteListener implements IndexingOperationListener {
    private final AtomicReferenceArray<@Nullable ShardCapture> captures;
    private final Supplier<SourceStorage> storage;
    private volatile boolean sawOwnVersions;

    WriteListener(AtomicReferenceArray<@Nullable ShardCapture> captures, Supplier<SourceStorage> storage) {
        this.captures = captures;
        this.storage = storage;
    }

    @Override
    public void postIndex(ShardId shardId, Engine.Index index, Engine.IndexResult result) {
        ShardCapture capture = captures.get(shardId.id());
        Body body = capture != null && succeeded(capture, index, result) ? bodyOf(index, capture) : null;
        if (capture != null && body != null) {
            capture.buffer(new ShardOperation(
                    result.getSeqNo(),
                    result.getTerm(),
                    Kind.INDEX,
                    index.id(),
                    routingOf(index),
                    result.getVersion(),
                    !result.isCreated(),
                    body,
                    System.currentTimeMillis()));
        }
    }

    /** The document's source, or null if it is too large to buffer, or must be read from Lucene to be as the index shows it. */
    private @Nullable Body bodyOf(Engine.Index index, ShardCapture capture) {
        SourceStorage source = storage.get();
        if (!source.leavesFieldsOut() || capture.sendsUnstoredFields()) {
            BytesReference sent = WrittenSource.bytesOf(index);
            // A source that came in several network buffers is copied to be joined, so its size is checked first.
            return sent.length() > OperationBuffer.MAX_OPERATION_BYTES
                    ? null
                    : new Body(sent.toBytesRef(), WrittenSource.encodingOf(index), Form.SENT);
        }
        // Elasticsearch has applied the mapping's filter already, and its result is what counts.
        BytesRef stored =
                source.separateVectors() ? null : index.parsedDoc().rootDoc().getBinaryValue(SourceFieldMapper.NAME);
        return stored == null ? null : new Body(stored, null, Form.STORED);
    }

    /** A time series uses the request's routing for a hash of its own, which it does not store. */
    private static @Nullable String routingOf(Engine.Index index) {
        return index.routing() == null || index.parsedDoc().rootDoc().getField(RoutingFieldMapper.NAME) == null
                ? null
                : index.routing();
    }

    @Override
    public void postDelete(ShardId shardId, Engine.Delete delete, Engine.DeleteResult result) {
        ShardCapture capture = captures.get(shardId.id());
        if (capture != null && succeeded(capture, delete, result)) {
            capture.buffer(ShardOperation.delete(
                    result.getSeqNo(),
                    result.getTerm(),
                    delete.id(),
                    result.getVersion(),
                    result.isFound(),
                    System.currentTimeMillis()));
        }
    }

    /**
     * Whether this is a primary's write that took effect. A failed write that used a sequence number is buffered as a
     * no-op.
     */
    private static boolean succeeded(ShardCapture capture, Engine.Operation operation, Engine.Result result) {
        if (operation.origin() != Engine.Operation.Origin.PRIMARY || result.getSeqNo() < 0) {
            return false;
        }
        if (result.getResultType() != Engine.Result.Type.SUCCESS) {
            capture.buffer(ShardOperation.noOp(result.getSeqNo()));
            return false;
        }
        return true;
    }

    @Override
    public Engine.Index preIndex(ShardId shardId, Engine.Index index) {
        noteOwnVersion(shardId, index);
        return index;
    }

    @Override
    public Engine.Delete preDelete(ShardId shardId, Engine.Delete delete) {
        noteOwnVersion(shardId, delete);
        return delete;
    }

    /** It is noted without capture too, since a write that is under way when capture begins is sent. */
    private void noteOwnVersion(ShardId shardId, Engine.Operation operation) {
        if (operation.origin() == Engine.Operation.Origin.PRIMARY && operation.versionType() != VersionType.INTERNAL) {
            if (!sawOwnVersions) {
                sawOwnVersions = true;
            }
            ShardCapture capture = captures.get(shardId.id());
            if (capture != null) {
                capture.onOwnVersion();
            }
        }
    }

    /** Whether an application has chosen the version of a write to one of the index's primaries on this node. */
    boolean sawOwnVersions() {
        return sawOwnVersions;
    }
}
