package io.tailrace.es.verify;

import io.tailrace.core.internal.Failure;
import io.tailrace.verify.internal.ProgressTimeout;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;

/** Waits for the shards of an index, for as long as they make progress. */
final class ShardWaits {
    private static final Duration PAUSE = Duration.ofMillis(100);

    private final Cluster cluster;
    private final Duration timeout;

    ShardWaits(Cluster cluster, Duration timeout) {
        this.cluster = cluster;
        this.timeout = timeout;
    }

    /** The shards, once each is capturing and has no backfill left. A running one would make documents look missing. */
    List<Shard> awaitStreaming(String index) {
        return await(index, shard -> shard.backfilled() < 0);
    }

    /** The shards as they are now, once each has a primary. */
    List<Shard> awaitStarted(String index) {
        return await(index, shard -> true);
    }

    /** Waits until Kafka has each stream's changes up to this {@code _seq_no}. */
    void awaitDelivery(String index, Map<String, Long> seqNos) {
        await(index, shard -> shard.checkpoint() >= ofStream(seqNos, shard));
    }

    /** The same, unless a shard leaves the term that it had. It returns that shard, which may never reach the number. */
    Optional<Shard> awaitDeliveryOrFailover(String index, Map<String, Long> seqNos, Map<String, Long> terms) {
        Predicate<Shard> failedOver = shard -> shard.primaryTerm() != ofStream(terms, shard);
        return await(index, failedOver.or(shard -> shard.checkpoint() >= ofStream(seqNos, shard))).stream()
                .filter(failedOver)
                .findFirst();
    }

    /** What was noted earlier for a shard's stream. It fails if the shard has another by now. */
    static long ofStream(Map<String, Long> seqNos, Shard shard) {
        Long seqNo = seqNos.get(shard.stream());
        if (seqNo == null) {
            throw Failure.fatal("shard [" + shard.number() + "] was restored or created anew meanwhile; verify again");
        }
        return seqNo;
    }

    private List<Shard> await(String index, Predicate<Shard> ready) {
        ProgressTimeout stall = new ProgressTimeout(timeout);
        for (List<Long> reached = List.of(); ; LockSupport.parkNanos(PAUSE.toNanos())) {
            List<Shard> shards = cluster.shardsOf(index);
            if (shards.isEmpty()) {
                throw Failure.fatal("it is not captured; set [index.cdc.enabled], or leave it out");
            }
            shards.stream()
                    .flatMap(shard -> shard.obstacle().stream())
                    .findFirst()
                    .ifPresent(why -> {
                        throw Failure.fatal(why);
                    });
            List<Shard> waiting = shards.stream()
                    .filter(shard -> !shard.isStarted() || !ready.test(shard))
                    .toList();
            if (waiting.isEmpty()) {
                return shards;
            }
            List<Long> now = waiting.stream()
                    .map(shard -> shard.backfilled() < 0 ? shard.checkpoint() : shard.backfilled())
                    .toList();
            Optional<Shard> paused = waiting.stream()
                    .filter(shard -> shard.state().equals("paused"))
                    .findFirst();
            if (!now.equals(reached)) {
                reached = now;
                stall.reset();
            } else if (stall.hasExpired() || paused.isPresent()) {
                throw stuck(paused.orElse(waiting.get(0)), stall);
            }
        }
    }

    private static Failure stuck(Shard shard, ProgressTimeout stall) {
        if (shard.state().equals("paused")) {
            return Failure.fatal(
                    "shard [" + shard.number() + "] is paused, and has records to send; unset [index.cdc.paused]");
        }
        return Failure.fatal(
                "shard [" + shard.number() + "] is [" + shard.state() + "], and has not caught up in " + stall
                        + (shard.error().isEmpty()
                                ? "; see [GET /_cat/cdc], check that the plugin is of this version, or raise [--timeout]"
                                : ": " + shard.error()));
    }
}
