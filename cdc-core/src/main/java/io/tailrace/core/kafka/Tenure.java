package io.tailrace.core.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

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
import org.jspecify.annotations.Nullable;

/**
 * One transactional producer, from its start until anything fails, and the keys that it holds. One thread uses it.
 *
 * <p>The topic of positions is also the lock. To hold a key, a producer appends a claim that names itself, fences every
 * producer whose claim on that key came earlier, and only then reads the position. Of two rivals, the later one has
 * stopped the earlier before it reads, so nobody commits from a position that is out of date. Each claim has a record
 * key of its own, and is deleted only once its producer is fenced, so compaction cannot hide a rival.
 */
final class Tenure implements AutoCloseable {
    private static final String CLAIM = "claim/";
    private static final String POSITION = "position/";
    private static final int RIVALS_AT_ONCE = 100;
    private static final byte[] CLAIM_VALUE = "v1".getBytes(UTF_8);

    private final Brokers brokers;
    private final String id;
    private final String topic;

    /** For each key that is held, its stored value. */
    private final Map<String, Optional<byte[]>> held = new HashMap<>();

    private boolean inTransaction;

    /** {@code id} is the producer's transactional id, which no other has had, and has no slash. */
    Tenure(Brokers brokers, String id, String topic) {
        this.brokers = brokers;
        this.id = id;
        this.topic = topic;
    }

    void start() {
        brokers.ensurePositionsTopic();
        brokers.producer().initTransactions();
    }

    int limitBytesOf(String recordsTopic) {
        return brokers.limitBytesOf(recordsTopic);
    }

    /** Takes the keys from whoever has them. No transaction may be open. */
    void hold(Collection<String> keys) {
        // A second claim would let compaction remove the first from under a rival that is about to read it.
        Set<String> wanted = keys.stream().filter(key -> !held.containsKey(key)).collect(toSet());
        if (wanted.isEmpty()) {
            return;
        }
        long lastOffset =
                append(wanted.stream().map(key -> CLAIM + id + '/' + key).toList(), CLAIM_VALUE);
        Set<String> rivalClaims = rivalClaims(wanted, lastOffset);
        // In parts, so that a long run of failed tenures is cleared away even if not within one timeout.
        List<List<String>> rivals = List.copyOf(rivalClaims.stream()
                .collect(groupingBy(claim -> partsOf(claim)[1]))
                .values());
        for (int from = 0; from < rivals.size(); from += RIVALS_AT_ONCE) {
            List<String> claims = rivals.subList(from, Math.min(rivals.size(), from + RIVALS_AT_ONCE)).stream()
                    .flatMap(List::stream)
                    .toList();
            brokers.fence(claims.stream().map(claim -> partsOf(claim)[1]).collect(toSet()));
            // Whatever the rivals committed lies before these records.
            lastOffset = append(claims, null);
        }
        wanted.forEach(key -> held.put(key, Optional.empty()));
        brokers.scan(IsolationLevel.READ_COMMITTED, lastOffset, record -> {
            if (record.key().startsWith(POSITION)
                    && wanted.contains(record.key().substring(POSITION.length()))) {
                held.put(record.key().substring(POSITION.length()), Optional.ofNullable(record.value()));
            }
        });
    }

    /** This reads what is uncommitted too, because a rival's open transaction would hold a committed read back. */
    private Set<String> rivalClaims(Set<String> keys, long lastOffset) {
        Set<String> claims = new HashSet<>();
        brokers.scan(IsolationLevel.READ_UNCOMMITTED, lastOffset, record -> {
            String[] parts = partsOf(record.key());
            if (record.key().startsWith(CLAIM)
                    && parts.length == 3
                    && keys.contains(parts[2])
                    && !parts[1].equals(id)) {
                if (record.value() == null) {
                    claims.remove(record.key());
                } else {
                    claims.add(record.key());
                }
            }
        });
        return claims;
    }

    private static String[] partsOf(String claim) {
        return claim.split("/", 3);
    }

    /** Commits one record for each key, and returns the offset of the last. */
    private long append(Collection<String> keys, byte @Nullable [] value) {
        List<Future<RecordMetadata>> results = new ArrayList<>();
        keys.forEach(key -> results.add(open().send(new ProducerRecord<>(topic, 0, key.getBytes(UTF_8), value))));
        commit();
        return KafkaBrokers.await(results.get(results.size() - 1)).offset();
    }

    /** The position under a key that is held, counting the open transaction. */
    Optional<StoredPosition> positionOf(String key) {
        try {
            return held.getOrDefault(key, Optional.empty()).map(StoredPosition::decode);
        } catch (IllegalArgumentException e) {
            // Whoever mends it need not fence this producer, so it is read again only by the next.
            throw new Diagnosis.Misconfiguration("the record with key [" + POSITION + key + "] in topic [" + topic
                    + "] " + e.getMessage() + "; run the release that wrote it, or delete it by a tombstone and"
                    + " restart, which may repeat changes");
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A record's failure is its transaction's.
    void send(ProducerRecord<byte[], byte[]> record, Callback callback) {
        open().send(record, callback);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A record's failure is its transaction's.
    void store(String key, StoredPosition position) {
        byte[] value = position.encode();
        open().send(new ProducerRecord<>(topic, 0, (POSITION + key).getBytes(UTF_8), value));
        held.put(key, Optional.of(value));
    }

    /** Waits until each record that was sent has arrived or failed. */
    void flush() {
        brokers.producer().flush();
    }

    /** If this throws, the transaction may or may not be committed, and only the next tenure can tell. */
    void commit() {
        if (inTransaction) {
            brokers.producer().commitTransaction();
            inTransaction = false;
        }
    }

    private Producer<byte[], byte[]> open() {
        if (!inTransaction) {
            brokers.producer().beginTransaction();
            inTransaction = true;
        }
        return brokers.producer();
    }

    @Override
    public void close() {
        brokers.close();
    }
}
