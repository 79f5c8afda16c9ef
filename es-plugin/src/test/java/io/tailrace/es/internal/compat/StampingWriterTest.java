package io.tailrace.es.internal.compat;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.lucene.document.Document;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.MergeScheduler;
import org.apache.lucene.index.SerialMergeScheduler;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.store.FilterDirectory;
import org.apache.lucene.store.IOContext;
import org.apache.lucene.store.IndexOutput;
import org.elasticsearch.index.engine.InternalEngine;
import org.elasticsearch.index.engine.ThreadPoolMergeScheduler;
import org.junit.jupiter.api.Test;

class StampingWriterTest {
    private final IOException diskFull = new IOException("no space left on device");
    private final List<Object> events = new ArrayList<>();

    /** Has the method that Elasticsearch's scheduler has. */
    public class ListeningScheduler extends SerialMergeScheduler {
        public void onTragicEvent(Throwable tragedy) {
            events.add(tragedy);
        }

        @Override
        public void close() {
            events.add("closed");
        }
    }

    @Test
    void theSchedulerHearsOfATragedyBeforeTheWriterClosesIt() throws IOException {
        failOnAFullDisk(new ListeningScheduler());
        assertThat(events).containsExactly(diskFull, "closed");
    }

    @Test
    void aSchedulerThatCannotBeToldDoesNotKeepTheWriterOpen() throws IOException {
        failOnAFullDisk(new SerialMergeScheduler());
        assertThat(diskFull.getSuppressed()).isEmpty();
    }

    @Test
    void neitherDoesOneThatFails() throws IOException {
        IllegalStateException failure = new IllegalStateException();
        failOnAFullDisk(new ListeningScheduler() {
            @Override
            public void onTragicEvent(Throwable tragedy) {
                throw failure;
            }
        });
        assertThat(diskFull.getSuppressed()).extracting(Throwable::getCause).containsExactly(failure);
    }

    /** A new version of Elasticsearch fails this if its writer does something more, which ours must then do too. */
    @Test
    void elasticsearchsOwnWriterDoesNothingElse() throws ReflectiveOperationException {
        Class<?> own = Class.forName(InternalEngine.class.getName() + "$ElasticsearchIndexWriter");
        // The two deletes only add assertions.
        assertThat(Stream.of(own.getDeclaredMethods()).map(Method::getName))
                .containsExactlyInAnyOrder("onTragicEvent", "deleteDocuments", "tryDeleteDocument");
        Method hook = ThreadPoolMergeScheduler.class.getMethod("onTragicEvent", Throwable.class);
        assertThat(Modifier.isPublic(hook.getDeclaringClass().getModifiers())).isTrue();
    }

    private void failOnAFullDisk(MergeScheduler scheduler) throws IOException {
        FilterDirectory disk = new FilterDirectory(new ByteBuffersDirectory()) {
            @Override
            public IndexOutput createOutput(String name, IOContext context) throws IOException {
                throw diskFull;
            }
        };
        try (IndexWriter writer =
                new StampingWriter(disk, new IndexWriterConfig().setMergeScheduler(scheduler), () -> 1)) {
            assertThatThrownBy(() -> writer.addDocument(new Document())).isSameAs(diskFull);
            assertThat(writer.getTragicException()).isSameAs(diskFull);
            assertThat(writer.isOpen()).isFalse();
        }
    }
}
