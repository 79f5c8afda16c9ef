package io.tailrace.core.internal.kafka.transactional;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import io.tailrace.core.StoredPosition;
import io.tailrace.core.internal.Failure;
import io.tailrace.core.internal.kafka.LanePolicy;
import io.tailrace.core.internal.kafka.admin.KafkaAdmin;
import io.tailrace.core.internal.kafka.transactional.PositionRecords.Claim;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.ApiException;
import org.jspecify.annotations.Nullable;

/**
 * One transactional producer and the streams that it may write. It lasts until anything fails, and one thread uses it.
 *
 * <p>The topic of positions also serves as a lock on each stream's key. To take a key, a producer appends a
 * <em>claim</em> record that names its transactional id, fences every producer with an earlier claim on that key, and
 * only then reads the position. When two producers compete, the later one has therefore stopped the earlier one before
 * it reads, so neither commits from an outdated position. Each claim has a record key of its own and is deleted only
 * after its producer is fenced, so compaction cannot hide a producer that is still running.
 */
final class TransactionalSession implements AutoCloseable {

    private static final int FENCE_BATCH_SIZE = 100;

    private final TransactionalClient client;
    private final String id;
    private final String topic;

    /** For each key that is held, its stored value. */
    private final Map<String, Optional<byte[]>> held = new HashMap<>();

    /** For each topic in the open transaction, the number of partitions by which its first record was placed. */
    private final Map<String, Integer> partitionCounts = new HashMap<>();

    private volatile boolean hasFailedRecord;
    private boolean inTransaction;
    private boolean hasPrefetched;

    /** {@code id} is the producer's transactional id. It must never have been used before, and must have no slash. */
    TransactionalSession(TransactionalClient client, String id, String topic) {
        this.client = client;
        this.id = id;
        this.topic = topic;
    }

    void start() {
        client.ensurePositionsTopic();
        client.producer().initTransactions();
    }

    int limitBytesOf(String recordsTopic) {
        return client.limitBytesOf(recordsTopic);
    }

    /** Asks about many topics at once, if this session has not done so yet. */
    void prefetch(Set<String> topics) {
        if (!hasPrefetched && topics.size() > LanePolicy.FEW_TOPICS) {
            hasPrefetched = true;
            client.prefetch(topics);
        }
    }

    /** Takes the keys from whoever has them. No transaction may be open. */
    void claim(Collection<String> keys) {
        // A key is never claimed twice. Compaction could then remove the first claim just before a competing producer
        // reads the topic, and that producer would not fence this one.
        Set<String> wanted = keys.stream().filter(key -> !held.containsKey(key)).collect(toSet());
        if (wanted.isEmpty()) {
            return;
        }
        long lastOffset = append(wanted.stream().map(key -> new Claim(id, key)).toList(), Claim.value());
        // Producers are fenced in batches, so that a long run of failed sessions is cleared even if not in one timeout.
        List<List<Claim>> claimsByProducer = List.copyOf(earlierClaims(wanted, lastOffset).stream()
                .collect(groupingBy(Claim::transactionalId))
                .values());
        for (int from = 0; from < claimsByProducer.size(); from += FENCE_BATCH_SIZE) {
            List<Claim> claims =
                    claimsByProducer.subList(from, Math.min(claimsByProducer.size(), from + FENCE_BATCH_SIZE)).stream()
                            .flatMap(List::stream)
                            .toList();
            client.fence(claims.stream().map(Claim::transactionalId).collect(toSet()));
            // Whatever those producers committed lies before these tombstones.
            lastOffset = append(claims, null);
        }
        wanted.forEach(key -> held.put(key, Optional.empty()));
        client.scan(
                IsolationLevel.READ_COMMITTED,
                lastOffset,
                record -> PositionRecords.keyOf(record.key())
                        .filter(wanted::contains)
                        .ifPresent(key -> held.put(key, Optional.ofNullable(record.value()))));
    }

