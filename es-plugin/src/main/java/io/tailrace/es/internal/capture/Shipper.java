package io.tailrace.es.internal.capture;

import io.tailrace.core.Sink;
import io.tailrace.es.internal.document.DocumentChange;
import io.tailrace.es.internal.document.DocumentFormat;
import io.tailrace.es.internal.document.Layout;
import io.tailrace.es.internal.history.History;
import io.tailrace.es.internal.history.OperationBuffer;
import io.tailrace.es.internal.history.ShardOperation;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.Executor;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;
import org.elasticsearch.action.support.TransportActions;
import org.elasticsearch.common.util.concurrent.EsExecutors;
import org.elasticsearch.index.shard.GlobalCheckpointListeners.GlobalCheckpointListener;
import org.elasticsearch.index.shard.IndexShard;
import org.jspecify.annotations.Nullable;

/**
 * Sends one shard's operations to its sink in {@code _seq_no} order, up to the global checkpoint: from the buffer where
 * it has them, and otherwise from history.
 *
 * <p>It has no thread. It takes short turns on the node's pool, when the global checkpoint moves or the sink has room.
 */
final class Shipper {
    private static final Logger log = LogManager.getLogger(Shipper.class);
    private static final int OPERATIONS_PER_TURN = 1024;

    /** What may change while a shipper runs. */
    interface Terms {
        Layout layout();

        /** The last operation to ship. */
        long lastSeqNo();

        /** Whether the application has chosen document versions itself. */
        boolean ownVersions();

        void keyDiffersFromId();
    }

    private final IndexShard shard;
    private final NodeCapture node;
    private final Terms terms;
    private final OperationBuffer buffer;
    private final History history;
    private final SerialTask turns;
    private final Sink<DocumentChange> sink;
    private final GlobalCheckpointListener onGlobalCheckpoint = new WakeUp();

    // Written only during a turn.
    private volatile long nextSeqNo;
    private volatile String offeredId = "";
    private volatile @Nullable Problem failure;
    private volatile boolean atDeadEnd;
    private long declinedSeqNo = -1;
    private int declines;

    private volatile boolean closed;

    Shipper(
            IndexShard shard,
            NodeCapture node,
            Terms terms,
            OperationBuffer buffer,
            long retainedSeqNo,
            long nextSeqNo) {
        this.shard = shard;
        this.node = node;
        this.terms = terms;
        this.buffer = buffer;
        this.nextSeqNo = nextSeqNo;
        this.history = new History(shard, node.deletesBudget(), retainedSeqNo);
        this.turns = new SerialTask(node.shipperThreads(), this::takeTurn);
        // A restore rewinds sequence numbers, but under a new history UUID.
        String stream = shard.shardId().getIndexName() + ":" + shard.shardId().id() + ":" + shard.getHistoryUUID();
        DocumentFormat format =
                new DocumentFormat(() -> terms.layout().options().stubs(), terms::keyDiffersFromId);
        this.sink = node.pool().open(stream, DocumentChange.positionBefore(nextSeqNo), format, turns::request);
    }

    void wake() {
        turns.request();
    }

    private void takeTurn() {
        if (closed || atDeadEnd) {
            return;
        }
        try {
            advance();
            failure = null;
        } catch (History.GoneException e) {
            stopForGood("the operation with _seq_no [" + nextSeqNo + "] is no longer in the shard's history");
        } catch (DocumentFormat.UnreadableException e) {
            stopForGood(Problem.atDocument(offeredId) + e.getMessage());
        } catch (IOException | RuntimeException e) {
            if (!closed && !TransportActions.isShardNotAvailableException(e)) {
                log.debug("{} could not ship _seq_no [{}]", shard.shardId(), nextSeqNo, e);
                failure = new Problem(
                        shard.shardId(),
                        true,
                        "reading _seq_no [" + nextSeqNo + "] failed with ["
                                + e.getClass().getName()
                                + "] and is retried every second; if that lasts, move the shard to another node");
            }
        }
    }

