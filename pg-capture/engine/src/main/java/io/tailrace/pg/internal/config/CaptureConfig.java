package io.tailrace.pg.internal.config;

import io.tailrace.pg.internal.types.TypeModes;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The settings that say what is read from the database, and how.
 *
 * @param ownTopics the names of the topics, if each table is meant to have one to itself
 */
public record CaptureConfig(
        String name,
        DatabaseConfig database,
        SourceConfig source,
        SnapshotConfig snapshot,
        Selection selection,
        MaskRules masks,
        TypeModes typeModes,
        SourceTypeRules sourceTypes,
        ReselectConfig reselect,
        EventsConfig events,
        @Nullable TopicNames ownTopics) {
    public CaptureConfig with(DatabaseConfig other) {
        return new CaptureConfig(
                name, other, source, snapshot, selection, masks, typeModes, sourceTypes, reselect, events, ownTopics);
    }

    /** The query that a snapshot runs in place of reading the whole of {@code schema.table}, if it has one. */
    public Optional<String> snapshotQuery(String table) {
        return Optional.ofNullable(snapshot.queries().get(table))
                .or(() -> source.snapshotPolicy().query(table));
    }

    /** Whether the connector may read tables after it has begun to stream. */
    public boolean readsWhileStreaming() {
        return reselect.isEnabled()
                || snapshot.automatic()
                || snapshot.signals().hasChannel();
    }

    /** Leaves out the settings, which may be secret. */
    @Override
    public String toString() {
        return name;
    }

    /** Whether any mask or column exclusion is set. */
    public boolean hidesColumns() {
        return !masks.all().isEmpty() || !selection.columnExclusions().isEmpty();
    }
}
