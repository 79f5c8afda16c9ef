package io.tailrace.chaos.rig;

import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.JsonNode;
import io.tailrace.chaos.check.Marker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Follows a source's events as they arrive, since a marker with no offsets stands for the end offsets of that moment. */
public final class Events implements AutoCloseable {
    /** A shard's share of a topic, or all of a table's. */
    private record Part(String topic, int number) {}

    private final Topic topic;
    private final Decoder decoder;
    private final List<Topic> marked;
    private final Repeater follower = new Repeater();
    private final List<JsonNode> all = new ArrayList<>();
    private final List<Marker> markers = new ArrayList<>();
    private final Map<Part, JsonNode> lastReport = new HashMap<>();
    private final Map<Part, JsonNode> lastSnapshot = new HashMap<>();
    private final Set<String> reported = new HashSet<>();

    /** The markers will have ends for the {@code marked} topics. */
    Events(Topic topic, Decoder decoder, List<Topic> marked) {
        this.topic = topic;
        this.decoder = decoder;
        this.marked = marked;
        follower.start(Duration.ZERO, this::follow);
    }

    private void follow() {
        List<JsonNode> events = new ArrayList<>();
        topic.poll((place, record) -> events.add(record.json()));
        Map<String, Marker.Ends> lookedUp = new HashMap<>();
        for (JsonNode event : events) {
            accept(event, event.path("type").asText().equals("resolved") ? marker(event, lookedUp) : null);
        }
    }

    private Marker marker(JsonNode event, Map<String, Marker.Ends> lookedUp) {
        Map<String, List<Long>> listed = new HashMap<>();
        for (JsonNode each : event.path("offsets")) {
            listed.put(
                    each.required("topic").asText(),
                    each.required("partitions")
                            .valueStream()
                            .map(JsonNode::asLong)
                            .toList());
        }
        Map<String, Marker.Ends> ends = new HashMap<>();
        for (Topic each : marked) {
            List<Long> offsets = listed.get(each.name());
            ends.put(
                    each.name(),
                    offsets == null
                            ? lookedUp.computeIfAbsent(each.name(), name -> each.ends())
                            : new Marker.Ends(each.generation(), offsets));
        }
        Set<String> outOfStep = event.path("out_of_step")
                .valueStream()
                .map(object -> decoder.topicOf(object.asText()))
                .collect(toSet());
        return new Marker(
                event.required("ts").asLong(),
                event.required("part").asInt(),
                event.required("parts").asInt(),
                ends,
                outOfStep);
    }

    private synchronized void accept(JsonNode event, @Nullable Marker marker) {
        all.add(event);
        if (marker != null) {
            markers.add(marker);
        }
        Part part = new Part(
                decoder.topicOf(event.path("object").asText()),
                event.path("part").asInt());
        String type = event.path("type").asText();
        if (type.matches("out_of_step|in_step")) {
            lastReport.merge(part, event, Events::later);
        } else if (type.equals("snapshot")) {
            lastSnapshot.merge(part, event, Events::later);
        }
        if (type.equals("out_of_step")) {
            reported.add(part.topic());
        }
    }

    /** The event of a deposed primary may arrive late. */
    private static JsonNode later(JsonNode earlier, JsonNode arrived) {
        return arrived.path("ts").asLong() >= earlier.path("ts").asLong() ? arrived : earlier;
    }

    public synchronized List<Marker> markers() {
        return List.copyOf(markers);
    }

    /** Whether every part has a marker from this time or later, or is a shard that is out of step and so sends none. */
    public synchronized boolean haveReached(long millis) {
        Set<Integer> parts = new HashSet<>();
        markers.stream().filter(marker -> marker.ts() >= millis).forEach(marker -> parts.add(marker.part()));
        reports()
                .filter(report -> report.getValue().path("parts").asInt() > 1)
                .forEach(report -> parts.add(report.getKey().number()));
        return !markers.isEmpty() && parts.size() == markers.get(0).parts();
    }

    private Stream<Map.Entry<Part, JsonNode>> reports() {
        return lastReport.entrySet().stream()
                .filter(report -> report.getValue().path("type").asText().equals("out_of_step"));
    }

    /** The topics that are out of step now. */
    public synchronized Set<String> outOfStep() {
        return reports().map(report -> report.getKey().topic()).collect(toSet());
    }

    /** The topics that have been out of step since {@link #forgetReports}. */
    public synchronized Set<String> reported() {
        return Set.copyOf(reported);
    }

    synchronized void forgetReports() {
        reported.clear();
    }

    synchronized boolean hasSnapshotUnderWay(String dataTopic) {
        return lastSnapshot.entrySet().stream()
                .anyMatch(last -> last.getKey().topic().equals(dataTopic)
                        && last.getValue().path("state").asText().equals("started"));
    }

    public synchronized List<JsonNode> all() {
        return List.copyOf(all);
    }

    @Override
    public void close() {
        follower.stop();
        topic.close();
    }
}
