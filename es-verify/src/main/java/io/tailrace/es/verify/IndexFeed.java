package io.tailrace.es.verify;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import io.tailrace.core.internal.Failure;
import io.tailrace.verify.internal.Dataset;
import io.tailrace.verify.internal.Feed;
import io.tailrace.verify.internal.Progress;
import io.tailrace.verify.internal.SnapshotBoundary;
import io.tailrace.verify.internal.SnapshotSide;
import io.tailrace.verify.internal.SpillFiles;
import io.tailrace.verify.internal.TopicReplay;
import io.tailrace.verify.internal.TopicScanner;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Spills the documents of the indices behind a name, and the records of their topics. Each index is read by one search,
 * and each shard's sequence numbers tell which of its changes that search saw.
 */
final class IndexFeed implements Feed {
    private static final int MAX_NAMES_SHOWN = 5;
    private static final int MAX_SCANS = 3;

    private final Cluster cluster;
    private final String target;
    private final OtherIndices.Deleted deleted;
    private final ShardWaits waits;
    private final Progress progress;
    private final Supplier<TopicScanner> scanners;
    private final Map<Dataset, VerifiedIndex> indices = new LinkedHashMap<>();
    private @Nullable OtherIndices others;

    IndexFeed(
            Cluster cluster,
            String target,
            OtherIndices.Deleted deleted,
            Duration timeout,
            Progress progress,
            Supplier<TopicScanner> scanners) {
        this.cluster = cluster;
        this.target = target;
        this.deleted = deleted;
        this.waits = new ShardWaits(cluster, timeout);
        this.progress = progress;
        this.scanners = scanners;
    }

    @Override
    public String name() {
        return target;
    }

    @Override
    public String rowsWord() {
        return "documents";
    }

    @Override
    public List<Dataset> spill(Predicate<String> wanted, SpillFiles spill) {
        for (int scan = 1; ; scan++) {
            Optional<List<Dataset>> datasets = trySpill(wanted, spill, scan == MAX_SCANS);
            if (datasets.isPresent()) {
                return datasets.get();
            }
            spill.clear();
        }
    }

    /** Gives up if a shard fails over during its scan. The last try refuses that shard's index instead. */
    private Optional<List<Dataset>> trySpill(Predicate<String> wanted, SpillFiles spill, boolean isLast) {
        NavigableSet<String> names = cluster.indicesOf(target);
        if (names.isEmpty()) {
            throw Failure.fatal("no index matches it; check the name");
        }
        indices.clear();
        List<Dataset> datasets = new ArrayList<>();
        names.stream().filter(wanted).forEach(name -> datasets.add(describe(datasets.size(), name)));
        Map<String, VerifiedIndex> firstByTopic = new HashMap<>();
        for (VerifiedIndex index : readable()) {
            spill.shareKeys(
                    index.dataset(),
                    firstByTopic.computeIfAbsent(index.topic(), topic -> index).dataset());
        }
        others = new OtherIndices(cluster, deleted, datasets, spill);
        try (TopicScanner scanner = scanners.get()) {
            Map<TopicPartition, Long> endsBeforeSnapshot = scanner.endOffsets(
                    readable().stream().map(VerifiedIndex::topic).collect(toSet()));
            for (VerifiedIndex index : readable()) {
                try {
                    Optional<Shard> failedOver = read(index, spill);
                    if (failedOver.isPresent() && !isLast) {
                        return Optional.empty();
                    }
                    failedOver.ifPresent(
                            shard -> index.dataset()
                                    .refuse(
                                            "shard [" + shard.number()
                                                    + "] got a new primary each time that it was read; verify again once the cluster is stable"));
                } catch (Failure e) {
                    index.dataset().refuse(e.getMessage());
                }
            }
            new TopicReplay(
                            new IndexRecordDecoder(readable(), firstByTopic, others()),
                            boundary(),
                            endsBeforeSnapshot,
                            spill)
                    .run(
                            scanner,
                            () -> forEachReadable(index -> waits.awaitDelivery(
                                    index.name(), byStream(waits.awaitStarted(index.name()), Shard::maxSeqNo))));
        }
        readable().forEach(index -> noteOthers(index, names));
        return Optional.of(datasets);
    }

