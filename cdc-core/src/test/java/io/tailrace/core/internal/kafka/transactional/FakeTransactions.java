package io.tailrace.core.internal.kafka.transactional;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.MockProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/**
 * Kafka's transactions, with their worst habits: a commit that fails may have happened or may happen later, a dead
 * producer's transaction stays open and holds readers back, and compaction comes at any time.
 */
final class FakeTransactions {
    static final String POSITIONS = "positions";

    /** Runs before each request, which is where other processes get their turn and faults strike. */
    Runnable beforeRequest = () -> {};

    boolean losesAnswers;
    int topicLimitBytes = Integer.MAX_VALUE;
    final Set<String> missingTopics = new HashSet<>();
    final Map<String, KafkaException> refusals = new HashMap<>();
    final List<Set<String>> prefetches = new ArrayList<>();
    final List<String> batchSizes = new ArrayList<>();
    int fences;
    int openClients;

    private final Random random;
    private final List<Entry> data = new ArrayList<>();
    private final List<Entry> positions = new ArrayList<>();
    private final Map<String, Client> clients = new HashMap<>();
    private long nextOffset;

    private enum State {
        OPEN,
        COMMITTING,
        COMMITTED,
        ABORTED
    }

    private static final class Transaction {
        State state = State.OPEN;
        KafkaException failure;

        boolean isOpen() {
            return state == State.OPEN || state == State.COMMITTING;
        }

        void end() {
            state = state == State.OPEN ? State.ABORTED : state == State.COMMITTING ? State.COMMITTED : state;
        }
    }

    private record Entry(long offset, ProducerRecord<byte[], byte[]> record, Transaction transaction) {
        String key() {
            return new String(record.key(), UTF_8);
        }
    }

    FakeTransactions(Random random) {
        this.random = random;
    }

    TransactionalClient connect(Map<String, String> settings, String topic) {
        Client client = new Client();
        clients.put(settings.get("transactional.id"), client);
        batchSizes.add(settings.get("batch.size"));
        openClients++;
        return client;
    }

    /** The records that are committed, with those of one transaction together. */
    List<List<ProducerRecord<byte[], byte[]>>> transactions() {
        List<List<ProducerRecord<byte[], byte[]>>> groups = new ArrayList<>();
        Map<Transaction, List<ProducerRecord<byte[], byte[]>>> known = new HashMap<>();
        for (Entry entry : data) {
            if (entry.transaction.state == State.COMMITTED) {
                known.computeIfAbsent(entry.transaction, unused -> {
                            groups.add(new ArrayList<>());
                            return groups.get(groups.size() - 1);
                        })
                        .add(entry.record);
            }
        }
        return groups;
    }

    /** What a {@code read_committed} consumer gets, in order. */
    List<ProducerRecord<byte[], byte[]>> committed() {
        return data.stream()
                .filter(entry -> entry.transaction.state == State.COMMITTED)
                .map(Entry::record)
                .toList();
    }

    void storeRaw(String key, String value) {
        Transaction done = new Transaction();
        done.state = State.COMMITTED;
        positions.add(new Entry(
                nextOffset++, new ProducerRecord<>(POSITIONS, key.getBytes(UTF_8), value.getBytes(UTF_8)), done));
    }

    /** Ends the transactions of producers that were closed, as their timeout does. */
    void expireAbandoned() {
        clients.values().stream().filter(client -> client.closed).forEach(Client::fenceOff);
    }

    /** Below the first open transaction, keeps only each key's last committed record, unless it is a tombstone. */
    void compact() {
        List<Entry> stable = positions.stream()
                .takeWhile(entry -> !entry.transaction.isOpen())
                .toList();
        Map<String, Entry> latest = new HashMap<>();
        stable.stream()
                .filter(entry -> entry.transaction.state == State.COMMITTED)
                .forEach(entry -> latest.put(entry.key(), entry));
        positions
                .subList(0, stable.size())
                .removeIf(entry -> !entry.equals(latest.get(entry.key())) || entry.record.value() == null);
    }

    private final class Client extends MockProducer<byte[], byte[]> implements TransactionalClient {
        private Transaction open;
        private boolean fenced;
        private boolean closed;

        void fenceOff() {
            fenced = true;
            if (open != null) {
                open.end();
            }
        }

        private void request() {
            beforeRequest.run();
            if (fenced) {
                throw new ProducerFencedException("fenced");
            }
        }

        @Override
        public void ensurePositionsTopic() {
            beforeRequest.run();
        }

        @Override
        public Producer<byte[], byte[]> producer() {
            return this;
        }

        @Override
        public int limitBytesOf(String topic) {
            beforeRequest.run();
            if (missingTopics.contains(topic)) {
                throw new UnknownTopicOrPartitionException(topic);
            }
            return topicLimitBytes;
        }

        @Override
        public void prefetch(Set<String> topics) {
            beforeRequest.run();
            prefetches.add(topics);
        }

        @Override
        public void fence(Collection<String> ids) {
            for (String id : ids.stream()
                    .sorted(java.util.Comparator.comparingInt(id -> clients.get(id).number))
                    .toList()) {
                beforeRequest.run();
                fences += clients.get(id).closed ? 0 : 1;
                clients.get(id).fenceOff();
            }
        }

        private final int number = clients.size();

        @Override
        public void scan(IsolationLevel isolation, long lastOffset, Consumer<ConsumerRecord<String, byte[]>> reader) {
            beforeRequest.run();
            for (Entry entry : List.copyOf(positions)) {
                boolean hidden =
                        isolation == IsolationLevel.READ_COMMITTED && entry.transaction.state != State.COMMITTED;
                if (entry.offset <= lastOffset && hidden && entry.transaction.isOpen()) {
                    throw new TimeoutException("held back");
                } else if (entry.offset <= lastOffset && !hidden) {
                    reader.accept(new ConsumerRecord<>(POSITIONS, 0, entry.offset, entry.key(), entry.record.value()));
                }
            }
        }

        @Override
        public void initTransactions() {
            request();
        }

        @Override
        public synchronized void flush() {
            beforeRequest.run();
        }

        @Override
        public void beginTransaction() {
            open = new Transaction();
        }

        @Override
        public synchronized Future<RecordMetadata> send(ProducerRecord<byte[], byte[]> record) {
            return send(record, (metadata, failure) -> {});
        }

        @Override
        public synchronized Future<RecordMetadata> send(ProducerRecord<byte[], byte[]> record, Callback callback) {
            request();
            KafkaException refusal = refusals.get(record.topic());
            if (refusal != null) {
                open.failure = refusal;
                callback.onCompletion(null, refusal);
                return CompletableFuture.failedFuture(refusal);
            }
            Entry entry = new Entry(nextOffset++, record, open);
            (record.topic().equals(POSITIONS) ? positions : data).add(entry);
            return CompletableFuture.completedFuture(
                    new RecordMetadata(new TopicPartition(record.topic(), 0), entry.offset, 0, 0, 0, 0));
        }

        @Override
        public void commitTransaction() {
            request();
            if (open.failure != null) {
                throw new KafkaException("the transaction has failed", open.failure);
            }
            boolean lost = losesAnswers && random.nextInt(15) == 0;
            open.state = lost && random.nextBoolean() ? State.COMMITTING : State.COMMITTED;
            if (lost) {
                throw new TimeoutException("no answer");
            }
        }

        @Override
        public void close() {
            closed = true;
            openClients--;
        }
    }
}
