package io.tailrace.es.internal.lease;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * How far a shard's feed has come. It is stored in the lease's {@code source}, which is replicated and persisted, as
 * {@code tailrace v1 next=7 last=none own-versions=false topic=books}.
 *
 * @param retainedSeqNo the lease's own sequence number, from which history is kept; at most {@code nextSeqNo}
 * @param nextSeqNo the first operation that Kafka has not acknowledged
 * @param lastSeqNo the last operation before capture was disabled, or {@link #OPEN_ENDED}
 * @param ownVersions whether the application has chosen document versions itself
 * @param topic where the backlog goes should the index stop naming a topic
 */
public record Checkpoint(long retainedSeqNo, long nextSeqNo, long lastSeqNo, boolean ownVersions, String topic) {
    public static final long OPEN_ENDED = Long.MAX_VALUE;

    private static final Pattern V1 = Pattern.compile(
            "tailrace v1 next=(\\d{1,18}) last=(none|-1|\\d{1,18}) own-versions=(true|false) topic=(\\S*)");

    static Checkpoint parse(long retainedSeqNo, String source) {
        Matcher fields = V1.matcher(source);
        if (!fields.matches()) {
            throw new IllegalStateException("its checkpoint [" + source + "] is in a format that this version of the"
                    + " plugin does not know; install the version that wrote it, or a later one");
        }
        return new Checkpoint(
                retainedSeqNo,
                Long.parseLong(fields.group(1)),
                fields.group(2).equals("none") ? OPEN_ENDED : Long.parseLong(fields.group(2)),
                Boolean.parseBoolean(fields.group(3)),
                fields.group(4));
    }

    String source() {
        return "tailrace v1 next=" + nextSeqNo + " last="
                + (lastSeqNo == OPEN_ENDED ? "none" : Long.toString(lastSeqNo)) + " own-versions=" + ownVersions
                + " topic=" + topic;
    }

    /** Whether the two differ in more than progress, which a new owner can make up for by repeating. */
    boolean hasOtherTermsThan(Checkpoint other) {
        return lastSeqNo != other.lastSeqNo || ownVersions != other.ownVersions || !topic.equals(other.topic);
    }
}