    private void advance() throws IOException {
        sink.takeRewind().ifPresent(position -> {
            history.rewound();
            nextSeqNo = DocumentChange.seqNoAfter(position);
        });
        if (!history.catchUpTo(nextSeqNo)) {
            wake();
            return;
        }
        long safeSeqNo = Math.min(shard.getLastKnownGlobalCheckpoint(), terms.lastSeqNo());
        long toSeqNo = Math.min(safeSeqNo, nextSeqNo + OPERATIONS_PER_TURN - 1);
        ShardOperation buffered = buffer.seek(nextSeqNo);
        while (nextSeqNo <= toSeqNo) {
            if (!(buffered != null ? ship(buffered) : replay(toSeqNo))) {
                return;
            }
            buffered = buffer.seek(nextSeqNo);
        }
        if (nextSeqNo <= terms.lastSeqNo()) {
            // This fires at once if the global checkpoint is already there.
            shard.addGlobalCheckpointListener(nextSeqNo, onGlobalCheckpoint, null);
        }
    }

    private boolean replay(long toSeqNo) throws IOException {
        // While the sink keeps declining one operation, each try reads only that one.
        boolean stuck = declinedSeqNo == nextSeqNo && declines > 1;
        return history.read(nextSeqNo, stuck ? nextSeqNo : toSeqNo, terms::ownVersions, replayed -> {
            ShardOperation buffered = buffer.seek(replayed.seqNo());
            return ship(buffered != null ? buffered : replayed);
        });
    }

    /** Returns false if the sink declined the operation. It wakes the shipper when it is worth another try. */
    private boolean ship(ShardOperation operation) {
        // What was declined must be offered again, even if a later reading of it finds no change.
        if (operation.isChange() || operation.seqNo() == declinedSeqNo) {
            offeredId = operation.id();
            if (!sink.offer(terms.layout().changeOf(operation))) {
                declines = declinedSeqNo == nextSeqNo ? declines + 1 : 1;
                declinedSeqNo = nextSeqNo;
                return false;
            }
        } else {
            sink.mark(DocumentChange.positionOf(operation.seqNo()));
        }
        history.passed(operation);
        nextSeqNo = operation.seqNo() + 1;
        return true;
    }

    private void stopForGood(String cause) {
        failure = Problem.deadEnd(shard.shardId(), cause);
        atDeadEnd = true;
    }

    /** The work of the node's timer, under a primary operation permit. */
    void tend() {
        history.age(undeliveredSeqNo());
        if (shard.getLastKnownGlobalCheckpoint() < Math.min(shard.seqNoStats().getMaxSeqNo(), terms.lastSeqNo())) {
            // With asynchronous durability, the global checkpoint moves only when somebody asks.
            shard.maybeSyncGlobalCheckpoint("cdc");
        }
        if (node.bufferBudget().isOverHalf() && problem().isPresent()) {
            // A feed that is held up leaves the memory to those that can use it.
            buffer.clear();
        }
        boolean behind = nextSeqNo <= Math.min(shard.getLastKnownGlobalCheckpoint(), terms.lastSeqNo());
        if (failure != null || (behind && sink.obstacle().isEmpty())) {
            // This is the retry of a turn that ended in an exception.
            wake();
        }
    }

    /** The first operation that Kafka has not acknowledged. The lease may move up to here and no further. */
    long undeliveredSeqNo() {
        return Math.min(DocumentChange.seqNoAfter(sink.acknowledged()), nextSeqNo);
    }

    long oldestNeededSeqNo() {
        return history.oldestNeededSeqNo();
    }

    boolean isAtDeadEnd() {
        return atDeadEnd;
    }

    Optional<Problem> problem() {
        return Optional.ofNullable(failure)
                .or(() -> sink.obstacle().map(obstacle -> Problem.of(shard.shardId(), obstacle, offeredId)));
    }

    void close() {
        closed = true;
        sink.close();
        history.close();
    }

    private final class WakeUp implements GlobalCheckpointListener {
        @Override
        public Executor executor() {
            return EsExecutors.DIRECT_EXECUTOR_SERVICE;
        }

        @Override
        public void accept(long globalCheckpoint, @Nullable Exception shardClosed) {
            if (shardClosed == null) {
                wake();
            }
        }
    }
}
