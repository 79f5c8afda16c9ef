package io.tailrace.pg.connect.internal.source;

import static org.awaitility.Awaitility.await;

import io.tailrace.core.Position;
import io.tailrace.pg.internal.offset.Offset;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.storage.OffsetStorageReader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WorkerOffsetStoreTest implements OffsetStorageReader {
    private final AtomicInteger readsOfStored = new AtomicInteger();

    @TempDir
    Path folder;

    private volatile Map<String, String> stored;

    @Test
    void anOffsetThatIsStoredBeforeItsPositionIsTakenIsReadAgain() {
        Position change = new Position(2, 1);
        try (WorkerOffsetStore store =
                new WorkerOffsetStore("shop", "shop", this, new TaskFiles("shop", "slot", folder))) {
            store.save(Offset.of("1", 1, "slot", "publication", "stream", new Position(1, 0), false));
            OffsetTracker offsets = store.offsets();
            offsets.begin();

            stored = offsets.offset(change, 0, 1);
            store.flushed();
            await().until(() -> readsOfStored.get() > 1);
            offsets.take(change);

            await().until(() -> offsets.durable().equals(change));
        }
    }

    @Override
    public <T> Map<String, Object> offset(Map<String, T> partition) {
        if (stored == null) {
            return null;
        }
        readsOfStored.incrementAndGet();
        return new HashMap<>(stored);
    }

    @Override
    public <T> Map<Map<String, T>, Map<String, Object>> offsets(Collection<Map<String, T>> partitions) {
        throw new UnsupportedOperationException();
    }

    @Test
    void aReadThatHangsIsEndedWhenReadsAreSuspendedAndIsMadeAgainLater() {
        AtomicBoolean hangs = new AtomicBoolean();
        AtomicInteger reading = new AtomicInteger();
        OffsetStorageReader reader = new OffsetStorageReader() {
            @Override
            public <T> Map<String, Object> offset(Map<String, T> partition) {
                reading.incrementAndGet();
                try {
                    new CountDownLatch(hangs.get() ? 1 : 0).await();
                    return null;
                } catch (InterruptedException e) {
                    throw new ConnectException("Failed to fetch offsets.", new InterruptException(e));
                } finally {
                    reading.decrementAndGet();
                }
            }

            @Override
            public <T> Map<Map<String, T>, Map<String, Object>> offsets(Collection<Map<String, T>> partitions) {
                throw new UnsupportedOperationException();
            }
        };
        try (WorkerOffsetStore store =
                new WorkerOffsetStore("test", "test", reader, new TaskFiles("test", "slot", folder))) {
            hangs.set(true);
            store.flushed();
            await().until(() -> reading.get() == 1);
            store.suspendReads();
            await().until(() -> reading.get() == 0);
            store.resumeReads();
            await().until(() -> reading.get() == 1);
        }
    }
}
