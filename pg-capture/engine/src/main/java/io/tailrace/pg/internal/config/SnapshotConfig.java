package io.tailrace.pg.internal.config;

/** How the existing rows are read. */
public record SnapshotConfig(int threads) {
    static SnapshotConfig of(Settings settings) {
        return new SnapshotConfig(settings.number(Key.SNAPSHOT_THREADS, 1, 64));
    }
}
