package io.tailrace.es.internal.checkpoint;

import static io.tailrace.es.internal.checkpoint.Checkpoint.OPEN_ENDED;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.tailrace.es.internal.settings.IndexOptions;
import io.tailrace.es.internal.settings.RecordOptions;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A {@link Checkpoint} as the {@code source} of a retention lease, which is replicated and persisted. It is one line:
 * {@code tailrace v2}, then {@code name=value} for each field, in any order. Text is URL-encoded, and a list has commas
 * between its entries. A field that is missing, repeated or unknown makes the checkpoint unreadable.
 */
public final class CheckpointFormat {
    private static final String NONE = "none";

    private final Map<String, String> fields;

    private CheckpointFormat(Map<String, String> fields) {
        this.fields = fields;
    }

    public static String write(Checkpoint checkpoint) {
        ShardProgress progress = checkpoint.progress();
        BackfillRange backfill = progress.backfill();
        Checkpoint.Metadata metadata = checkpoint.metadata();
        RecordOptions records = metadata.records();
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("next", progress.nextSeqNo());
        fields.put("last", bound(metadata.lastSeqNo()));
        fields.put("gap", progress.gap());
        fields.put("backfill", backfill.isEmpty() ? NONE : backfill.fromSeqNo() + "-" + backfill.lastSeqNo());
        fields.put("waiting-since", checkpoint.waitingSinceMillis());
        fields.put("topic", metadata.topic());
        fields.put("key", records.keyPaths());
        fields.put("include", records.includedPaths());
        fields.put("exclude", records.excludedPaths());
        fields.put("exclude-inherited", records.inheritedExclusions());
        fields.put("unstored", records.unstoredFields());
        fields.put("alias", records.alias());
        fields.put("stubs", records.stubs());
        fields.put("tombstones", records.tombstones());
        fields.put("format", records.shape().format());
        fields.put("before", records.shape().before());
        fields.put("skip-unchanged", records.shape().skipsUnchanged());
        fields.put("snapshot", metadata.requests().snapshot());
        fields.put("skip", metadata.requests().skip());
        fields.put("accept", metadata.requests().accept());
        fields.put("versions-from", bound(metadata.keptVersions().fromSeqNo()));
        fields.put("stamps-from", bound(metadata.keptVersions().stampedFromSeqNo()));
        fields.put("all-copies-from", bound(metadata.keptVersions().allFromSeqNo()));
        fields.put("own-versions", metadata.keptVersions().ownVersions());
        fields.put("fenced", metadata.hadPeers());
        fields.put("sent", metadata.hasSent());
        fields.put("out-of-step", metadata.outOfStep().cause());
        fields.put("out-of-step-id", metadata.outOfStep().id());
        fields.put("out-of-step-topic", metadata.outOfStep().topic());
        fields.put("repair-topic", metadata.outOfStep().repairTopic());
        fields.put("copy-of", metadata.heldCopy().originals());
        fields.put("copy-topic", metadata.heldCopy().topic());
        fields.put("copy-foreign", metadata.heldCopy().isForeign());
        fields.put("events-topic", metadata.announced().topic());
        fields.put("events-schema", metadata.announced().schemaDigest());
        fields.put("events-backfill", metadata.announced().backfill());
        fields.put("events-out-of-step", metadata.announced().wasOutOfStep());
        return fields.entrySet().stream()
                .map(field -> field.getKey() + '=' + encode(field.getValue()))
                .collect(joining(" ", "tailrace v2 ", ""));
    }

    private static Object bound(long seqNo) {
        return seqNo == OPEN_ENDED ? NONE : seqNo;
    }

    private static String encode(Object value) {
        if (value instanceof List<?> list) {
            return list.stream().map(CheckpointFormat::encode).collect(joining(","));
        }
        return value instanceof Enum<?> constant
                ? constant.name().toLowerCase(Locale.ROOT)
                : URLEncoder.encode(value.toString(), UTF_8);
    }

    /** Reads any version. Throws {@link IllegalStateException} for a later one, or for damage. */
    public static Checkpoint read(long retainedSeqNo, String source) {
        try {
            List<String> words = List.of(source.split(" ", -1));
            require(words.size() > 2 && words.get(0).equals("tailrace"));
            Map<String, String> fields = new HashMap<>();
            for (String word : words.subList(2, words.size())) {
                String[] field = word.split("=", 2);
                require(field.length == 2 && fields.put(field[0], field[1]) == null);
            }
            CheckpointFormat reader = new CheckpointFormat(fields);
            if (words.get(1).equals("v1")) {
                reader.migrateFromVersion1();
            } else {
                require(words.get(1).equals("v2"));
            }
            Checkpoint checkpoint = reader.checkpoint(retainedSeqNo);
            require(fields.isEmpty());
            return checkpoint;
        } catch (IllegalArgumentException e) {
            throw new IllegalStateException(
                    "its checkpoint [" + source + "] is in a format that this version of the"
                            + " plugin does not know; install the version that wrote it, or a later one",
                    e);
        }
    }

