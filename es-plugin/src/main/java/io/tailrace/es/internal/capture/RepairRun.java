package io.tailrace.es.internal.capture;

import static java.util.stream.Collectors.toSet;

import io.tailrace.core.Sink;
import io.tailrace.es.internal.document.DocumentChange;
import io.tailrace.es.internal.document.DocumentKey;
import io.tailrace.es.internal.document.RecordLayout;
import io.tailrace.es.internal.log.HistoryView;
import io.tailrace.es.internal.log.ShardLog;
import io.tailrace.es.internal.log.ShardOperation;
import io.tailrace.es.internal.log.ShardOperation.Form;
import io.tailrace.es.internal.log.StoredVersion;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Carries out one {@link Repair} in steps, between the shard's changes. Only the shipper's task uses it.
 *
 * <p>As with a {@link Backfill}, each step reads a view that has every change sent so far, and no change is sent until
 * the step's records have arrived. A document that the stream has not reached is left to the stream, so the repair is
 * done only when Kafka has all the changes in its last view.
 */
final class RepairRun {
    private static final int SCAN_OPERATIONS = 4096;

    /** Offers one record, and returns whether it was taken. */
    private interface Offer {
        boolean to(OperationPublisher publisher, RecordLayout layout, BatchReader reader) throws IOException;
    }

    /** An open step. {@code scannedSeqNo} and {@code found} count once its records have arrived. */
    private record Step(
            HistoryView view, Deque<Offer> offers, int records, Set<String> found, long scannedSeqNo, boolean isLast) {}

    private final ShardLog shard;
    private final Repair repair;
    private final Set<String> wanted;
    private final Set<String> found = new HashSet<>();
    private long scannedSeqNo;
    private long records;
    private long viewedSeqNo = -1;
    private boolean hasSentAll;

    /** What the record was made under that the sink has declined, if it has. */
    private RecordLayout.@Nullable Inputs declinedUnder;

    private @Nullable Step step;

    RepairRun(ShardLog shard, Repair repair) {
        this.shard = shard;
        this.repair = repair;
        this.wanted = repair.keys().stream().map(Repair.Key::text).collect(toSet());
        this.scannedSeqNo = Math.min(repair.absentAtSeqNo(), shard.maxSeqNo());
    }

    /** Opens the next step if there is one, and returns whether it did. {@code streamSeqNo} is the next change to send. */
    boolean openStep(long streamSeqNo, RecordLayout layout, BatchReader reader) throws IOException {
        if (hasSentAll) {
            return false;
        }
        HistoryView view = shard.history(shard.maxSeqNo());
        try {
            viewedSeqNo = shard.maxSeqNo();
            step = plan(view, streamSeqNo, layout, reader);
            return true;
        } catch (IOException | RuntimeException e) {
            view.close();
            throw e;
        }
    }

    private Step plan(HistoryView view, long streamSeqNo, RecordLayout layout, BatchReader reader) throws IOException {
        // No index is sure to have a key column's values, so the documents that were written lately are read instead.
        boolean scans =
                repair.action() != Repair.Action.SEND_IDS && layout.records().hasKeyColumn();
        if (scans && !shard.keepsSeqNos()) {
            throw RepairException.refusal(
                    shard.id(), "the index does not keep [_seq_no], so its keys cannot be searched; fill a new topic");
        }
        boolean isLast = !scans || scannedSeqNo + SCAN_OPERATIONS >= streamSeqNo;
        List<StoredVersion> candidates = new ArrayList<>();
        if (scans && scannedSeqNo < viewedSeqNo) {
            candidates.addAll(
                    view.liveDocuments(scannedSeqNo + 1, isLast ? viewedSeqNo : scannedSeqNo + SCAN_OPERATIONS));
        }
        if (isLast) {
            for (String id : ids()) {
                view.liveDocuments(id).stream()
                        .filter(document -> !scans || document.seqNo() <= repair.absentAtSeqNo())
                        .forEach(candidates::add);
            }
        }
        Set<String> present = new HashSet<>();
        Deque<Offer> offers = new ArrayDeque<>();
        for (StoredVersion document : candidates) {
            boolean matches =
                    repair.action() == Repair.Action.SEND_IDS || hasWantedKey(document, layout, reader, present);
            if (matches && sendsDocuments() && document.seqNo() < streamSeqNo) {
                offers.add((publisher, current, batch) ->
                        publisher.publishBackfilled(batch.load(document, Form.STORED), current));
            }
        }
        if (isLast && repair.action() == Repair.Action.RETIRE_KEYS) {
            for (Repair.Key key : repair.keys()) {
                if (!present.contains(key.text()) && !found.contains(key.text())) {
                    offers.add(retirement(key, retiredAfter(key, view, streamSeqNo)));
                }
            }
        }
        // The view may lack a write above the stream, so only what is below it counts as scanned.
        return new Step(
                view,
                offers,
                offers.size(),
                present,
                isLast ? streamSeqNo - 1 : scannedSeqNo + SCAN_OPERATIONS,
                isLast);
    }

