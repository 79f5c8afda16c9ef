package io.tailrace.es.internal.lease;

import java.io.IOException;
import java.util.List;
import org.elasticsearch.action.ActionListener;
import org.elasticsearch.cluster.routing.RecoverySource;
import org.elasticsearch.index.IndexSettings;
import org.elasticsearch.index.seqno.RetentionLease;
import org.elasticsearch.index.seqno.RetentionLeases;
import org.elasticsearch.index.shard.IndexEventListener;
import org.elasticsearch.index.shard.IndexShard;

/**
 * Keeps a new copy of a shard from discarding the history that it was sent.
 *
 * <p>Peer recovery opens the engine before the primary's leases arrive. With no lease, the engine raises its minimum
 * retained sequence number, which never falls again, and the next merge drops the backlog. So the copy starts with a
 * lease on everything, which the primary's set replaces before the recovery ends.
 *
 * <p>It guards every index, because a copy cannot tell from its settings whether a backlog is still draining.
 */
public final class RecoveryGuard implements IndexEventListener {
    @Override
    public void beforeIndexShardRecovery(IndexShard shard, IndexSettings settings, ActionListener<Void> listener) {
        ActionListener.completeWith(listener, () -> {
            if (shard.recoveryState().getRecoverySource().getType() == RecoverySource.Type.PEER) {
                holdHistory(shard);
            }
            return null;
        });
    }

    private static void holdHistory(IndexShard shard) throws IOException {
        RetentionLeases leases = shard.loadRetentionLeases();
        if (leases.leases().isEmpty()) {
            // The lowest term and version, so that any set from a primary supersedes it.
            RetentionLease all = new RetentionLease("tailrace-cdc-recovery", 0, System.currentTimeMillis(), "tailrace");
            leases = new RetentionLeases(1, 1, List.of(all));
        }
        shard.updateRetentionLeasesOnReplica(leases);
        shard.persistRetentionLeases();
    }
}
