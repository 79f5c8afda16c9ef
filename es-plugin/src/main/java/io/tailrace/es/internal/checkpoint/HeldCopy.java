package io.tailrace.es.internal.checkpoint;

import java.util.List;

/**
 * Says that a shard is part of a clone, shrink, split or restore of another index, and must not write to its topic yet.
 *
 * @param originals the index that it was copied from, then those that that one was a held copy of; empty if not held
 * @param topic the topic that it inherited
 * @param isForeign whether its original may be in another cluster, where nothing shows if it is still captured
 */
public record HeldCopy(List<String> originals, String topic, boolean isForeign) {
    public static final HeldCopy NONE = new HeldCopy(List.of(), "", false);

    public boolean isHeld() {
        return !originals.isEmpty();
    }

    /** An index that is restored under its own name is among its own originals. */
    public List<String> originalsOtherThan(String index) {
        return originals.stream().filter(name -> !name.equals(index)).toList();
    }
}
