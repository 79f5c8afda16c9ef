package io.tailrace.pg.connect.internal.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StartOffsetFileTest {
    static final Map<String, String> STORED = Map.of("lsn", "0/10");
    static final Map<String, String> START = Map.of("lsn", "0/10", "tables", "заказы=\n#");

    @TempDir
    Path folder;

    @Test
    void itCountsOnlyForTheSameServerAndWhileTheStoreHoldsTheSame() {
        fileFor("1", STORED).write(START);

        assertThat(fileFor("1", STORED).read()).contains(START);
        assertThat(fileFor("2", STORED).read()).isEmpty();
        assertThat(fileFor("1", Map.of("lsn", "0/20")).read()).isEmpty();
        assertThat(fileFor("1", Map.of()).read()).isEmpty();
        assertThat(folder.toFile().list()).hasSize(1);
    }

    @Test
    void onlyTheWorkersUserCanReadIt() throws IOException {
        StartOffsetFile file = fileFor("1", STORED);
        file.write(START);
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file.path())))
                .isEqualTo("rw-------");
    }

    @Test
    void anotherUsersFileIsNotRead() throws IOException {
        assumeTrue(System.getProperty("user.name").equals("root"), "only root can give a file away");
        StartOffsetFile file = fileFor("1", STORED);
        file.write(START);
        Files.setOwner(
                file.path(),
                folder.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName("nobody"));
        assertThat(file.read()).isEmpty();
    }

    @Test
    void aTaskWithNowhereToWriteGoesOn() {
        folder = folder.resolve("missing");
        fileFor("1", STORED).write(START);
        assertThat(fileFor("1", STORED).read()).isEmpty();
    }

    StartOffsetFile fileFor(String systemId, Map<String, String> stored) {
        return new StartOffsetFile(new TaskFiles("shop", "slot", folder), systemId, stored);
    }
}
