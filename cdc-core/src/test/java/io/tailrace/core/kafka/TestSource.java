package io.tailrace.core.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.core.Position;
import io.tailrace.core.Sink;
import io.tailrace.core.TestChange;
import io.tailrace.core.format.Format;
import io.tailrace.core.format.OutboundRecord;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/**
 * A source that follows the sink's contract strictly: once declined, it does nothing until it is woken. Change n has
 * offset n, from 1, and one record for each word of its text.
 */
final class TestSource implements Format<TestChange> {
    final String name;
    final List<TestChange> changes;
    Sink<TestChange> sink;
    String topic = "topic";
    boolean stubs;
    int rewinds;

    private final BiFunction<Position, Runnable, Sink<TestChange>> opener;
    private int taken;
    private boolean awake;

    TestSource(ProducerPool pool, String name, List<TestChange> changes) {
        this.opener = (start, wakeUp) -> pool.open(name, start, this, wakeUp);
        this.name = name;
        this.changes = changes;
        openAt(Position.ZERO);
    }

    TestSource(TransactionalPool pool, String name, List<TestChange> changes) {
        this.opener = (start, wakeUp) -> pool.open(name, start, this, wakeUp, StreamTerms.of(name));
        this.name = name;
        this.changes = changes;
        openAt(Position.ZERO);
    }

    static List<String> wordsOf(TestChange change) {
        return Stream.of(change.text().split(" ", -1))
                .filter(word -> !word.isEmpty())
                .toList();
    }

    @Override
    public List<OutboundRecord> encode(TestChange change) {
        return wordsOf(change).stream()
                .map(word -> new OutboundRecord(topic, change.id().getBytes(UTF_8), word.getBytes(UTF_8)))
                .toList();
    }

    @Override
    public boolean sendsStubs() {
        return stubs;
    }

    private void openAt(Position bookmark) {
        sink = opener.apply(bookmark, () -> awake = true);
        taken = (int) bookmark.offset();
        awake = true;
    }

    /** Leaves, and comes back at its bookmark, as a shard does that moves. */
    void reopen() {
        sink.close();
        openAt(sink.acknowledged());
    }

    /** Leaves, and comes back at an older bookmark, as after a crash. */
    void reopenAt(Position bookmark) {
        sink.close();
        openAt(bookmark);
    }

    /** Offers one change if it is awake, and returns whether it still is. */
    boolean step() {
        if (awake) {
            awake = false;
            sink.takeRewind().ifPresent(position -> {
                taken = (int) position.offset();
                rewinds++;
            });
            if (taken < changes.size() && sink.offer(changes.get(taken))) {
                taken++;
                awake = true;
            }
        }
        return awake;
    }

    boolean isDone() {
        return sink.acknowledged().offset() == changes.size();
    }
}
