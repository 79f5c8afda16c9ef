package io.tailrace.es.internal.document;

import io.tailrace.core.ChangeEvent;
import io.tailrace.core.Operation;
import io.tailrace.core.Position;
import io.tailrace.core.Row;
import io.tailrace.es.internal.history.ShardOperation;
import java.util.Objects;
import org.elasticsearch.common.xcontent.XContentHelper;
import org.elasticsearch.xcontent.XContentType;
import org.jspecify.annotations.Nullable;

/** A shard's operation as a change event. */
public record DocumentChange(ShardOperation write, XContentType sourceType, Layout layout) implements ChangeEvent {

    /** The position of the operation with this sequence number. */
    public static Position positionOf(long seqNo) {
        return new Position(seqNo, 1);
    }

    /** The position just before the operation with this sequence number. */
    public static Position positionBefore(long seqNo) {
        return new Position(seqNo, 0);
    }

    /** The sequence number of the first operation after a position. */
    public static long seqNoAfter(Position position) {
        return position.offset() + position.ordinal();
    }

    @SuppressWarnings("deprecation") // History keeps no content type, so this is how Elasticsearch itself reads it.
    static XContentType likelyTypeOf(ShardOperation write) {
        return write.sourceType() != null
                ? write.sourceType()
                : Objects.requireNonNullElse(XContentHelper.xContentType(write.source()), XContentType.JSON);
    }

    @Override
    public Operation operation() {
        if (write.kind() == ShardOperation.Kind.DELETE) {
            return Operation.DELETE;
        }
        return write.existed() ? Operation.UPDATE : Operation.INSERT;
    }

    @Override
    public String origin() {
        return layout.origin();
    }

    /** The {@code _id} under the key column's name, since a delete has no document to take the column from. */
    @Override
    public Row key() {
        String keyPath = layout.options().keyPath();
        return json -> {
            json.writeStartObject();
            json.writeStringField(keyPath.isEmpty() ? "_id" : keyPath, write.id());
            json.writeEndObject();
        };
    }

    @Override
    public @Nullable Row before() {
        return null;
    }

    @Override
    public @Nullable Row after() {
        return operation() == Operation.DELETE ? null : json -> source().writeTo(json, layout.filter());
    }

    @Override
    public Position position() {
        return positionOf(write.seqNo());
    }

    @Override
    public long timeMillis() {
        return write.timeMillis();
    }

    Source source() {
        return new Source(write.source(), sourceType);
    }
}
