package io.tailrace.es.internal.capture;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.es.internal.checkpoint.Checkpoint.KeptVersions;
import io.tailrace.es.internal.log.ShardOperation;
import io.tailrace.es.internal.log.ShardOperation.Body;
import io.tailrace.es.internal.log.ShardOperation.Form;
import io.tailrace.es.internal.log.ShardOperation.Kind;
import io.tailrace.es.internal.log.StoredVersion;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReplacedVersionTest {
    /** A version from before capture: {@code v} or {@code t} for a tombstone, its number, and + or - if it was sampled or r if it is routed. With stamps, it ends in &lt; if it died before capture, and otherwise in &gt;. */
    private record Old(String text) implements StoredVersion {
        @Override
        public long seqNo() {
            return 0;
        }

        @Override
        public long version() {
            return Long.parseLong(text.substring(1, 2));
        }

        @Override
        public boolean isTombstone() {
            return text.startsWith("t");
        }

        @Override
        public Optional<Boolean> wasLiveBefore(long seqNo) {
            return text.matches(".*[+-]") ? Optional.of(text.endsWith("+")) : Optional.empty();
        }

        @Override
        public OptionalLong deletionStamp() {
            return text.matches(".*[<>]") ? OptionalLong.of(text.endsWith("<") ? 9 : 10) : OptionalLong.empty();
        }

        @Override
        public ShardOperation load(Form form) {
            assertThat(form).as("no source is needed to choose").isEqualTo(Form.NONE);
            return new ShardOperation(
                    0, 1, Kind.INDEX, "1", text.contains("r") ? "r" : null, version(), null, Body.NONE, 0);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            an update                       | INDEX  | 3 | v2 v1       | v2
            an external version             | DELETE | 9 | v2          | perhaps v2
            the same, stamped as live       | DELETE | 9 | v2>         | v2>
            the same, stamped as dead       | INDEX  | 9 | v2<         | absent
            a number that is used again     | INDEX  | 3 | v2<         | absent
            the same with own versions      | INDEX  | 3 | v2          | perhaps v2
            stamped late by a recovery      | INDEX  | 3 | v2> v1>     | v2>
            stamped beside another shard's  | DELETE | 2 | t2< v1< v1> | v1>
            two stamped as live             | DELETE | 4 | v3> v1r>    | lost
            an equal external version       | DELETE | 2 | v2          | perhaps v2
            a document that came back       | INDEX  | 2 | v1 t2 v1    | v1
            after a tombstone               | INDEX  | 3 | t2 v1       | absent
            after a merged tombstone        | INDEX  | 1 | v2          | absent
            version 1 again                 | INDEX  | 1 | v1          | perhaps absent
            version 1 deleted as version 1  | DELETE | 1 | v1          | perhaps v1
            the same, sampled as live       | DELETE | 1 | v1+         | v1+
            the same, sampled as dead       | DELETE | 1 | v1-         | absent
            a sample that lacks a tombstone | INDEX  | 3 | t2 v1+      | absent
            another shard's tombstone       | DELETE | 2 | t2- v1- v1+ | v1+
            the same with no sample         | DELETE | 2 | t2 v1 v1    | lost
            two live documents              | DELETE | 2 | v1+ v1+     | lost
            the same, unsampled             | DELETE | 4 | v3 v1r      | lost
            no sequence numbers             | DELETE | 2 | v5 v1       | lost
            """)
    void aReplayedChangeToAnOldDocumentIsNeverGuessedAtSilently(
            String name, Kind kind, long version, String versions, String expected) throws IOException {
        KeptVersions kept = new KeptVersions(10, 10, 10, name.endsWith("own versions"));
        assertThat(answerFor(kind, version, versions, kept)).as(name).isEqualTo(expected);
    }

    /** The operation is number 10. The primary has stamped from the first number on, and every copy from the second. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            stamped by a replica in time   | 10 | 11 | DELETE | 9 | v2> | v2>
            not stamped by a late replica  | 10 | 11 | DELETE | 3 | v2< | v2<
            the same with own versions     | 10 | 11 | DELETE | 9 | v2< | perhaps v2<
            dropped by a late replica      | 10 | 11 | DELETE | 3 | ''  | lost
            a first version                | 10 | 11 | INDEX  | 1 | ''  | absent
            the same with own versions     | 10 | 11 | INDEX  | 1 | ''  | lost
            once every copy has started    | 10 | 10 | INDEX  | 9 | ''  | absent
            in flight, with own versions   | 11 | 11 | INDEX  | 3 | v2< | perhaps v2<
            in flight, and nothing is left | 11 | 11 | INDEX  | 3 | ''  | perhaps absent
            """)
    void aCopyThatMayHaveStartedLateProvesNothingByWhatItLacks(
            String name, long stampedFrom, long allFrom, Kind kind, long version, String versions, String expected)
            throws IOException {
        KeptVersions kept = new KeptVersions(10, stampedFrom, allFrom, name.endsWith("own versions"));
        assertThat(answerFor(kind, version, versions, kept)).as(name).isEqualTo(expected);
    }

    private static String answerFor(Kind kind, long version, String versions, KeptVersions kept) throws IOException {
        List<StoredVersion> stored = Stream.of(versions.split(" ", -1))
                .filter(text -> !text.isEmpty())
                .<StoredVersion>map(Old::new)
                .toList();
        ReplacedVersion found = ReplacedVersion.of(
                new ShardOperation(10, 1, kind, "1", null, version, null, Body.NONE, 0), stored, kept, true);
        return found.equals(ReplacedVersion.LOST)
                ? "lost"
                : (found.isCertain() ? "" : "perhaps ") + (found.existed() ? ((Old) found.version()).text() : "absent");
    }
}
