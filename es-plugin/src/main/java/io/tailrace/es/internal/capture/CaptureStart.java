package io.tailrace.es.internal.capture;

import io.tailrace.es.internal.checkpoint.OutOfStepState.Cause;
import java.util.List;

/**
 * How a shard came to be captured. It matters only if the shard has no checkpoint.
 *
 * @param fromNow whether to start at the shard's next write, and not at the oldest that it retains
 * @param outOfStep why its topic may have what the shard lacks
 * @param originals the indices that it is a copy of and has its topic from, the nearest first
 * @param isForeign whether the last of those may be in another cluster
 */
public record CaptureStart(boolean fromNow, Cause outOfStep, List<String> originals, boolean isForeign) {
    public CaptureStart(boolean fromNow, Cause outOfStep, List<String> originals) {
        this(fromNow, outOfStep, originals, false);
    }
}
