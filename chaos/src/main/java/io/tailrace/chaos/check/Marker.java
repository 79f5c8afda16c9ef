package io.tailrace.chaos.check;

import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A {@code resolved} event: all that one part of the source committed up to {@code ts} lies below these ends.
 *
 * @param ends by topic. Where the event lists none, those that the topic had just after the event was read
 * @param outOfStep the topics that it does not vouch for
 */
public record Marker(long ts, int part, int parts, Map<String, Ends> ends, Set<String> outOfStep) {
    /** An offset for each partition of one generation of a topic. */
    public record Ends(int generation, List<Long> offsets) {
        boolean areAbove(Place place) {
            return place.generation() == generation
                    ? place.partition() < offsets.size() && place.offset() < offsets.get(place.partition())
                    : place.generation() < generation;
        }
    }
}