    /** Version 1 had six settings in one field, and its lists were encoded whole. It kept no previous versions. */
    private void migrateFromVersion1() {
        String[] records = take("records").split(";", -1);
        require(records.length == 6);
        fields.put("key", records[0]);
        fields.put("include", records[1].replace("%2C", ","));
        fields.put("exclude", records[2].replace("%2C", ","));
        fields.put("alias", records[3]);
        fields.put("stubs", records[4]);
        fields.put("tombstones", records[5]);
        fields.putAll(Map.of("versions-from", NONE, "stamps-from", NONE, "out-of-step", NONE, "waiting-since", "0"));
        fields.putAll(Map.of("all-copies-from", NONE, "unstored", "false", "fenced", "false", "sent", "true"));
        fields.putAll(
                Map.of("format", "compact", "before", "false", "skip-unchanged", "false", "copy-foreign", "false"));
        fields.putAll(Map.of(
                "events-topic", "", "events-schema", "", "events-backfill", NONE, "events-out-of-step", "false"));
        Stream.of(
                        "exclude-inherited",
                        "accept",
                        "out-of-step-id",
                        "out-of-step-topic",
                        "repair-topic",
                        "copy-of",
                        "copy-topic")
                .forEach(name -> fields.put(name, ""));
    }

    private Checkpoint checkpoint(long retainedSeqNo) {
        return new Checkpoint(
                new ShardProgress(
                        retainedSeqNo, number(take("next")), constant("gap", ShardProgress.Gap.class), backfill()),
                number(take("waiting-since")),
                new Checkpoint.Metadata(
                        bound("last"),
                        text("topic"),
                        new RecordOptions(
                                list("key"),
                                list("include"),
                                list("exclude"),
                                list("exclude-inherited"),
                                flag("unstored"),
                                text("alias"),
                                flag("stubs"),
                                flag("tombstones"),
                                new RecordOptions.Shape(
                                        constant("format", RecordOptions.Format.class),
                                        flag("before"),
                                        flag("skip-unchanged"))),
                        new IndexOptions.Requests(text("snapshot"), text("skip"), text("accept")),
                        new Checkpoint.KeptVersions(
                                bound("versions-from"),
                                bound("stamps-from"),
                                bound("all-copies-from"),
                                flag("own-versions")),
                        flag("fenced"),
                        flag("sent"),
                        new OutOfStepState(
                                constant("out-of-step", OutOfStepState.Cause.class),
                                text("out-of-step-id"),
                                text("out-of-step-topic"),
                                text("repair-topic")),
                        new HeldCopy(list("copy-of"), text("copy-topic"), flag("copy-foreign")),
                        new Announced(
                                text("events-topic"),
                                text("events-schema"),
                                constant("events-backfill", Announced.Backfill.class),
                                flag("events-out-of-step"))));
    }

    private BackfillRange backfill() {
        String[] ends = take("backfill").split("-", -1);
        if (ends.length == 1 && ends[0].equals(NONE)) {
            return BackfillRange.NONE;
        }
        require(ends.length == 2);
        return new BackfillRange(number(ends[0]), number(ends[1]));
    }

    private long bound(String name) {
        String value = take(name);
        return switch (value) {
            case NONE -> OPEN_ENDED;
            case "-1" -> -1;
            default -> number(value);
        };
    }

    private static long number(String digits) {
        require(digits.matches("\\d{1,18}"));
        return Long.parseLong(digits);
    }

    private boolean flag(String name) {
        String value = take(name);
        require(value.equals("true") || value.equals("false"));
        return Boolean.parseBoolean(value);
    }

    private <E extends Enum<E>> E constant(String name, Class<E> type) {
        return Enum.valueOf(type, take(name).toUpperCase(Locale.ROOT));
    }

    private String text(String name) {
        return URLDecoder.decode(take(name), UTF_8);
    }

    private List<String> list(String name) {
        return Stream.of(take(name).split(",", -1))
                .filter(entry -> !entry.isEmpty())
                .map(entry -> URLDecoder.decode(entry, UTF_8))
                .toList();
    }

    private String take(String name) {
        String value = fields.remove(name);
        if (value == null) {
            throw new IllegalArgumentException("it has no [" + name + "]");
        }
        return value;
    }

    private static void require(boolean wellFormed) {
        if (!wellFormed) {
            throw new IllegalArgumentException("it is not well-formed");
        }
    }
}