    private Dataset describe(int id, String name) {
        try {
            String topic = waits.awaitStreaming(name).get(0).topic();
            IndexDefinition definition = cluster.definitionOf(name);
            if (!definition.storesSource()) {
                throw Failure.fatal("it does not keep [_source], so its documents cannot be read; leave it out");
            }
            VerifiedIndex index = new VerifiedIndex(id, definition, topic);
            indices.put(index.dataset(), index);
            return index.dataset();
        } catch (Failure e) {
            return Dataset.refused(id, name, e.getMessage());
        }
    }

    private List<VerifiedIndex> readable() {
        return indices.values().stream()
                .filter(index -> index.dataset().refusal().isEmpty())
                .toList();
    }

    /** An index for which the work fails is refused, and the others go on. */
    private void forEachReadable(Consumer<VerifiedIndex> work) {
        for (VerifiedIndex index : readable()) {
            try {
                work.accept(index);
            } catch (Failure e) {
                index.dataset().refuse(e.getMessage());
            }
        }
    }

    /**
     * Reads an index, and waits until Kafka has all that the search may have seen. Every copy of a shard has the changes
     * up to its checkpoint, so after a refresh the search sees them.
     *
     * @return a shard that has got a new primary meanwhile, which may have rolled back a write that the search saw
     */
    private Optional<Shard> read(VerifiedIndex index, SpillFiles spill) {
        List<Shard> before = waits.awaitStarted(index.name());
        Map<String, Long> checkpoints = byStream(before, Shard::checkpoint);
        cluster.refresh(index.name());
        long documents = cluster.count(index.name());
        int pageSize = Math.min(index.definition().maxPageSize(), cluster.pageSize(index.name(), documents));
        progress.during("reading " + index.name(), documents, () -> {
            try (IndexScan scan = new IndexScan(cluster.rest(), index, row -> {
                spill.add(row);
                progress.advance(1);
            })) {
                scan.open(pageSize);
                for (Shard shard : waits.awaitStarted(index.name())) {
                    index.windows()
                            .put(
                                    shard.stream(),
                                    new VerifiedIndex.SeqNoWindow(
                                            ShardWaits.ofStream(checkpoints, shard), shard.maxSeqNo()));
                }
                scan.readRest();
            }
        });
        return waits.awaitDeliveryOrFailover(
                index.name(),
                index.windows().entrySet().stream()
                        .collect(toMap(
                                Map.Entry::getKey, window -> window.getValue().writtenUpTo())),
                byStream(before, Shard::primaryTerm));
    }

    private static Map<String, Long> byStream(List<Shard> shards, Function<Shard, Long> seqNo) {
        return shards.stream().collect(toMap(Shard::stream, seqNo));
    }

    /** A stream that no shard has now is of an earlier history or of another index, so only the topic can place it. */
    private SnapshotBoundary boundary() {
        Map<String, VerifiedIndex.SeqNoWindow> windows = new HashMap<>();
        readable().forEach(index -> windows.putAll(index.windows()));
        return (change, alreadyInTopic) -> {
            VerifiedIndex.SeqNoWindow window = windows.get(change.stream());
            if (window == null) {
                return alreadyInTopic ? SnapshotSide.BEFORE : SnapshotSide.EITHER;
            }
            return window.sideOf(change.position().offset());
        };
    }

    private void noteOthers(VerifiedIndex index, Set<String> asked) {
        List<String> names = others().namesIn(index.topic()).stream()
                .filter(name -> !asked.contains(name))
                .toList();
        if (!names.isEmpty()) {
            index.dataset()
                    .addNote("The topic also has records of " + names.size()
                            + " other indices, which were not verified: "
                            + names.stream().limit(MAX_NAMES_SHOWN).collect(joining(", "))
                            + (names.size() > MAX_NAMES_SHOWN ? ", ..." : ""));
        }
    }

    /** For a dataset that the last {@link #spill} has compared. */
    VerifiedIndex indexOf(Dataset dataset) {
        return requireNonNull(indices.get(dataset));
    }

    /** The indices that the last {@link #spill} met in the topics, and did not read. */
    OtherIndices others() {
        return requireNonNull(others);
    }
}
