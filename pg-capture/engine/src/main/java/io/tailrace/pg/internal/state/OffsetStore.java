package io.tailrace.pg.internal.state;

import java.util.Optional;

/** Where a connector keeps its {@link Offset}. */
public interface OffsetStore extends AutoCloseable {
    /** The last offset that was saved. */
    Optional<Offset> load();

    /** Whether the store holds another tool's offset: the snapshot is done, and only the slot knows the position. */
    boolean isImported();

    /** Returns only when the offset would survive a crash. */
    void save(Offset offset);

    /** Names the store, for messages. */
    String location();

    @Override
    void close();
}
