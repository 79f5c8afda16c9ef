package io.tailrace.core.internal.kafka.transactional;

import io.tailrace.core.Obstacle;
import io.tailrace.core.Position;
import io.tailrace.core.format.OutboundRecord;
import io.tailrace.core.internal.Failure;
import io.tailrace.core.internal.kafka.ErrorClassifier;
import io.tailrace.core.internal.kafka.KafkaErrors;
import io.tailrace.core.internal.kafka.PoolLogger;
import io.tailrace.core.internal.kafka.Scheduler;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;
import org.jspecify.annotations.Nullable;

/**
 * The loop of a {@link TransactionalLane}'s thread. In each round it sends the records that the streams have ready, and
 * when the {@link CommitSchedule} says so, it commits them together with the streams' positions.
 *
 * <p>Any failure ends the {@link TransactionalSession}. The streams then claim their keys again from a new session.
 */
final class Committer implements Runnable {
    private static final Logger log = LogManager.getLogger(PoolLogger.NAME);

    private final TransactionalLane lane;
    private final Scheduler clock;
    private final CommitSchedule schedule;
    private final Supplier<TransactionalSession> sessions;
    private final Map<String, TransactionalStream> ownersByKey = new HashMap<>();

    /** The streams in the open transaction, and the positions that they have reached in it. */
    private final Map<TransactionalStream, @Nullable Position> sent = new LinkedHashMap<>();

    /** The streams whose records Kafka has refused. Each session has its own map, so late callbacks do no harm. */
    private Map<TransactionalStream, Obstacle> refused = new ConcurrentHashMap<>();

    private @Nullable TransactionalSession session;
    private String lastFailure = "";

    Committer(TransactionalLane lane, Scheduler clock, Supplier<TransactionalSession> sessions) {
        this.lane = lane;
        this.clock = clock;
        this.schedule = new CommitSchedule(lane.settings().transactionTimeout());
        this.sessions = sessions;
    }

    @Override
    public void run() {
        try {
            while (!lane.isRetired()) {
                lane.awaitWork(sent.isEmpty() ? TimeUnit.HOURS.toNanos(1) : schedule.dueAtNanos() - clock.nanoTime());
                lane.sleep(round());
            }
            // The lane is retired, so this last round commits the open transaction.
            round();
        } catch (InterruptedException e) {
            log.debug("a lane's last transaction was abandoned", e);
        } finally {
            finish();
        }
    }

    /** Serves the requests that have gathered. Returns the nanoseconds to back off, which is 0 unless it failed. */
    long round() {
        TransactionalLane.Work work = lane.beginRound();
        try {
            if (session != null || (work.needsProducer() && !lane.isRetired())) {
                serve(work, session != null ? session : start());
            } else {
                work.failPositionRequests("the producer was closed");
            }
            return 0;
        } catch (RuntimeException | LinkageError e) {
            return fail(work, e);
        } finally {
            lane.endRound();
        }
    }

    private TransactionalSession start() {
        TransactionalSession started = sessions.get();
        session = started;
        started.start();
        return started;
    }

    private void serve(TransactionalLane.Work work, TransactionalSession current) {
        work.readyStreams().forEach(stream -> send(stream, current));
        boolean claims = !work.claims().isEmpty() || !work.positionRequests().isEmpty();
        if (claims || lane.isRetired() || clock.nanoTime() - schedule.dueAtNanos() >= 0) {
            commit(current);
        }
        if (claims) {
            current.claim(Stream.concat(
                            work.claims().stream().map(TransactionalStream::key),
                            work.positionRequests().stream().map(TransactionalLane.PositionRequest::key))
                    .toList());
            lane.recovered();
            work.positionRequests().forEach(request -> request.answer().complete(current.positionOf(request.key())));
            ownersByKey.values().removeIf(TransactionalStream::isClosed);
            work.claims().forEach(stream -> grant(stream, current));
        }
        lookUp(work.lookups(), current);
    }