    /** Finds other producers' claims. It reads uncommitted records too, since an open transaction would block it. */
    private Set<Claim> earlierClaims(Set<String> keys, long lastOffset) {
        Set<Claim> claims = new HashSet<>();
        client.scan(IsolationLevel.READ_UNCOMMITTED, lastOffset, record -> {
            Claim claim = Claim.parse(record.key()).orElse(null);
            if (claim != null
                    && keys.contains(claim.key())
                    && !claim.transactionalId().equals(id)) {
                if (record.value() == null) {
                    claims.remove(claim);
                } else {
                    claims.add(claim);
                }
            }
        });
        return claims;
    }

    /** Commits one record for each claim, and returns the offset of the last. */
    private long append(Collection<Claim> claims, byte @Nullable [] value) {
        List<Future<RecordMetadata>> results = new ArrayList<>();
        claims.forEach(claim -> results.add(inOpenTransaction()
                .send(new ProducerRecord<>(topic, 0, claim.recordKey().getBytes(UTF_8), value))));
        commit();
        // The commit has waited for the records, so their results are ready.
        return KafkaAdmin.resultOf(results.get(results.size() - 1), Duration.ofSeconds(10))
                .offset();
    }

    /** The position under a key that is held, counting the open transaction. */
    Optional<StoredPosition> positionOf(String key) {
        try {
            return held.getOrDefault(key, Optional.empty()).map(PositionRecords::decode);
        } catch (IllegalArgumentException e) {
            // The value stays cached. Someone may repair the record without fencing this producer, but only the next
            // session reads it again.
            throw Failure.fatal(PositionRecords.describe(key, topic) + " " + e.getMessage()
                    + "; run the release that wrote it, or delete it by a tombstone and"
                    + " restart, which may repeat changes");
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A record's failure is its transaction's.
    void send(ProducerRecord<byte[], byte[]> record, Callback callback) {
        try {
            partitionCounts.computeIfAbsent(record.topic(), this::partitionsOf);
        } catch (ApiException e) {
            // This is what the producer's own look-up would have told the callback.
            callback.onCompletion(null, e);
            throw e;
        }
        inOpenTransaction().send(record, (metadata, failure) -> {
            if (failure != null) {
                hasFailedRecord = true;
            }
            callback.onCompletion(metadata, failure);
        });
    }

    private int partitionsOf(String recordsTopic) {
        return client.producer().partitionsFor(recordsTopic).size();
    }

    /** Returns the size of the stored value. */
    @SuppressWarnings("FutureReturnValueIgnored") // A record's failure is its transaction's.
    int store(String key, StoredPosition position) {
        byte[] value = PositionRecords.encode(position);
        inOpenTransaction()
                .send(new ProducerRecord<>(
                        topic, 0, PositionRecords.recordKeyOf(key).getBytes(UTF_8), value));
        held.put(key, Optional.of(value));
        return value.length;
    }

    /**
     * Waits until each record that was sent has arrived or failed.
     *
     * @throws KafkaException if some were placed by a number of partitions that their topic no longer has, as when it was made
     *     anew. They would be apart from their keys' later records.
     */
    void flush() {
        client.producer().flush();
        if (hasFailedRecord) {
            // The commit fails at once, whereas asking about a topic that is gone would block.
            return;
        }
        partitionCounts.forEach((recordsTopic, earlier) -> {
            int now = partitionsOf(recordsTopic);
            if (now != earlier) {
                throw new KafkaException(
                        "topic [" + recordsTopic + "] had [" + earlier + "] partitions and now has [" + now + "]");
            }
        });
        partitionCounts.clear();
    }

    /** Commits the open transaction. If this throws, it may or may not be committed; the next session finds out. */
    void commit() {
        if (inTransaction) {
            client.producer().commitTransaction();
            inTransaction = false;
        }
    }

    private Producer<byte[], byte[]> inOpenTransaction() {
        if (!inTransaction) {
            client.producer().beginTransaction();
            inTransaction = true;
        }
        return client.producer();
    }

    @Override
    public void close() {
        client.close();
    }
}
