package io.tailrace.pg.connect.internal.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.Position;
import io.tailrace.pg.internal.offset.LastCommit;
import io.tailrace.pg.internal.offset.Offset;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SentCommitsTest {
    @TempDir
    Path folder;

    @Test
    void aLaterTaskGetsTheCommitThatWasSentAfterTheStoredOne() {
        String id = sent(offset("stream", 20), offset("stream", 30));
        assertThat(restore(id, offset("stream", 10))).contains(offset("stream", 30));
        assertThat(restore(id, offset("stream", 30))).contains(offset("stream", 30));
    }

    @Test
    void aFileOfOtherOffsetsOrFromBeforeAnotherMachinesTurnDoesNotCount() {
        String id = sent(offset("stream", 30));
        assertThat(restore("deleted", offset("stream", 10))).isEmpty();
        assertThat(restore(id, offset("other", 10))).isEmpty();
        assertThat(restore(id, offset("stream", 40))).isEmpty();
    }

    @Test
    void aNewStreamLeavesTheCommitOfTheOneBefore() {
        String id = sent(offset("old", 30), offset("new", 20));
        assertThat(restore(id, offset("old", 10))).contains(offset("old", 30));
    }

    @Test
    void anOffsetFromASnapshotGetsTheFirstCommitOrShowsThatThereWasNone() {
        Offset snapshot = offset("stream", 1).withLastCommit(null);
        assertThat(restore(sent(snapshot), snapshot)).contains(snapshot);
        assertThat(restore(sent(snapshot, offset("stream", 30)), snapshot)).contains(offset("stream", 30));
        assertThat(restore("elsewhere", snapshot)).isEmpty();
    }

    @Test
    void anotherMachineTakesAnIdThatTheFirstHasNoFileFor(@TempDir Path elsewhere) {
        Offset stored = offset("stream", 30);
        String id = sent(stored);
        SentCommits moved = new SentCommits(new TaskFiles("shop", "slot", elsewhere));
        assertThat(moved.restore(id, stored)).isEmpty();
        assertThat(restore(moved.id(), stored)).isEmpty();
    }

    @Test
    void theConnectorsOtherFilesGoOnceAnOffsetNamesThePresentOne() {
        new SentCommits(new TaskFiles("other", "slot", folder)).save(offset("old", 30));
        String earlierId = sent(offset("old", 30));
        SentCommits commits = new SentCommits(new TaskFiles("shop", "slot", folder));
        commits.save(offset("old", 30));
        commits.save(offset("new", 20));

        commits.onStored(earlierId, offset("new", 10));
        commits.onStored(commits.id(), offset("old", 10));
        assertThat(folder.toFile().list()).hasSize(4);
        commits.onStored(commits.id(), offset("new", 10));
        assertThat(folder.toFile().list()).hasSize(2);
        assertThat(restore(commits.id(), offset("new", 10))).contains(offset("new", 20));
    }

    @Test
    void aTaskWithNowhereToWriteGoesOnAndItsSuccessorKnowsNothing() {
        folder = folder.resolve("missing");
        assertThat(restore(sent(offset("stream", 30)), offset("stream", 10))).isEmpty();
    }

    @Test
    void aLinkInThePlaceOfTheFileIsNotWrittenThrough(@TempDir Path elsewhere) throws IOException {
        SentCommits commits = new SentCommits(new TaskFiles("shop", "slot", folder));
        commits.save(offset("stream", 20));
        Path file = folder.toFile().listFiles()[0].toPath();
        Path target = Files.writeString(elsewhere.resolve("target"), "kept");
        Files.delete(file);
        Files.createSymbolicLink(file, target);

        commits.save(offset("stream", 30));
        assertThat(target).hasContent("kept");
    }

    private String sent(Offset... offsets) {
        SentCommits commits = new SentCommits(new TaskFiles("shop", "slot", folder));
        for (Offset offset : offsets) {
            commits.save(offset);
        }
        return commits.id();
    }

    private Optional<Offset> restore(String id, Offset stored) {
        return new SentCommits(new TaskFiles("shop", "slot", folder)).restore(id, stored);
    }

    private static Offset offset(String stream, long commitLsn) {
        return Offset.of("1", 1, "slot", "publication", stream, new Position(1, 0), false)
                .withLastCommit(new LastCommit(commitLsn, 7, 8, commitLsn + 1, false));
    }
}
