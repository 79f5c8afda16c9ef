package io.tailrace.es.internal.compat;

import java.io.IOException;
import java.util.List;
import java.util.function.LongSupplier;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.NumericDocValuesField;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.IndexableField;
import org.apache.lucene.index.MergeScheduler;
import org.apache.lucene.index.Term;
import org.apache.lucene.store.Directory;
import org.elasticsearch.common.lucene.Lucene;
import org.elasticsearch.index.mapper.LuceneDocument;

/** Stands in for Elasticsearch's own writer, whose class is private, and marks dead documents with a given value. */
final class StampingWriter extends IndexWriter {
    private final LongSupplier softDeleteValue;

    StampingWriter(Directory directory, IndexWriterConfig config, LongSupplier softDeleteValue) throws IOException {
        super(directory, config);
        this.softDeleteValue = softDeleteValue;
    }

    private Field stamp() {
        return new NumericDocValuesField(Lucene.SOFT_DELETES_FIELD, softDeleteValue.getAsLong());
    }

    @Override
    public long softUpdateDocument(Term id, Iterable<? extends IndexableField> document, Field... mark)
            throws IOException {
        return super.softUpdateDocument(id, document, stamp());
    }

    @Override
    public long softUpdateDocuments(
            Term id, Iterable<? extends Iterable<? extends IndexableField>> documents, Field... mark)
            throws IOException {
        return super.softUpdateDocuments(id, documents, stamp());
    }

    @Override
    public long addDocument(Iterable<? extends IndexableField> document) throws IOException {
        stampIfStale(document);
        return super.addDocument(document);
    }

    @Override
    public long addDocuments(Iterable<? extends Iterable<? extends IndexableField>> documents) throws IOException {
        documents.forEach(this::stampIfStale);
        return super.addDocuments(documents);
    }

    /** A version that reaches a copy after its successor is written with the mark as its last field. */
    private void stampIfStale(Iterable<? extends IndexableField> document) {
        List<IndexableField> fields = document instanceof LuceneDocument own ? own.getFields() : List.of();
        int last = fields.size() - 1;
        if (last >= 0 && fields.get(last).name().equals(Lucene.SOFT_DELETES_FIELD)) {
            fields.set(last, stamp());
        }
    }

    /**
     * As Elasticsearch's own writer does, this tells the merge scheduler, or else closing would wait for merges that
     * never start. The scheduler has that method only in some patches of a minor.
     */
    @Override
    public void onTragicEvent(Throwable tragedy, String location) {
        MergeScheduler scheduler = getConfig().getMergeScheduler();
        try {
            scheduler.getClass().getMethod("onTragicEvent", Throwable.class).invoke(scheduler, tragedy);
        } catch (NoSuchMethodException e) {
            // This scheduler does not need to know.
        } catch (ReflectiveOperationException e) {
            tragedy.addSuppressed(e);
        } finally {
            super.onTragicEvent(tragedy, location);
        }
    }
}
