package io.tailrace.core.internal.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.core.DeliveryGuarantee;
import io.tailrace.core.Position;
import io.tailrace.core.Sink;
import io.tailrace.core.TestChange;
import io.tailrace.core.format.Format;
import io.tailrace.core.format.OutboundRecord;
import io.tailrace.core.internal.kafka.producer.AtLeastOncePool;
import io.tailrace.core.internal.kafka.transactional.TransactionalPool;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/**
 * A source that follows the sink's contract strictly: once declined, it does nothing until it is woken. Change n has
 * offset n, from 1, and one record for each word of its text.
 */
public final class TestSource implements Format<TestChange> {
    public final String name;
    public final List<TestChange> changes;
    public Sink<TestChange> sink;
    public String topic = "topic";
    public Set<String> expectedTopics = Set.of();
    public boolean stubs;
    public int rewinds;

    private final BiFunction<Position, Runnable, Sink<TestChange>> opener;
    private int taken;
    private boolean awake;

    public TestSource(AtLeastOncePool pool, String name, List<TestChange> changes) {
        this.opener = (start, wakeUp) -> pool.open(name, start, this, wakeUp);
        this.name = name;
        this.changes = changes;
        openAt(Position.ZERO);
    }

    public TestSource(TransactionalPool pool, String name, List<TestChange> changes) {
        this.opener =
                (start, wakeUp) -> pool.open(name, start, this, wakeUp, (DeliveryGuarantee.ExactlyOnce<TestChange>)
                        DeliveryGuarantee.<TestChange>exactlyOnce(name));
        this.name = name;
        this.changes = changes;
        openAt(Position.ZERO);
    }

    public static List<String> wordsOf(TestChange change) {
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

    @Override
    public Set<String> expectedTopics() {
        return expectedTopics;
    }

    private void openAt(Position bookmark) {
        sink = opener.apply(bookmark, () -> awake = true);
        taken = (int) bookmark.offset();
        awake = true;
    }

    /** Leaves, and comes back at its bookmark, as a shard does that moves. */
    public void reopen() {
        sink.close();
        openAt(sink.acknowledged());
    }

    /** Leaves, and comes back at an older bookmark, as after a crash. */
    public void reopenAt(Position bookmark) {
        sink.close();
        openAt(bookmark);
    }

    /** Offers one change if it is awake, and returns whether it still is. */
    public boolean step() {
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

    public boolean isDone() {
        return sink.acknowledged().offset() == changes.size();
    }

    /** A change is committed in the source. */
    public void append(String id, String text) {
        awake |= taken == changes.size();
        changes.add(TestChange.update(changes.size() + 1, id, text));
    }
}