    private void send(TransactionalStream stream, TransactionalSession current) {
        PendingBatch batch = stream.take(lane);
        if (batch.isEmpty()) {
            return;
        }
        if (sent.isEmpty()) {
            schedule.begin(clock.nanoTime());
        }
        sent.put(stream, batch.reached() != null ? batch.reached() : sent.get(stream));
        Map<TransactionalStream, Obstacle> refusals = refused;
        try {
            List<List<OutboundRecord>> byTopic = batch.recordsByTopic();
            lane.noteTopics(byTopic.size());
            for (OutboundRecord record : byTopic.stream().flatMap(List::stream).toList()) {
                String topic = record.topic();
                schedule.noteRecord(topic);
                // With no key the producer would spread records over the partitions, and lose their order.
                Integer partition =
                        record.partition() == null && record.key() == null ? Integer.valueOf(0) : record.partition();
                current.send(
                        new ProducerRecord<>(
                                topic, partition, record.timestamp(), record.key(), record.value(), record.headers()),
                        (metadata, failure) -> {
                            if (failure != null) {
                                ErrorClassifier.ofTransactionalRecord(topic, failure)
                                        // After one failure the producer fails all unsent records with the same
                                        // exception, which says nothing about them.
                                        .filter(cause -> cause.kind() == Obstacle.Kind.DENIED || refusals.isEmpty())
                                        .ifPresent(cause -> refusals.putIfAbsent(stream, cause));
                            }
                        });
            }
        } finally {
            lane.releaseBytes(batch.heldBytes());
        }
    }

    private void commit(TransactionalSession current) {
        if (sent.isEmpty()) {
            return;
        }
        // The records are flushed before the positions are sent. An uncommitted position blocks every read_committed
        // reader of the shared topic, so it must not wait there for slow records.
        current.flush();
        long positionBytes = 0;
        for (Map.Entry<TransactionalStream, @Nullable Position> reached : sent.entrySet()) {
            Position position = reached.getValue();
            if (position != null) {
                positionBytes +=
                        current.store(reached.getKey().key(), reached.getKey().storedAt(position));
            }
        }
        current.commit();
        schedule.noteCommit(positionBytes);
        sent.forEach(TransactionalStream::onCommitted);
        sent.clear();
        lane.recovered();
        lastFailure = "";
    }

    private void grant(TransactionalStream stream, TransactionalSession current) {
        TransactionalStream earlier = ownersByKey.put(stream.key(), stream);
        if (earlier != null && !earlier.equals(stream)) {
            earlier.onClaimLost(lane);
        }
        try {
            stream.onGranted(lane, current.positionOf(stream.key()));
        } catch (Failure e) {
            stream.backOff(ErrorClassifier.ofTransaction(lane.settings(), e));
            stream.onClaimLost(lane);
        }
    }

    /** Asks once for each topic, however many streams wait for it. */
    private void lookUp(Map<TransactionalStream, String> lookups, TransactionalSession current) {
        Map<String, Obstacle> unknown = new HashMap<>();
        for (String topic : lookups.values().stream().distinct().toList()) {
            try {
                current.prefetch(lane.topicsToPrefetch());
                lane.cacheLimit(topic, current.limitBytesOf(topic));
            } catch (InterruptException e) {
                throw e;
            } catch (KafkaException e) {
                unknown.put(topic, ErrorClassifier.ofLookup(lane.settings(), topic, e));
            }
        }
        lookups.forEach((stream, topic) -> {
            Obstacle cause = unknown.get(topic);
            if (cause != null) {
                stream.backOff(cause);
            } else {
                clock.schedule(stream::wake, 0);
            }
        });
    }

    private long fail(TransactionalLane.Work work, Throwable failure) {
        Obstacle cause = session == null
                ? ErrorClassifier.cannotStart(lane.settings(), failure)
                : ErrorClassifier.ofTransaction(lane.settings(), failure);
        if (!lane.isRetired() && !lastFailure.equals(failure.getClass().getName())) {
            lastFailure = failure.getClass().getName();
            Throwable root = ErrorClassifier.rootOf(failure);
            log.info(
                    "a transactional producer has ended, as when another takes one of its streams over, so its streams"
                            + " resume from their committed positions: {}: {}",
                    root.getClass().getName(),
                    KafkaErrors.messageOf(root));
        }
        work.failPositionRequests(cause.message());
        // If a stream's own record was at fault, only that stream backs off, and the others go on at once.
        Map<TransactionalStream, Obstacle> atFault = Map.copyOf(refused);
        atFault.forEach(TransactionalStream::onRecordRefused);
        endSession();
        return atFault.isEmpty() ? lane.failed(cause) : 0;
    }

    /** Ends a retired lane. */
    void finish() {
        lane.retire();

        lane.beginRound().failPositionRequests("the producer was closed");
        endSession();
    }

    private void endSession() {
        List<TransactionalStream> dropped = lane.reset();
        dropped.forEach(stream -> stream.onClaimLost(lane));
        sent.clear();
        ownersByKey.clear();
        refused = new ConcurrentHashMap<>();
        // A pending interrupt, which only a retired lane gets, would cut the closing of the clients short.
        Thread.interrupted();
        TransactionalSession ended = session;
        session = null;
        if (ended != null) {
            ended.close();
        }
    }
}
