package io.tailrace.es.internal.compat;

import java.lang.reflect.Method;
import org.apache.lucene.document.LongPoint;
import org.apache.lucene.search.Query;
import org.apache.lucene.store.AlreadyClosedException;
import org.elasticsearch.common.bytes.BytesReference;
import org.elasticsearch.index.engine.Engine;
import org.elasticsearch.index.mapper.SeqNoFieldMapper;
import org.elasticsearch.index.shard.IndexShard;
import org.elasticsearch.index.translog.Translog;
import org.jspecify.annotations.Nullable;

/** The parts of an operation, and how to find documents by sequence number. */
public final class Operations {
    private Operations() {}

    public static String idOf(Translog.Index index) {
        return index.id();
    }

    public static String idOf(Translog.Delete delete) {
        return delete.id();
    }

    public static BytesReference sourceOf(Engine.Index index) {
        return index.source();
    }

    /** The reader that history uses, which no user's document-level security applies to. */
    public static Engine.Searcher internalSearcher(IndexShard shard) {
        Engine engine = Nodes.privileged(() -> engineOf(shard));
        if (engine == null) {
            throw new AlreadyClosedException(shard.shardId() + " is closed");
        }
        return engine.acquireSearcher("cdc", Engine.SearcherScope.INTERNAL);
    }

    /** The method is public from 8 on. Every public reader of 7 is made for a user, and a backfill has none. */
    private static @Nullable Engine engineOf(IndexShard shard) {
        try {
            Method getter = IndexShard.class.getDeclaredMethod("getEngineOrNull");
            getter.setAccessible(true);
            return (Engine) getter.invoke(shard);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("this Elasticsearch is not the version that the plugin was built for", e);
        }
    }

    /** Whether documents keep their sequence numbers once they have left the history. */
    public static boolean keepsSeqNos(IndexShard shard) {
        return true;
    }

    /** Matches a range of sequence numbers, both ends included. */
    public static Query seqNoRange(IndexShard shard, long from, long to) {
        return LongPoint.newRangeQuery(SeqNoFieldMapper.NAME, from, to);
    }
}
