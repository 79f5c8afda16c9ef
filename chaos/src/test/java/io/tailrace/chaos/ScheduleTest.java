package io.tailrace.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.chaos.schedule.Fault;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ScheduleTest {
    static final String[] KINDS = Stream.of(Fault.values()).map(Fault::label).toArray(String[]::new);

    @Test
    void aSeedReproducesTheSchedule() {
        String schedule = dryRun(0, "--seed 7 --minutes 3");
        assertThat(schedule.lines()).hasSizeGreaterThan(120);
        assertThat(dryRun(0, "--seed 7 --minutes 3")).isEqualTo(schedule);
        assertThat(dryRun(0, "--seed 7 --minutes 10")).startsWith(schedule);
        assertThat(dryRun(0, "--seed 8 --minutes 3")).isNotEqualTo(schedule);
    }

    @ParameterizedTest
    @ValueSource(longs = {0, 1, -5, Long.MAX_VALUE})
    void twoMinutesHaveEveryKindOfFaultWhateverTheSeed(long seed) {
        String options = "--minutes 2 --seed " + seed;
        assertThat(dryRun(0, options) + dryRun(0, options + " --mode exactly-once"))
                .contains(KINDS);
    }

    @Test
    void theSourceAndTheModeLimitTheKinds() {
        assertThat(dryRun(0, "--source postgres --mode exactly-once"))
                .contains("kill-capture", "kill-broker")
                .doesNotContain("node", "plugin", "switch");
        assertThat(dryRun(0, "--source Elasticsearch"))
                .contains("depose-primary", "kill-broker", "switch-plugin-mode")
                .doesNotContain("postgres", "capture");
    }

    @Test
    void theHostLimitsTheKinds() {
        assertThat(dryRun(0, "--host standby"))
                .contains("depose-capture", "switch-plugin-mode")
                .doesNotContain("switch-capture-mode", "fill-state-disk");
        assertThat(dryRun(0, "--host connect"))
                .contains("kill-capture")
                .doesNotContain("depose-capture", "switch-capture-mode", "fill-state-disk");
        assertThat(dryRun(0, "--host connect --mode exactly-once")).contains("depose-capture");
    }

    @Test
    void aSmallRunNeedsNoSecondNodeAndHasOnlyOverlappingFaults() {
        assertThat(dryRun(0, "--small --minutes 5"))
                .contains("kill-node")
                .doesNotContain("-primary", "restore", "recreate", "first-snapshot");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "--minutes 0",
                "--minutes NaN",
                "--minutes 121",
                "--source mysql",
                "--mode once",
                "--host docker",
                "--engine solr",
                "--seed x"
            })
    void aBadOptionIsRefusedByName(String option) {
        assertThat(dryRun(2, option).lines().findFirst().orElseThrow()).contains(option.split(" ", -1)[0]);
    }

    @Test
    void theManualDescribesEveryKind() throws IOException {
        assertThat(Files.readString(Path.of("../docs/how-it-works/fault-suite.md")))
                .contains(KINDS);
    }

    static String dryRun(int exitCode, String arguments) {
        StringWriter text = new StringWriter();
        PrintWriter out = new PrintWriter(text);
        assertThat(new Main().commandLine().setOut(out).setErr(out).execute((arguments + " --dry-run").split(" ", -1)))
                .isEqualTo(exitCode);
        return text.toString();
    }
}
