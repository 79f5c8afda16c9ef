package io.tailrace.es.internal.history;

import io.tailrace.es.internal.compat.Operations;
import io.tailrace.es.internal.compat.Shards;
import io.tailrace.es.internal.compat.StoredDocuments;
import java.io.Closeable;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.lucene.index.DocValues;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.NumericDocValues;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.search.Weight;
import org.apache.lucene.util.Bits;
import org.apache.lucene.util.IOUtils;
import org.elasticsearch.index.engine.Engine;
import org.elasticsearch.index.mapper.SeqNoFieldMapper;
import org.elasticsearch.index.shard.IndexShard;

/**
 * One chunk of a backfill: the documents that are live in a fresh reader, within a range of sequence numbers. It holds
 * the reader and their numbers in it, and loads one document at a time. Not thread-safe.
 */
public final class LiveDocuments implements Closeable {
    /** Bounds a turn in a shard whose documents have nearly all been superseded. */
    private static final int MAX_WINDOWS = 256;

    private final IndexShard shard;

    private final Engine.Searcher searcher;

    private int[] docs = new int[0];
    private long readerSeqNo;
    private long endSeqNo;
    private int sent;

    private LiveDocuments(IndexShard shard, Engine.Searcher searcher) {
        this.shard = shard;
        this.searcher = searcher;
    }

    /** Opens a chunk of about {@code wanted} documents, which starts at one sequence number and ends by another. */
    public static LiveDocuments open(IndexShard shard, long fromSeqNo, long lastSeqNo, int wanted) throws IOException {
        // Asking for the newest operation refreshes the internal reader, and changes nothing that searches see.
        long maxSeqNo = shard.seqNoStats().getMaxSeqNo();
        Shards.history(shard, maxSeqNo, maxSeqNo).close();
        LiveDocuments chunk = new LiveDocuments(shard, Operations.internalSearcher(shard));
        try {
            chunk.readerSeqNo = shard.seqNoStats().getMaxSeqNo();
            chunk.find(fromSeqNo, lastSeqNo, wanted);
            return chunk;
        } catch (IOException | RuntimeException e) {
            chunk.close();
            throw e;
        }
    }

    // A chunk ends between two sequence numbers, never within one: a shrunken index has several documents for each.
    private void find(long fromSeqNo, long lastSeqNo, int wanted) throws IOException {

        endSeqNo = fromSeqNo;
        for (int window = 0; window < MAX_WINDOWS && endSeqNo <= lastSeqNo && docs.length <= wanted / 2; window++) {
            long toSeqNo = Math.min(lastSeqNo, endSeqNo + wanted - 1);
            Weight range = SeqNoRange.weight(shard, searcher, endSeqNo, toSeqNo);
            IntStream.Builder found = IntStream.builder();
            for (LeafReaderContext segment : segments()) {
                collect(SeqNoRange.matches(range, segment), segment, found);
            }
            docs = IntStream.concat(Arrays.stream(docs), found.build()).toArray();
            endSeqNo = toSeqNo + 1;
        }
        Arrays.sort(docs);
    }

    private static void collect(DocIdSetIterator iterator, LeafReaderContext segment, IntStream.Builder found)
            throws IOException {

        Bits live = segment.reader().getLiveDocs();
        // Nested documents share their root's sequence number, but only the root has a primary term.
        NumericDocValues roots = DocValues.getNumeric(segment.reader(), SeqNoFieldMapper.PRIMARY_TERM_NAME);

        for (int doc = iterator.nextDoc(); doc != DocIdSetIterator.NO_MORE_DOCS; doc = iterator.nextDoc()) {
            if ((live == null || live.get(doc)) && roots.advanceExact(doc)) {
                found.add(segment.docBase + doc);
            }
        }
    }

    private List<LeafReaderContext> segments() {
        return searcher.getIndexReader().leaves();
    }

    /** No operation above this is in the reader. Until the global checkpoint covers it, one may be rolled back. */
    public long readerSeqNo() {
        return readerSeqNo;
    }

    /** Where the next chunk starts. */
    public long endSeqNo() {
        return endSeqNo;
    }

    public int size() {
        return docs.length;
    }

    /** Visits the documents that no earlier call has got past. Returns false if the visitor stopped. */
    public boolean read(History.Visitor visitor) throws IOException {
        for (LeafReaderContext segment : segments()) {
            int[] rest = Arrays.stream(docs, sent, docs.length)
                    .takeWhile(doc -> doc < segment.docBase + segment.reader().maxDoc())
                    .map(doc -> doc - segment.docBase)
                    .toArray();
            if (rest.length > 0) {
                StoredDocuments stored = new StoredDocuments(shard, segment, rest);
                for (int doc : rest) {
                    StoredDocuments.Document document = stored.read(doc);
                    if (!visitor.visit(ShardOperation.live(document.id(), document.source()))) {
                        return false;
                    }
                    sent++;
                }
            }
        }
        return true;
    }

    @Override
    public void close() {
        IOUtils.closeWhileHandlingException(searcher);
    }
}