    private boolean sendsDocuments() {
        return repair.action() == Repair.Action.SEND_IDS || repair.action() == Repair.Action.SEND_KEYS;
    }

    /** Every id under which a document could have one of the keys, apart from those that a scan finds. */
    private List<String> ids() {
        return repair.keys().stream()
                .flatMap(key -> repair.action() == Repair.Action.SEND_IDS
                        ? Stream.of(key.id())
                        : Stream.of(
                                key.id(),
                                key.text(),
                                DocumentKey.membersOf(key.text()).getOrDefault("_id", "")))
                .filter(id -> !id.isEmpty())
                .distinct()
                .toList();
    }

    private boolean hasWantedKey(StoredVersion document, RecordLayout layout, BatchReader reader, Set<String> present)
            throws IOException {
        String key = layout.keyOf(reader.load(document, layout.records().hasKeyColumn() ? Form.STORED : Form.NONE))
                .text();
        reader.finishDocument();
        if (wanted.contains(key)) {
            present.add(key);
        }
        return wanted.contains(key);
    }

    /**
     * The sequence number that a key's delete has. Its document may live on under another key or routing. A consumer
     * that writes by id and keeps the highest number must not lose that document, so the delete's number is below it.
     */
    private static long retiredAfter(Repair.Key key, HistoryView view, long streamSeqNo) throws IOException {
        List<StoredVersion> sameId = key.id().isEmpty() ? List.of() : view.liveDocuments(key.id());
        return sameId.stream().mapToLong(StoredVersion::seqNo).reduce(streamSeqNo, Math::min) - 1;
    }

    private Offer retirement(Repair.Key key, long seqNo) {
        return (publisher, layout, reader) -> publisher.publishRetired(
                ShardOperation.delete(seqNo, shard.primaryTerm(), key.id(), 0, false, shard.epochMillis()),
                layout.keyNamed(key.text(), key.id(), key.routing()),
                layout);
    }

    /** Sends what is left of the open step, and returns whether the stream may go on. */
    boolean send(Sink<DocumentChange> sink, OperationPublisher publisher, RecordLayout layout, BatchReader reader)
            throws IOException {
        Step open = step;
        if (open == null) {
            return true;
        }
        while (!open.offers.isEmpty()) {
            if (!offer(open.offers.element(), publisher, layout, reader)) {
                return false;
            }
            open.offers.remove();
        }
        // These records have no position, so only a sink that has drained shows that they have arrived.
        // What follows a search for keys must also come after any delete that a failed repair has left in the sink.
        if ((open.records > 0 || (open.isLast && repair.action() == Repair.Action.FIND_KEYS)) && !sink.isDrained()) {
            return false;
        }
        found.addAll(open.found);
        records += open.records;
        scannedSeqNo = open.scannedSeqNo;
        hasSentAll = open.isLast;
        closeStep();
        return true;
    }

    private boolean offer(Offer record, OperationPublisher publisher, RecordLayout layout, BatchReader reader)
            throws IOException {
        try {
            boolean taken = record.to(publisher, layout, reader);
            declinedUnder = taken ? null : layout.inputs();
            reader.finishDocument();
            return taken;
        } catch (OperationPublisher.OversizeException e) {
            if (layout.inputs().equals(declinedUnder)) {
                // The record could not be made then either, so the sink has no part of it.
                declinedUnder = null;
            }
            throw e;
        }
    }

    /** The global checkpoint that the open step waits for, or -1. Until then, a delete in its view may be rolled back. */
    long awaitedSeqNo() {
        return step == null ? -1 : viewedSeqNo;
    }

    /** Whether the sink has declined a record, and so can take no other until it has taken that one. */
    boolean isDeclined() {
        return declinedUnder != null;
    }

    Optional<Repair.Outcome> outcome(long unacknowledgedSeqNo) {
        return hasSentAll && unacknowledgedSeqNo > viewedSeqNo
                ? Optional.of(new Repair.Outcome(found, records, scannedSeqNo))
                : Optional.empty();
    }

    /** Gives up the open step, which is then planned anew. */
    void closeStep() {
        if (step != null) {
            step.view.close();
            step = null;
        }
        declinedUnder = null;
    }
}
